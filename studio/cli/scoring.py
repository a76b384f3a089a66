"""`dreamve score` and `dreamve pairs score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from studio.cli.console import complain, progress_bar
from studio.cli.pairs import AsJson, finish, pairs_in_words

Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", help="Only this metric, such as ms_ssim, clip_t or followed. Repeat it for several."),
]
Judged = Annotated[bool, typer.Option("--judge", help="Also ask the judge: was it followed, are there artefacts?")]


def metric_keys(metrics: list[str] | None, judged: bool = False) -> list[str]:
    from eval.metrics.table import DEFAULT_METRICS, JUDGE_METRICS, chosen

    typed = [key.strip().lower().replace("-", "_") for text in metrics or [] for key in text.split(",") if key.strip()]
    return chosen([*(typed or DEFAULT_METRICS), *(JUDGE_METRICS if judged else ())])


def score(
    source: Path,
    result: Path,
    caption: Annotated[str, typer.Option(help="What the result should show.")] = "",
    instruction: Annotated[str, typer.Option(help="The edit. Without --caption, one is derived from this.")] = "",
    source_caption: Annotated[str, typer.Option(help="What the source shows. By default it is derived.")] = "",
    region: Annotated[Path | None, typer.Option(help="A mask that is black outside the edit.")] = None,
    target: Annotated[Path | None, typer.Option(help="The true result, if there is one.")] = None,
    metrics: Metrics = None,
    judged: Judged = False,
    as_json: AsJson = False,
) -> None:
    """Score an edited photo or clip against its source."""
    from engine.media import read
    from eval.scoring import METRICS, score_results

    keys = metric_keys(metrics, judged)
    with progress_bar() as progress:
        scored = score_results(
            read(source),
            [read(result)],
            instruction=instruction,
            source_caption=source_caption,
            target_caption=caption,
            region=read(region) if region else None,
            target=read(target) if target else None,
            metrics=keys,
            progress=progress,
        )
    [scores] = scored.scores
    if as_json:
        about = {
            "models": {key: found.model for key, found in scores.items() if found.model},
            "reasons": {key: found.reason for key, found in scores.items() if found.value is None},
            "source_caption": scored.source_caption or None,
            "target_caption": scored.target_caption or None,
        }
        print(json.dumps({key: found.value for key, found in scores.items()} | about))
        return
    for key, found in scores.items():
        value = f"unavailable: {found.reason}" if found.value is None else f"{found.value:<9.4f}{found.model}"
        print(f"{METRICS[key].label:17}{value}".rstrip())
    for label, text in {"Source caption": scored.source_caption, "Target caption": scored.target_caption}.items():
        if text:
            print(f"{label:17}{text}")


def score_pairs(
    dataset: str,
    metrics: Metrics = None,
    judged: Judged = False,
    again: Annotated[bool, typer.Option("--again", help="Replace the scores that are there.")] = False,
) -> None:
    """Store scores for a dataset's pairs. Run again, it adds what is missing."""
    from synth.scoring import score_dataset
    from synth.store import Store

    keys, found = metric_keys(metrics, judged), Store().dataset(dataset)
    with progress_bar() as progress:
        tally = score_dataset(found, keys, again, progress)
    for (key, reason), count in tally.gaps.items():
        complain(f"No {key} for {pairs_in_words(count)}: {reason}")
    finish(tally, f"Scored {pairs_in_words(tally.added)} of {found.name}")
    if not (tally.added or tally.known):
        raise typer.Exit(1)
