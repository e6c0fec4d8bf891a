"""The hub as a bridge uses it: a `Client` for each editor, and a `Window` for each open conversation.

Both hide restarts. Every method may raise `Refused`, whose text is for the user.
"""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import trio

from actors import catalog, journal, places, store
from actors import messages as m
from actors.checkpoints import history
from actors.companion.callers import Callers
from actors.companion.project import is_tutor
from actors.errors import NotFound, Refused
from actors.ide.watcher import Changed
from actors.launch import Launch
from actors.mailbox import Mailbox, NoReply, Reply
from actors.orders import Job
from actors.pool import PoolMessage, Warm
from actors.store import Stored
from actors.view import Draft, Info, Json, Prompt, View

R = TypeVar("R")
MOST_ASKS = 4


class Sessions(Protocol):
    """The supervisor of all conversations."""

    pool: Mailbox[PoolMessage]
    watcher: Mailbox[Changed]
    callers: Callers

    def running(self, id: str) -> Stored | None: ...
    def address(self, stored: Stored) -> Mailbox[m.Message]: ...


class Window:
    def __init__(self, sessions: Sessions, stored: Stored, editor: m.Editor, launch: Launch) -> None:
        self.stored = stored
        self.launch = launch  # replace it to change how the next pi starts
        self.closed = False
        self._sessions = sessions
        self._editor = editor
        self._cursor: m.Cursor | None = None

    async def _ask(self, build: Callable[[Reply[R]], m.Message]) -> R:
        """Every request is safe to repeat, so one that a restart swallowed is made again."""
        for _ in range(MOST_ASKS):
            try:
                return await self._sessions.address(self.stored).ask(build)
            except NoReply:
                await trio.lowlevel.checkpoint()
        raise Refused(f"This conversation keeps crashing. Please report it, with {places.log_file()}.")

    async def next(self) -> View:
        """Wait for a change; the first call returns all at once. One task calls this, in a loop.

        Raises `NotFound` once the conversation has been deleted or archived.
        """
        view: View
        self._cursor, view = await self._ask(
            lambda reply: m.Watch(self._editor, self.launch, self._cursor, reply)
        )
        return view

    async def send(self, prompt: Prompt) -> None:
        """Returns once the prompt is on disk. Its outcome will show in `State.ended`."""
        await self._ask(lambda reply: m.Send(self._editor, self.launch, prompt, reply))

    async def cancel(self) -> None:
        """Stop the turn and close its dialogs. Queued prompts come back as drafts."""
        await self._ask(m.Cancel)

    async def answer(self, id: str, value: str | bool | None) -> bool:
        """Answer a dialog or a write. False: it had closed already, and pi was told nothing."""
        return await self._ask(lambda reply: m.Answer(id, value, reply))

    async def wake(self) -> Info:
        """Start pi if it is parked, and wait for it. With no credentials, `Info.models` is empty."""
        return await self._ask(lambda reply: m.Wake(self._editor, self.launch, reply))

    async def call(self, command: str, **fields: Any) -> Json:
        """Run one of pi's RPC commands, such as `set_model`. `State.info` follows by itself."""
        result: Json = await self.use(lambda live: live.pi.call(command, **fields))
        return result

    async def use(self, job: Job) -> Any:
        """Run a short job beside the live pi, which is woken for it."""
        return await self._ask(lambda reply: m.Call(self.launch, job, reply))

    async def park(self) -> None:
        """End pi as soon as it is idle, unless its tools left a job running."""
        await self._ask(lambda reply: m.Park(False, reply))

    async def restart(self) -> None:
        """Cancel the turn, and start a fresh pi."""
        await self._ask(lambda reply: m.Park(True, reply))
        await self._ask(lambda reply: m.Wake(self._editor, self.launch, reply, fresh=True))

    async def archive(self) -> list[Draft]:
        """Keep the conversation under a new id, so that its own is free. Closes it everywhere.

        Returns the prompts that never ran, and that no editor is known to have got back.
        """
        return await self._ask(lambda reply: m.Remove(True, reply))

    async def delete(self) -> None:
        await self._ask(lambda reply: m.Remove(False, reply))

    async def close(self, quit: bool = True) -> None:
        """Leave. If the user quit and this was the last editor, the turn is cancelled."""
        self.closed = True
        with suppress(Refused):
            if self._sessions.running(self.stored.id) or (quit and journal.has_turn(self.stored.id)):
                await self._ask(lambda reply: m.Leave(self._editor, quit, reply))


class Client:
    def __init__(self, sessions: Sessions, editor: m.Editor, launch: Launch) -> None:
        self.editor = editor  # replace it to give its name, or to offer saving
        self.launch = launch  # the relay's folder, environment and umask
        self.sessions = sessions
        self._windows: dict[str, Window] = {}

    async def create(self, launch: Launch, id: str | None = None, disposable: bool = False) -> Window:
        """A new conversation in `launch.cwd`. Its pi starts at the first `wake` or `send`."""
        return self._window(journal.create(launch, id or str(uuid.uuid4()), disposable), launch)

    async def open(self, launch: Launch, id: str, path: Path | None = None) -> Window:
        """A stored conversation, from `path` or wherever pi keeps it. Raises `NotFound`."""
        return self._window(await self._find(launch, id, path), launch)

    async def fork(self, launch: Launch, id: str, path: Path | None = None) -> Window:
        """A copy of a stored conversation, which works in `launch.cwd`."""
        source = await self._find(launch, id, path)
        if is_tutor(source):
            raise Refused("The companion's conversation cannot be forked: the copy would not be read-only.")
        copy = journal.create(launch, str(uuid.uuid4()), disposable=False, like=source.id)
        await trio.to_thread.run_sync(store.copy, source, copy)
        if copy.cwd == source.cwd:  # otherwise its /undo would change another folder's files
            await trio.to_thread.run_sync(history.share, source.id, copy.id)
        return self._window(copy, launch)

    async def list(self, launch: Launch, start: int, count: int) -> list[catalog.Summary]:
        """A page of the conversations in `launch.cwd` and its subfolders, newest first."""
        return await trio.to_thread.run_sync(catalog.page, launch, start, count)

    async def warm(self, launch: Launch) -> None:
        """Say that a conversation is likely to follow, so that a spare pi is ready for it."""
        await self.sessions.pool.tell(Warm(launch))

    async def close(self, quit: bool) -> None:
        async with trio.open_nursery() as nursery:
            while self._windows:
                nursery.start_soon(self._windows.popitem()[1].close, quit)

    async def _find(self, launch: Launch, id: str, path: Path | None) -> Stored:
        stored = self.sessions.running(id) or await trio.to_thread.run_sync(catalog.find, launch, id, path)
        if stored is None:
            raise NotFound(f"No stored pi conversation has the id {id!r}.")
        return stored

    def _window(self, stored: Stored, launch: Launch) -> Window:
        for id in [id for id, window in self._windows.items() if window.closed]:
            del self._windows[id]  # in place, since a `TutorClient` shares them
        editor = replace(self.editor, id=uuid.uuid4().hex)
        self._windows[editor.id] = window = Window(self.sessions, stored, editor, launch)
        return window
