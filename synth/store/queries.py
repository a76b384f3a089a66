"""Reading a dataset's pairs, and counting them."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from engine.database import Database
from synth.store.adding import pair_folder
from synth.store.records import Description, Files, Query, Score, Stats, StoredPair
from synth.store.verdicts import OUTCOMES, Status, Verdict


def matching(dataset: int, query: Query) -> tuple[str, list[object]]:
    """The condition on `pairs`, and its values."""
    columns = {
        "dataset": dataset,
        "status": query.status,
        "kind": query.kind,
        "reason": query.reason,
        "is_clip": query.clips,
        "has_target": query.has_target,
    }
    wanted = {column: value for column, value in columns.items() if value is not None}
    clauses: dict[str, Sequence[object]] = {}
    if query.seen_by is not None:
        clauses |= _seen_by(dataset, query.seen_by, wanted.pop("status", None), wanted.pop("reason", None))
    if query.score:
        clauses["EXISTS (SELECT 1 FROM scores WHERE pair = id AND metric = ? AND value BETWEEN ? AND ?)"] = query.score
    clauses |= {f"{column} = ?": [value] for column, value in wanted.items()}
    return " AND ".join(clauses), [value for values in clauses.values() for value in values]


def _seen_by(dataset: int, annotator: str, status: object, reason: object) -> dict[str, Sequence[object]]:
    """An annotator sees the pairs that they have voted on, and those that wait for a vote."""
    has_voted = "EXISTS (SELECT 1 FROM votes WHERE pair = id AND annotator = ?)"
    voted = "id IN (SELECT pair FROM votes WHERE dataset = ? AND annotator = ? AND {} = ?)"
    clauses: dict[str, Sequence[object]] = {f"(lacking OR {has_voted})": [annotator]}
    if status == Status.PENDING:
        clauses[f"NOT {has_voted}"] = [annotator]
    elif status is not None:
        decision = next((decision for decision, outcome in OUTCOMES.items() if outcome == status), None)
        clauses[voted.format("decision")] = dataset, annotator, decision
    if reason is not None:
        clauses[voted.format("reason")] = dataset, annotator, reason
    return clauses


def select(database: Database, media: Path, clauses: str, *values: object) -> list[StoredPair]:
    pairs = database.rows(f"SELECT * FROM pairs WHERE {clauses}", *values)
    among = f"pair IN ({', '.join(str(row['id']) for row in pairs)})"
    scores, verdicts = defaultdict(list), defaultdict(list)
    for row in database.rows(f"SELECT * FROM scores WHERE {among} ORDER BY pair, metric, model"):
        scores[row["pair"]].append(Score.model_validate(dict(row)))
    for row in database.rows(f"SELECT * FROM verdicts WHERE {among} ORDER BY id"):
        verdicts[row["pair"]].append(Verdict.model_validate(dict(row)))
    return [_stored(row, media, scores[row["id"]], verdicts[row["id"]]) for row in pairs]


def _stored(row: sqlite3.Row, media: Path, scores: list[Score], verdicts: list[Verdict]) -> StoredPair:
    description, folder = Description.model_validate_json(row["description"]), pair_folder(media, row["number"])
    return StoredPair(
        Files(**{name.partition(".")[0]: folder / name for name in row["files"].split()}),
        description,
        (row["width"], row["height"]),
        row["frames"],
        row["digest"],
        tuple(scores),
        tuple(verdicts),
        id=row["id"],
        number=row["number"],
        status=Status(row["status"]),
        instruction=row["correction"] or description.instruction,
    )


def stats(database: Database, dataset: int) -> Stats:
    groups = database.rows(
        "SELECT kind, status, reason, is_clip, has_target, count(*) AS pairs, sum(bytes) AS bytes FROM pairs"
        " WHERE dataset = ? GROUP BY 1, 2, 3, 4, 5",
        dataset,
    )
    scores = database.rows(
        "SELECT metric, model, count(*) AS count, avg(value) AS mean FROM pairs JOIN scores ON pair = id"
        " WHERE dataset = ? GROUP BY 1, 2",
        dataset,
    )

    def by(column: str) -> Counter:
        counts: Counter = Counter()
        for group in groups:
            counts[group[column]] += group["pairs"]
        return counts

    return Stats(
        pairs=by("kind").total(),
        stills=by("is_clip")[0],
        clips=by("is_clip")[1],
        without_target=by("has_target")[0],
        bytes=sum(group["bytes"] for group in groups),
        statuses={status.value: by("status")[status] for status in Status},
        kinds=dict(by("kind").most_common()),
        reasons={reason: count for reason, count in by("reason").most_common() if reason},
        scores=[dict(row) for row in scores],
    )
