"""A comparison as CSV and as LaTeX. Users' text is never a formula or a command."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from engine.files import atomic, inert_cell
from engine.text import counted
from eval.compare.comparison import BASELINE, Comparison
from eval.compare.summary import STATUSES

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be its arguments
}


def write_scores(comparison: Comparison, path: Path) -> None:
    """A row for each case and method."""
    metrics = comparison.summary["metrics"]

    def rows() -> Iterator[list[object]]:
        labels = [f"{metric['key']} ({metric['model']})" if metric["model"] else metric["key"] for metric in metrics]
        yield ["id", "kind", "instruction", "target_caption", "method", "status", "message", "seconds", *labels]
        for case in comparison.cases():
            about = [case.id, case.kind, case.instruction, case.target_caption or case.derived_caption]
            for name, cell in zip(comparison.names, comparison.cells(case.number), strict=True):
                scores = (cell.scores.get(metric["key"]) for metric in metrics)
                yield [*about, name, cell.status, cell.message, cell.seconds, *scores]

    write_csv(rows(), path)


def write_table(comparison: Comparison, path: Path) -> None:
    """A row for each kind, method and metric."""

    def rows() -> Iterator[list[object]]:
        estimates = ["mean", "low", "high", f"minus_{BASELINE}", "minus_low", "minus_high"]
        yield ["kind", "method", *STATUSES, "median_seconds", "metric", "model", "cases", *estimates]
        for group in comparison.summary["groups"]:
            metrics = [metric for metric in comparison.summary["metrics"] if metric["key"] in group["scores"]]
            for index, (name, outcomes) in enumerate(zip(comparison.names, group["methods"], strict=True)):
                about = [_kind(group), name, *(outcomes[status] for status in STATUSES), outcomes["seconds"]]
                for metric in metrics:
                    scores = group["scores"][metric["key"]]
                    numbers = scores["cases"], *scores["means"][index], *scores["gaps"][index][0]
                    yield [*about, metric["key"], metric["model"], *numbers]
                if not metrics:
                    yield [*about, *[None] * (3 + len(estimates))]

    write_csv(rows(), path)


def write_csv(rows: Iterable[list[object]], path: Path) -> None:
    # Excel takes a file without the byte order mark for another encoding.
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(inert_cell, row) for row in rows)


def _kind(group: dict[str, Any]) -> str:
    return "(all)" if group["kind"] is None else group["kind"] or "(no kind)"


def shown(value: float, scale: float) -> str:
    """`scale` is the largest in the column, so that it lines up."""
    return f"{value:z.{1 if scale >= 10 else 3}f}"


def write_latex(comparison: Comparison, path: Path) -> None:
    """A table of all the cases, then one for each kind."""
    tables = (_latex_table(comparison, group) for group in comparison.summary["groups"])
    with atomic(path) as scratch:
        scratch.write_text("% Needs \\usepackage{booktabs,adjustbox}\n" + "\n".join(tables), encoding="utf-8")


def _latex_table(comparison: Comparison, group: dict[str, Any]) -> str:
    metrics = [metric for metric in comparison.summary["metrics"] if metric["key"] in group["scores"]]
    arrows = {True: r" $\uparrow$", False: r" $\downarrow$", None: ""}
    head = ["Method", *(_escaped(m["label"]) + arrows[m["higherIsBetter"]] for m in metrics)]
    rows = [[*head, "Time (s)", "Refused", "Failed"]]
    for index, (name, outcomes) in enumerate(zip(comparison.names, group["methods"], strict=True)):
        scores = [_latex_score(group["scores"][m["key"]]["means"], index, m["higherIsBetter"]) for m in metrics]
        seconds = "--" if outcomes["seconds"] is None else f"{outcomes['seconds']:.1f}"
        rows.append([_escaped(name), *scores, seconds, str(outcomes["refused"]), str(outcomes["failed"])])
    first, *body = (" & ".join(row) + r" \\" for row in rows)
    kind = "" if group["kind"] is None else f", {_kind(group)}"
    notes = [f"{comparison.title}{kind}: means over {counted(group['cases'], 'case')}."]
    notes += ["Brackets hold 95% bootstrap intervals, and bold is the best mean other than the baseline's."]
    notes += ["A refusal or failure is scored as the unchanged source."]
    for metric in metrics:
        count = group["scores"][metric["key"]]["cases"]
        if facts := [metric["model"]] * bool(metric["model"]) + [f"on {count} cases"] * (count < group["cases"]):
            notes.append(f"{metric['label']}: {', '.join(facts)}.")
    lines = [
        *(r"\begin{table}[htbp]", r"\centering", rf"\caption{{{_escaped(' '.join(notes))}}}"),
        *(r"\begin{adjustbox}{max width=\linewidth}", rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"),
        *(r"\toprule", first, r"\midrule", *body, r"\bottomrule"),
        *(r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def _latex_score(means: list[list[float]], index: int, higher_is_better: bool | None) -> str:
    """The best method is in bold. The baseline is not a contender."""
    value, low, high = means[index]
    scale, rivals = max(abs(mean[0]) for mean in means), [mean[0] for mean in means[1:]]
    is_best = index and len(rivals) > 1 and value == (max if higher_is_better else min)(rivals)
    text = rf"$\mathbf{{{shown(value, scale)}}}$" if is_best else f"${shown(value, scale)}$"
    return text if low is None else rf"{text} {{\scriptsize $[{shown(low, scale)}, {shown(high, scale)}]$}}"


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(c, c) if c.isprintable() else " " for c in text)


WRITERS = {"table.csv": write_table, "scores.csv": write_scores, "table.tex": write_latex}
