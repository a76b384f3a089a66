"""Pairs in from an upload, and out as a download."""

import shutil
import zipfile
import zlib
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from engine.errors import UserError
from engine.files import atomic
from engine.progress import Progress
from studio.cli.pairs import pairs_in_words
from studio.page import uploads
from studio.page.background import BACKGROUND, Run
from studio.page.filenames import download_name
from studio.page.jobs import Json
from studio.page.synthesize.tasks import UPLOAD, SynthesisTask, finished
from synth.store import Store
from synth.store.packing import writing
from synth.store.store import checked_name

ARCHIVE = "export.zip"

router = APIRouter()


class ImportPairs(SynthesisTask):
    dataset: str

    @property
    def title(self) -> str:
        return f"Import into {self.dataset}"

    def carry_out(self, run: Run) -> Json:
        from synth.exchange.importing import import_pairs

        folder, unpacked = run.folder / UPLOAD, run.folder / "unpacked"
        if (file := _only_file(folder)) and file.suffix.lower() == ".zip":
            _unpack(file, unpacked, run)
            file.unlink()
        if unpacked.exists():  # whole, since the archive is gone. A kill may have come just here.
            shutil.rmtree(folder, ignore_errors=True)
            unpacked.rename(folder)
        tally = import_pairs(Store(), self.dataset, _only_file(folder) or folder, run.progress)
        layouts = f" ({', '.join(sorted(tally.layouts))})" if tally.layouts else ""
        summary = f"Imported {pairs_in_words(tally.added)}{layouts}; {tally.known:,} already there"
        passed = f" Files passed over: {len(tally.passed_over):,}." if tally.passed_over else ""
        return finished(run, f"{summary}, {tally.failed:,} failed.{passed}", tally.passed_over + tally.problems)


class ExportPairs(SynthesisTask):
    dataset: str
    layout: str | None = None
    everything: bool = False

    @property
    def title(self) -> str:
        return f"Export {self.dataset}"

    def carry_out(self, run: Run) -> Json:
        from synth.exchange.exporting import export_pairs

        folder = run.folder / "export"
        shutil.rmtree(folder, ignore_errors=True)  # what a killed studio left
        try:
            exported = export_pairs(Store().dataset(self.dataset), folder, self.layout, self.everything, run.progress)
            with writing(run.folder):
                _pack(folder, run.folder / ARCHIVE, run.progress)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        lines = [f"Exported {pairs_in_words(part.pairs)} ({part.layout})." for part in exported.parts]
        lines += [f"Left out {pairs_in_words(count)} {reason}." for reason, count in exported.left_out.items()]
        layouts = " ".join(dict.fromkeys(part.layout for part in exported.parts))
        return {"summary": " ".join(lines), "download": download_name(self.dataset, layouts, ".zip")}


@router.post("/imports/{upload_id}")
def start_import(upload_id: str, task: ImportPairs) -> Json:

    named = ImportPairs(dataset=checked_name(task.dataset))
    return BACKGROUND.start(named, lambda folder: uploads.hand_over(upload_id, folder / UPLOAD))


@router.post("/exports")
def start_export(task: ExportPairs) -> Json:
    return BACKGROUND.start(task)


@router.get("/exports/{job_id}")
def download(job_id: str) -> FileResponse:
    if name := (BACKGROUND.describe(job_id)["result"] or {}).get("download"):
        return FileResponse(BACKGROUND.folder(job_id) / ARCHIVE, filename=name)
    raise UserError("That job has nothing to download.")


def _only_file(folder: Path) -> Path | None:
    paths = list(folder.glob("*"))
    return paths[0] if len(paths) == 1 and paths[0].is_file() else None


def _pack(folder: Path, path: Path, progress: Progress) -> None:
    """Uncompressed, as the media already are. Each file goes as it is packed, so the disk holds one copy."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive:
        for file in progress.over(files, "Packing the download", len(files)):
            archive.write(file, file.relative_to(folder))
            file.unlink()


def _unpack(path: Path, folder: Path, run: Run) -> None:
    """`extract` keeps the files inside the folder, and makes no links."""

    shutil.rmtree(folder, ignore_errors=True)
    try:
        with writing(run.folder), zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            uploads.check_extent(len(members), sum(member.file_size for member in members))
            folder.mkdir()
            for member in run.progress.over(members, "Unpacking", len(members)):
                archive.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UserError(f"Cannot unpack {path.name}: it is damaged, has a password, or is no ZIP file.") from None
