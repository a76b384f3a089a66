"""The time of each insight on a large dataset, and the longest that an annotator's verdict waits meanwhile.

.venv/bin/python benchmarks/insights.py [PAIRS]

The pairs are rows without media, with four random scores each. Two simulated annotators have voted on 5,000.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from engine.progress import Progress
from synth.review import acceptance, automatic, evidence, learning, log, ordering
from synth.review.agreement import agreement, disagreements
from synth.store import Dataset, Decision, Rules, Store, Verdict

REVIEWED = 5000
AIM = 0.9


def fill(store: Store, count: int, reviewed: int = REVIEWED) -> Dataset:
    dataset, rng = store.create("large"), np.random.default_rng(0)
    dataset.set_rules(Rules(votes=2))
    scores = rng.normal(size=(count, 4))
    with store.database.transaction() as database:
        database.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT ?)"
            " INSERT INTO pairs (dataset, number, digest, kind, is_clip, has_target, lacking, width, height, frames,"
            " bytes, files, description) SELECT ?, n, printf('%032d', n), 'kind ' || (n % 12), 0, 1, 2, 512, 512, 1, 0,"
            " 'source.png target.png mask.png', json_object('instruction', printf('%.400c', 'x')) FROM numbers",
            (count, dataset.id),
        )
        database.executemany(
            "INSERT INTO scores VALUES (?1, 'a', '', ?2), (?1, 'b', '', ?3), (?1, 'c', '', ?4), (?1, 'd', '', ?5)",
            ((pair_id, *row.tolist()) for pair_id, row in enumerate(scores, 1)),
        )
    for name in ("ann", "bob"):
        accepts = scores[:reviewed, 0] + 0.2 * rng.normal(size=reviewed) > -0.8
        decisions = (Decision.ACCEPT if accept else Decision.REJECT for accept in accepts)
        dataset.record((at, Verdict(annotator=name, decision=said)) for at, said in enumerate(decisions, 1))
    return dataset


def timed(name: str, dataset: Dataset, work: Callable[[], object]) -> None:
    waits, done = [0.0], threading.Event()

    def vote() -> None:
        while not done.wait(0.2):
            start = time.perf_counter()
            dataset.record([(1, Verdict(annotator="ann", decision=Decision.ACCEPT))])
            waits.append(time.perf_counter() - start)

    annotator = threading.Thread(target=vote)
    annotator.start()
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    done.set()
    annotator.join()
    memory = psutil.Process().memory_info().rss / 1e6
    print(f"{name:28}{seconds:7.2f} s   longest wait {1000 * max(waits):5.0f} ms   {memory:4.0f} MB", flush=True)


def charts(dataset: Dataset) -> object:
    known = evidence.decided(dataset, singly=False)
    return acceptance.by_kind(known), [acceptance.by_score(known, at) for at in range(len(known.columns))]


def measure(dataset: Dataset) -> None:
    timed("agreement", dataset, lambda: (agreement(dataset), disagreements(dataset)))
    timed("charts", dataset, lambda: charts(dataset))
    timed("learning and offers", dataset, lambda: learning.outlook(dataset, AIM))
    timed("ordering the queue", dataset, lambda: ordering.least_certain_first(dataset, Progress()))
    timed("accepting", dataset, lambda: automatic.decide_confident(dataset, Decision.ACCEPT, AIM, Progress()))
    [batch] = automatic.batches(dataset)
    print(f"The batch has {batch.pairs:,} pairs.")
    timed("the view, with the batch", dataset, lambda: (automatic.batches(dataset), learning.outlook(dataset, AIM)))
    timed("the log as CSV", dataset, lambda: sum(map(len, log.as_csv(dataset))))
    timed("taking back", dataset, lambda: automatic.take_back(dataset, batch.token, Progress()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(fill(Store(Path(folder)), int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
