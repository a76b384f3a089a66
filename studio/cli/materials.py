"""`dreamve materials`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import UserError
from studio.cli.console import complain, progress_bar

if TYPE_CHECKING:
    from synth.materials.intake import Intake
    from synth.materials.records import StoredObject, StoredPhoto

materials = typer.Typer(help="The library of objects and backgrounds.", no_args_is_help=True, rich_markup_mode=None)


@materials.command()
def add(
    folder: Annotated[Path, typer.Argument(help="A folder of photos, clips and transparent cut-outs, or one file.")],
    coco: Annotated[Path | None, typer.Option(help="COCO instance masks for the folder's photos.")] = None,
    licence: Annotated[str, typer.Option("--licence", "--license", help="For files that state none.")] = "",
) -> None:
    """Cut out, caption and keep objects and backgrounds. Run it again to resume."""
    from synth.materials.intake import add_files, add_folder
    from synth.materials.library import Library

    with progress_bar() as progress:
        if folder.is_file() and not coco:
            intake = add_files(Library(), [folder], progress, licence)
        else:
            intake = add_folder(Library(), folder, coco, progress, licence)
    _report(intake)


@materials.command()
def starter() -> None:
    """Add a few objects, backgrounds and a clip from sample media, with no download."""
    from synth.materials.library import Library
    from synth.materials.starter import add_starter

    with progress_bar() as progress:
        intake = add_starter(Library(), progress)
    _report(intake)


@materials.command("list")
def show(
    words: Annotated[list[str] | None, typer.Argument(help="Only those with these words.")] = None,
    photos: Annotated[bool, typer.Option("--photos", help="List photos and clips, not objects.")] = False,
    partial: Annotated[bool, typer.Option("--all", help="Also objects that are cut off or in pieces.")] = False,
    limit: Annotated[int, typer.Option(min=1)] = 50,
) -> None:
    """List the objects with their ids, the newest first."""
    from synth.materials.library import Library

    library, wanted = Library(), " ".join(words or [])
    if photos:
        pictures = library.browse_photos(wanted, limit=limit)
        lines, total = [_photo_line(photo) for photo in pictures.items], pictures.total
    else:
        objects = library.browse_objects(wanted, limit=limit, only_whole=not partial)
        lines, total = [_object_line(stored) for stored in objects.items], objects.total
    print(*lines, f"{len(lines)} of {total} {'photos and clips' if photos else 'objects'}.", sep="\n")
    if not total and not (library.names() or library.browse_photos(limit=0).total):
        print("The library is empty. Run: dreamve materials add FOLDER, or dreamve materials starter")


@materials.command()
def caption(
    key: Annotated[int, typer.Argument(metavar="ID", help="As `list` shows it.")],
    text: Annotated[str | None, typer.Argument(help='Such as "brown dog lying down".')] = None,
    name: Annotated[str | None, typer.Option(help="The object's brief caption, such as dog.")] = None,
    photo: Annotated[bool, typer.Option("--photo", help="The id is a photo's or a clip's.")] = False,
) -> None:
    """Fix an object's name or caption, or a photo's caption."""
    from synth.materials.library import Library

    library = Library()
    if photo and text is not None and name is None:
        library.caption_photo(key, text)
        print(_photo_line(library.photo(key)))
    elif not photo and (text, name) != (None, None):
        library.caption_object(key, name, text)
        print(_object_line(library.stored_object(key)))
    else:
        raise UserError("Give a caption or, for an object, a --name.")


@materials.command()
def describe() -> None:
    """Write the captions that COCO photos and named cut-outs came without."""
    from synth.materials.describing import describe_missing
    from synth.materials.library import Library

    with progress_bar() as progress:
        objects, photos = describe_missing(Library(), progress)
    print(f"Captioned objects: {objects}. Captioned photos: {photos}.")


@materials.command()
def discover() -> None:
    """Cut out the objects that COCO photos have no masks for. Run it again to resume."""
    from synth.materials.discovering import discover
    from synth.materials.library import Library

    with progress_bar() as progress:
        objects, photos = discover(Library(), progress)
    print(f"Photos searched: {photos}. Objects found: {objects}.")


@materials.command()
def delete(
    keys: Annotated[list[int], typer.Argument(metavar="ID...", help="As `list` shows them.")],
    photos: Annotated[bool, typer.Option("--photo", "--photos", help="Photos or clips, with their objects.")] = False,
) -> None:
    """Take objects or photos out of the library. Your own files, and pairs already made, stay."""
    from synth.materials.library import Library

    library, keys = Library(), list(dict.fromkeys(keys))
    if photos:
        lines = [_photo_line(library.photo(key)) for key in keys]
        library.delete_photos(keys)
    else:
        lines = [_object_line(library.stored_object(key)) for key in keys]
        library.delete_objects(keys)
    print("Deleted:", *lines, sep="\n")


def _report(intake: "Intake") -> None:
    for problem in intake.problems:
        complain(problem)
    print(intake.summary)
    if intake.problems:
        raise typer.Exit(1)


def _object_line(stored: "StoredObject") -> str:
    size = _extent(int(stored.box.width), int(stored.box.height), stored.frames)
    return f"{stored.id:>7}  {stored.name:18}  {size:20}  photo {stored.photo:<6}  {stored.caption}".rstrip()


def _photo_line(photo: "StoredPhoto") -> str:
    return f"{photo.id:>7}  {photo.file_name:26}  {_extent(*photo.size, photo.frames):20}  {photo.caption}".rstrip()


def _extent(width: int, height: int, frames: int) -> str:
    return f"{width}x{height}" + (f", {frames} frames" if frames > 1 else "")
