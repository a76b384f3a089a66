"""One client's calls, and the stream of events that tells it of them. Hanging up cancels them all."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable

from engine.progress import Update
from studio.page.api.endpoint import Arguments, begin_edit, outputs_of
from studio.page.api.tickets import Tickets
from studio.page.jobs import Json, failed, reported
from studio.page.rota import Asker

LISTEN_SECONDS = 60  # within which a client that has called must open its stream
HEARTBEAT_SECONDS = 15
TITLES = {"refusal": "Refused", "fault": "Fault", "cancelled": "Stopped"}


class Session:
    """Lives on the server's event loop, from a client's first call until its stream ends."""

    def __init__(self, asker: Asker, tickets: Tickets, on_end: Callable[[], object]) -> None:
        self._asker, self._tickets, self._on_end = asker, tickets, on_end
        self._calls: dict[str, asyncio.Task[None]] = {}
        self._messages: asyncio.Queue[Json | None] = asyncio.Queue()  # None only wakes the stream
        self._deadline = asyncio.get_running_loop().call_later(LISTEN_SECONDS, self._end)

    def call(self, arguments: Arguments) -> str:
        """Start an edit, and give its secret id."""
        event_id = secrets.token_hex(16)
        self._calls[event_id] = task = asyncio.create_task(self._answer(event_id, arguments))
        task.add_done_callback(lambda _: self._forget(event_id))
        return event_id

    def cancel(self, event_id: str) -> None:
        if task := self._calls.get(event_id):
            task.cancel()

    async def events(self) -> AsyncIterator[str]:
        """Ends with the last call: an open stream would keep the client's Python from exiting."""
        if self._deadline.cancelled():  # another stream has these
            return
        self._deadline.cancel()
        try:
            while self._calls or not self._messages.empty():
                try:
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        message = await self._messages.get()
                except TimeoutError:
                    message = {"msg": "heartbeat"}
                if message:
                    yield event(message)
        finally:
            self._end()

    def _forget(self, event_id: str) -> None:
        del self._calls[event_id]
        self._messages.put_nowait(None)

    def _end(self) -> None:
        self._on_end()
        for task in self._calls.values():
            task.cancel()

    async def _answer(self, event_id: str, arguments: Arguments) -> None:
        def tell(message: Json) -> None:
            self._messages.put_nowait(message | {"event_id": event_id})

        try:
            outcome = await self._outcome(arguments, tell)
        except Exception as error:
            outcome = failed(error)
        if failure := outcome.get("failure"):
            outcome = {"error": failure["message"], "title": TITLES.get(failure["kind"], "Error")}
        tell({"msg": "process_completed", "success": not failure, "output": outcome})

    async def _outcome(self, arguments: Arguments, tell: Callable[[Json], None]) -> Json:
        with self._tickets.visits.brief(self._asker) as visit:
            order, job = await begin_edit(arguments, self._tickets, visit)
            told = None
            async for update in job.updates():
                visit.stay()
                if (status := _status(update, job.ahead)) != told:
                    tell(told := status)
            outcome = job.outcome.result()
            if "failure" in outcome:
                return outcome
            return {"data": outputs_of(order, outcome["result"], self._tickets, visit)}


def event(message: Json) -> str:
    return f"data: {json.dumps(message)}\n\n"


def _status(update: Update, ahead: int) -> Json:
    if ahead:
        return {"msg": "estimation", "rank": ahead}
    shown = reported(update)
    progress = {"desc": shown["stage"], "progress": shown["fraction"]}
    return {"msg": "progress", "progress_data": [progress], "rank_eta": shown["secondsLeft"]}
