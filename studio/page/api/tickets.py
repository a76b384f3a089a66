"""Files on their way in or out. Each waits in a visit of its own, and goes by a secret ticket that works once."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.errors import UserError
from engine.media import read
from studio.accounts import User
from studio.page.visits import Item, Visit, Visits


@dataclass(frozen=True)
class Tickets:
    """One user's. A ticket looks like a path, since a client names its download by the last part."""

    visits: Visits
    user: User

    def issue(self, file: Path) -> str:
        """Takes the file from where it is."""
        token = self.visits.begin(holder=self.user.name)
        visit = self.visits.find(token)
        with visit.new_folder() as folder:
            file = file.rename(folder / file.name)
            item = visit.add(Item(folder, file.name, partial(read, file), file))
        return f"{token}/{item.id}/{file.name}"

    def redeem(self, ticket: str, into: Visit) -> Path | None:
        """The file, moved to a folder of its own in that visit. None if the user has no such ticket."""
        try:
            token, item_id, _ = ticket.split("/")
            visit = self.visits.find(token)
            file = visit.item(item_id).download
        except (UserError, ValueError):
            return None
        if visit.holder != self.user.name or file is None:
            return None
        with into.new_folder() as folder:
            file = file.rename(folder / file.name)
        self.visits.end(token)
        return file
