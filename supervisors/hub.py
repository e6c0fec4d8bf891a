"""The hub's tree. One for one: no session, channel or service takes a neighbour with it."""

from collections.abc import Sequence
from contextlib import suppress

import trio

from actors import journal, lock
from actors import messages as m
from actors.checkpoints import history
from actors.companion.callers import Callers
from actors.errors import Refused
from actors.ide.watcher import Changed, watch
from actors.mailbox import Mailbox, NoReply
from actors.pool import Pool, PoolMessage
from actors.store import Stored
from actors.view import State
from supervisors.session import Session
from supervisors.supervisor import Child, Policy, supervise


def _is_cleared(stored: Stored) -> bool:
    """A late editor may have started a session for it, which ends at once."""
    return not stored.path.exists() and journal.issued(stored.id) != stored


class Hub:
    def __init__(self, services: Sequence[Child] = ()) -> None:
        self.pool = Mailbox[PoolMessage]()
        self.watcher = Mailbox[Changed]()
        self.callers = Callers()
        self.ended = 0  # sessions and channels, since their remains were last collected
        self.sessions: dict[str, Session] = {}
        self.services = [Child("pool", lambda: Pool(self.pool).run(), self.pool), *services]
        self.services.append(Child("file watcher", lambda: watch(self.watcher), self.watcher))
        self.tree = Child("hub", self.run, children=list(self.services))

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        await lock.end_orphans()
        async with trio.open_nursery() as self._temporary:
            task_status.started()
            self._temporary.start_soon(trio.to_thread.run_sync, history.sweep)
            await supervise(self.services, Policy("one_for_one"))

    def adopt(self, child: Child, after: Child | None = None) -> None:
        """Run a child that is never restarted here: whoever needs it again asks again."""

        async def run() -> None:
            try:
                if after:
                    await after.ended.wait()
                await child.once()
            finally:
                child.ended.set()
                self.ended += 1
                self.tree.children.remove(child)
                self.sessions = {id: kept for id, kept in self.sessions.items() if kept.tree is not child}

        self.tree.children.append(child)
        self._temporary.start_soon(run, name=child.name)

    def running(self, id: str) -> Stored | None:
        session = self.sessions.get(id)
        return session.stored if session and not session.mailbox.closed else None

    def address(self, stored: Stored) -> Mailbox[m.Message]:
        running = self.running(stored.id)
        if not running or (running != stored and _is_cleared(running)):  # and this one has taken its id
            old = self.sessions.get(stored.id)
            self.sessions[stored.id] = session = Session(stored, self)
            self.adopt(session.tree, after=old.tree if old else None)
        return self.sessions[stored.id].mailbox

    async def survey(self) -> dict[Session, tuple[State, int | None]]:
        """Each session's state and pi's pid. One that does not answer counts as busy."""
        answers: dict[Session, tuple[State, int | None]]
        answers = dict.fromkeys(self.sessions.values(), (State("starting", busy=True), None))

        async def ask(session: Session) -> None:
            with suppress(NoReply, Refused):
                answers[session] = await session.mailbox.ask(m.Status)

        with trio.move_on_after(2):
            async with trio.open_nursery() as nursery:
                for session in answers:
                    nursery.start_soon(ask, session)
        return {session: answer for session, answer in answers.items() if not session.mailbox.closed}

    async def cancel_all(self) -> None:
        """Returns when every turn has ended."""

        async def cancel(session: Session) -> None:
            with suppress(NoReply, Refused):
                await session.mailbox.ask(lambda reply: m.Cancel(reply, wait=True))

        async with trio.open_nursery() as nursery:
            for session in self.sessions.values():
                nursery.start_soon(cancel, session)

    async def busy(self) -> bool:
        return any(state.busy or state.dialogs for state, _ in (await self.survey()).values())
