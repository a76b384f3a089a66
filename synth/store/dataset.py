"""A dataset: adding its pairs, annotating them and reading them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import UserError
from engine.files import flush
from synth.pair import Pair
from synth.store import adding, queries
from synth.store.ledger import annotate, derive
from synth.store.packing import pack, writing
from synth.store.records import Entry, Group, Query, Rules, Score, Slot, Stats, StoredPair
from synth.store.verdicts import Verdict, withdrawal_of

if TYPE_CHECKING:
    from synth.store.store import Store

PAGE = 500
UNDONE_AT_ONCE = 20_000  # other writers wait for each transaction
FLUSHES_AT_ONCE = 16  # a disk serves many in the time of one
EVERYTHING = Query()


class Gone(UserError):
    """There is no such dataset or pair, so trying again is no use."""


@dataclass(frozen=True)
class Dataset:
    store: "Store"
    id: int
    name: str

    def add(self, pair: Pair, slot: Slot | None = None, verdicts: Sequence[Verdict] = ()) -> int | None:
        """Store a pair and return its id, or None if it was there."""
        with self.store.scratch() as scratch:
            return self.commit([(replace(pack(pair, scratch / "pair"), verdicts=tuple(verdicts)), slot)])[0]

    def commit(self, batch: Sequence[tuple[Entry, Slot | None]]) -> list[int | None]:
        """`add` for pairs already packed in `Store.scratch`, whose folders are used up. It stores all or none.

        A pair that is there already gains its entry's scores and verdicts. The folders move into place inside the
        transaction.
        """
        with writing(self.store.folder):
            with ThreadPoolExecutor(FLUSHES_AT_ONCE) as threads:
                list(threads.map(flush, (path for entry, _ in batch for path in entry.files if path)))
            with self.store.database.transaction() as database:
                row = database.execute("SELECT next_number FROM datasets WHERE id = ?", (self.id,)).fetchone()
                if row is None:
                    raise UserError(f"The dataset {self.name!r} has been deleted.")
                adding.clear_from(self._media, row[0])
                return [adding.take(database, self.id, self._media, entry, slot) for entry, slot in batch]

    @property
    def previews(self) -> Path:
        """A folder for copies that can be made again. It goes when the dataset does."""
        return self._media / "previews"

    @property
    def _media(self) -> Path:
        return self.store.media / str(self.id)

    def missing(self, series: str, count: int) -> Iterator[int]:
        """The first `count` places of a job's series that no pair has yet."""
        query = "SELECT place FROM pairs WHERE dataset = ? AND series = ? AND place BETWEEN ? AND ?"
        for start in range(0, count, PAGE):
            places = range(count)[start : start + PAGE]
            made = {place for (place,) in self.store.database.rows(query, self.id, series, start, places[-1])}
            yield from (place for place in places if place not in made)

    def count_made(self, series: str, below: int) -> int:
        query = "SELECT count(*) FROM pairs WHERE dataset = ? AND series = ? AND place < ?"
        return self.store.database.rows(query, self.id, series, below)[0][0]

    def id_of(self, digest: str) -> int | None:
        rows = self.store.database.rows("SELECT id FROM pairs WHERE dataset = ? AND digest = ?", self.id, digest)
        return rows[0]["id"] if rows else None

    def annotate(self, pair_id: int, scores: Iterable[Score] = (), verdicts: Iterable[Verdict] = ()) -> None:
        """A score replaces the one of the same metric and model. Verdicts are added to the log."""
        with self.store.database.transaction() as database:
            self._check_own(database, pair_id)
            annotate(database, pair_id, scores, verdicts)

    def record(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        """Verdicts by pair id, all or none. Those that share a token can be undone together."""
        with self.store.database.transaction() as database:
            for pair_id, verdict in verdicts:
                self._check_own(database, pair_id)
                annotate(database, pair_id, (), [verdict])

    def undo(self, token: str, annotator: str) -> None:
        """Withdraw this annotator's verdicts with this token. What they replaced stands again."""
        after = 0
        while rows := self.store.database.rows(
            "SELECT verdicts.* FROM verdicts INDEXED BY verdicts_by_token CROSS JOIN pairs ON pairs.id = pair"
            " WHERE token = ? AND verdicts.id > ? AND annotator = ? AND dataset = ? ORDER BY verdicts.id LIMIT ?",
            *(token, after, annotator, self.id, UNDONE_AT_ONCE),
        ):
            self.record((row["pair"], withdrawal_of(Verdict.model_validate(dict(row)))) for row in rows)
            after = rows[-1]["id"]

    def _check_own(self, database: sqlite3.Connection, pair_id: int) -> None:
        if not database.execute("SELECT 1 FROM pairs WHERE id = ? AND dataset = ?", (pair_id, self.id)).fetchone():
            raise self._no_pair(pair_id)

    def prioritise(self, priorities: Mapping[int, float]) -> None:
        """By pair id. Reviewers get the highest first, and equals in the order made. A new pair has 0."""
        with self.store.database.transaction() as database:
            database.executemany(
                "UPDATE pairs SET priority = ? WHERE id = ? AND dataset = ?",
                ((priority, pair_id, self.id) for pair_id, priority in priorities.items()),
            )

    def rules(self) -> Rules:
        rows = self.store.database.rows("SELECT votes, guidelines FROM datasets WHERE id = ?", self.id)
        return Rules(**rows[0]) if rows else Rules()

    def set_rules(self, rules: Rules) -> None:
        """Another number of votes also holds for the pairs that have been reviewed."""
        with self.store.database.transaction() as database:
            database.execute("UPDATE datasets SET guidelines = ? WHERE id = ?", (rules.guidelines, self.id))
            wanted = rules.votes, self.id
            if database.execute("UPDATE datasets SET votes = ?1 WHERE id = ?2 AND votes != ?1", wanted).rowcount:
                database.execute("UPDATE pairs SET lacking = ? WHERE dataset = ? AND lacking", wanted)
                voted = database.execute("SELECT DISTINCT pair FROM votes WHERE dataset = ?", (self.id,)).fetchall()
                for (pair_id,) in voted:
                    derive(database, pair_id)

    def get(self, pair_id: int) -> StoredPair:
        found = self._select("dataset = ? AND id = ?", self.id, pair_id)
        if not found:
            raise self._no_pair(pair_id)
        return found[0]

    def get_many(self, ids: Sequence[int]) -> list[StoredPair]:
        """In the order asked, without those that are not there."""
        among = self._select("+dataset = ? AND id IN (SELECT value FROM json_each(?))", self.id, json.dumps(ids))
        found = {pair.id: pair for pair in among}
        return [found[pair_id] for pair_id in ids if pair_id in found]

    def _no_pair(self, pair_id: int) -> Gone:
        return Gone(f"The dataset {self.name!r} has no pair {pair_id}.")

    def page(self, query: Query = EVERYTHING, after: int = 0, limit: int = PAGE) -> list[StoredPair]:
        """The pairs that follow the id `after`. A page deep in a dataset takes no longer than the first."""
        where, values = queries.matching(self.id, query)
        return self._select(f"{where} AND id > ? ORDER BY id LIMIT ?", *values, after, limit)

    def pairs(self, query: Query = EVERYTHING) -> Iterator[StoredPair]:
        after = 0
        while page := self.page(query, after):
            yield from page
            after = page[-1].id

    def count(self, query: Query = EVERYTHING) -> int:
        where, values = queries.matching(self.id, query)
        return self.store.database.rows(f"SELECT count(*) FROM pairs WHERE {where}", *values)[0][0]

    def ids(self, query: Query, limit: int) -> list[int]:
        where, values = queries.matching(self.id, query)
        rows = self.store.database.rows(f"SELECT id FROM pairs WHERE {where} ORDER BY id LIMIT ?", *values, limit)
        return [pair_id for (pair_id,) in rows]

    def groups(self) -> list[Group]:
        """Counts that are kept as pairs come and change, so they take no longer for a million."""
        query = f"SELECT {', '.join(Group._fields)} FROM tallies WHERE dataset = ? AND pairs"
        return [Group(*row) for row in self.store.database.rows(query, self.id)]

    def metrics(self) -> list[str]:
        """Those that any pair has a score of."""
        return [name for (name,) in self.store.database.rows("SELECT metric FROM metrics WHERE dataset = ?", self.id)]

    def stats(self) -> Stats:
        return queries.stats(self.store.database, self.id)

    def _select(self, clauses: str, *values: object) -> list[StoredPair]:
        return queries.select(self.store.database, self._media, clauses, *values)
