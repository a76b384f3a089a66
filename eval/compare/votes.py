"""Blind votes between two results. A vote is about the pictures, so it counts wherever they are compared again."""

import random
import secrets
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np

from engine.errors import UserError
from eval.compare.comparison import Comparison, StoredCase
from eval.compare.statistics import bradley_terry

Choice = Literal["left", "tie", "right"]
_LEFT_SHARE: dict[Choice, float] = {"left": 1, "tie": 0.5, "right": 0}
_CELLS = """
CROSS JOIN cells AS a ON a.comparison = cases.comparison AND a.number = cases.number
CROSS JOIN cells AS b ON b.comparison = cases.comparison AND b.number = cases.number
"""
_A, _B = "coalesce(a.file, source)", "coalesce(b.file, source)"
_VOTES = f"""
FROM votes CROSS JOIN cases ON cases.subject = votes.subject AND cases.comparison = ? {_CELLS}
WHERE first = {_A} AND second = {_B}
"""
_UNASKED = f"""
SELECT cases.number, {_A}, {_B} FROM cases {_CELLS}
WHERE cases.comparison = ? AND cases.number >= ? AND a.method = ? AND b.method = ? AND {_A} != {_B} AND NOT EXISTS (
    SELECT 1 FROM votes WHERE subject = cases.subject AND first = min({_A}, {_B}) AND second = max({_A}, {_B})
    AND voter = ?
) ORDER BY cases.number LIMIT 1
"""


@dataclass(frozen=True)
class Ballot:
    """Only the token and the case may reach the voter."""

    token: str
    case: StoredCase
    left: str
    right: str
    voter: str


def next_ballot(comparison: Comparison, voter: str) -> Ballot | None:
    """Two different results that `voter` has not judged, from the methods that have met least. None at the end."""
    archive, chance = comparison.archive, random.SystemRandom()
    wins = _wins(comparison)
    pairs = sorted(combinations(range(len(wins)), 2), key=lambda ij: (wins[ij] + wins.T[ij], chance.random()))
    for pair in pairs:
        for start in (chance.randrange(comparison.count), 0):
            if rows := archive.rows(_UNASKED, comparison.id, start, *pair, voter):
                number, *files = rows[0]
                token = secrets.token_hex(16)
                values = token, comparison.id, number, voter, *chance.sample(files, 2)
                archive.write("INSERT INTO ballots VALUES (?, ?, ?, ?, ?, ?)", *values)
                return find_ballot(comparison, token)
    return None


def find_ballot(comparison: Comparison, token: str) -> Ballot:
    rows = comparison.archive.rows("SELECT * FROM ballots WHERE token = ? AND comparison = ?", token, comparison.id)
    if not rows:
        raise UserError("That pair has been voted on already.")
    row = rows[0]
    return Ballot(token, comparison.case(row["number"]), row["left_file"], row["right_file"], row["voter"])


def cast(comparison: Comparison, token: str, choice: Choice) -> tuple[list[str], list[str]]:
    """Record the vote, and only then tell the methods that were on the left and on the right."""
    ballot, share = find_ballot(comparison, token), _LEFT_SHARE[choice]
    first, second = sorted([ballot.left, ballot.right])
    vote = ballot.case.subject, first, second, ballot.voter, share if first == ballot.left else 1 - share
    with comparison.archive.transaction() as database:
        database.execute("INSERT OR IGNORE INTO votes VALUES (?, ?, ?, ?, ?)", vote)
        database.execute("DELETE FROM ballots WHERE token = ?", [token])
    shown = dict(
        zip(comparison.names, (c.shown(ballot.case) for c in comparison.cells(ballot.case.number)), strict=True)
    )
    left, right = ([name for name, file in shown.items() if file == side] for side in (ballot.left, ballot.right))
    return left, right


def ranking(comparison: Comparison) -> dict[str, Any]:
    """The methods that have been voted on, best first."""
    wins = _wins(comparison)
    games = (wins + wins.T).sum(1)
    judged = np.flatnonzero(games).tolist()
    chances = bradley_terry(wins[np.ix_(judged, judged)]) if judged else []
    rows = [
        {"method": method, "chance": chance, "wins": float(wins[method].sum()), "games": round(games[method])}
        for chance, method in sorted(zip(chances, judged, strict=True), reverse=True)
    ]
    votes = comparison.archive.rows(f"SELECT count(DISTINCT votes.rowid) {_VOTES}", comparison.id)[0][0]
    return {"votes": votes, "rows": rows}


def _wins(comparison: Comparison) -> np.ndarray:
    """A tie is half a win for each."""
    wins = np.zeros((len(comparison.methods),) * 2)
    once = f"SELECT DISTINCT votes.rowid, a.method AS one, b.method AS other, share {_VOTES}"
    query = f"SELECT one, other, sum(share), count(*) FROM ({once}) GROUP BY 1, 2"
    for one, other, won, games in comparison.archive.rows(query, comparison.id):
        wins[one, other] += won
        wins[other, one] += games - won
    return wins
