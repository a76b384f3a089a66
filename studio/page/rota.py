"""Whose turn it is. People take turns, and so do one person's pages; a page's own jobs keep their order."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Asker(NamedTuple):
    person: str = ""  # a login, or else an address, which everyone behind one proxy shares
    page: str = ""  # or one client of the API


class Rota(Generic[T]):
    """A job is listed until it ends, so that its asker keeps their place while it runs."""

    def __init__(self) -> None:
        self._people: dict[str, dict[str, list[T]]] = {}

    def __iter__(self) -> Iterator[T]:
        return _alternating(_alternating(pages.values()) for pages in self._people.values())

    def __bool__(self) -> bool:
        return bool(self._people)

    def first(self, is_ready: Callable[[T], bool]) -> T | None:
        """Someone whose next job is not ready uses their turn for another."""
        jobs = (job for pages in self._people.values() for page in pages.values() for job in page)
        return next(filter(is_ready, jobs), None)

    def count(self, person: str) -> int:
        return sum(map(len, self._people.get(person, {}).values()))

    def add(self, asker: Asker, job: T) -> None:
        self._people.setdefault(asker.person, {}).setdefault(asker.page, []).append(job)

    def remove(self, asker: Asker, job: T) -> None:
        pages = self._people[asker.person]
        pages[asker.page].remove(job)
        if not pages[asker.page]:
            del pages[asker.page]
        if not pages:
            del self._people[asker.person]

    def send_back(self, asker: Asker) -> None:
        """After a turn, they go behind all who came during it."""
        pages = self._people[asker.person] = self._people.pop(asker.person)
        pages[asker.page] = pages.pop(asker.page)


def _alternating(lines: Iterable[Iterable[T]]) -> Iterator[T]:
    return (job for job in chain.from_iterable(zip_longest(*lines)) if job is not None)
