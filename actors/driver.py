"""The pi process actor: wakes a conversation's pi, carries out its orders, and parks it by returning."""

import math
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

import trio

from actors import config, describe, dialogs, greeting, processes, recipe, store, wire
from actors import messages as m
from actors import orders as o
from actors.checkpoints.recorder import Recorder
from actors.client import Sessions
from actors.companion.confine import confined
from actors.companion.project import is_tutor
from actors.errors import Refused, leaf
from actors.live import Live
from actors.mailbox import Mailbox, NoReply, Reply
from actors.pi import Died, Pi
from actors.pool import Report, Stay, Take, Warm
from actors.run import Run
from actors.spawn import spawn
from actors.store import Stored

SLOW_START = 4.0
PARK_WITHOUT_LOGIN = 1.0  # soon, so that the next pi sees new credentials
REFILL_PAUSE = 0.5  # lets the first answer begin before the next spare takes a core


async def drive(stored: Stored, conversation: Mailbox[m.Message], sessions: Sessions) -> None:
    with closing(Mailbox[o.Order](1024)) as orders:
        await conversation.tell(m.Attached(orders))
        if isinstance(start := await orders.receive(), o.Start):
            await Driver(stored, start, orders, conversation, sessions).run()


async def _nothing(_: Live) -> None:
    """Enough to learn pi's state afresh, with which every request ends."""


class Driver:
    def __init__(
        self,
        stored: Stored,
        start: o.Start,
        orders: Mailbox[o.Order],
        conversation: Mailbox[m.Message],
        sessions: Sessions,
    ) -> None:
        self._stored, self._fresh, self._launch = stored, start.fresh, replace(start.launch, cwd=stored.cwd)
        if is_tutor(stored):
            self._launch = confined(self._launch)
        self._orders, self._conversation, self._choices = orders, conversation, start.choices
        self._sessions, self._pool = sessions, sessions.pool
        self._pi: Pi | None = None
        self._live: Live
        self._latest: Run | None = None
        self._errands: dict[trio.CancelScope, str] = {}  # tasks that keep pi awake, with their names
        self._on_spare = False
        self._listening = False  # what pi says belongs to this conversation
        self._ready = False

    async def run(self) -> None:
        failure: BaseException | None = None
        try:
            async with trio.open_nursery() as self._tasks:
                self._errand(self._start, "start")
                await self._obey()
                self._tasks.cancel_scope.cancel()
        except* (Died, Refused, OSError) as group:
            failure = leaf(group)
        finally:
            if self._pi:
                await self._end(self._pi)
            self._orders.close()
            with suppress(trio.WouldBlock):
                self._pool.post(Report(self._orders, idle=False))
        if failure:
            await self._conversation.tell(self._lost(str(failure)))
            raise Died(str(failure).partition("\n")[0])

    async def _end(self, pi: Pi) -> None:
        if self._latest and self._latest.open:
            await pi.kill(self._live.recorder.turn)
        elif self._ready:
            await pi.end()
        else:
            await pi.kill()

    def _lost(self, reason: str) -> m.Lost:
        if self._ready:
            return m.Lost(reason)
        unlucky = self._on_spare or "killed by signal" in reason
        words = greeting.explain(reason, self._pi.last_words if self._pi else "", self._stored.cwd)
        return m.Lost(words, final=self._fresh or not unlucky)

    async def _obey(self) -> None:
        leaving = False
        while True:
            order: o.Order = o.Stop(force=False)
            with trio.move_on_after(self._patience()):
                order = await self._orders.receive()
            if isinstance(order, o.Submit | o.Request) and self._idle:
                store.end_torn_line(self._stored)
            match order:
                case o.Submit() if not self._run and self._live.pi.recipe.outdated:
                    return  # the conversation gives the prompt to the next pi
                case o.Submit():
                    leaving = False
                    if self._run and self._run.aborted:
                        await self._run.over.wait()
                    (await self._running()).submit(order)
                case o.Request():
                    self._errand(partial(self._request, order), "request")
                case o.Abort():
                    if self._run:
                        self._run.abort()  # first: a dialog that closes sooner lets its tool run
                    for scope in [scope for scope, name in self._errands.items() if name == "dialog"]:
                        scope.cancel()
                case o.Stop(force=True):
                    return
                case o.Stop():
                    leaving = True
            if leaving and self._ready and self._idle:
                if await self._must_stay():
                    leaving = False
                    await self._pool.tell(Stay(self._orders))
                elif self._idle and self._orders.empty:
                    return
            elif isinstance(order, o.Submit | o.Rested):
                await self._pool.tell(Report(self._orders, self._idle))

    async def _must_stay(self) -> bool:
        live = self._live
        return bool(live.info.models and not live.config.parking) or await processes.has_jobs(live.pi.mark)

    @property
    def _idle(self) -> bool:
        return not self._run and not self._errands

    def _patience(self) -> float:
        """How long pi may go without an order before it is parked."""
        if not self._ready:
            return math.inf
        return self._live.config.park_after if self._live.info.models else PARK_WITHOUT_LOGIN

    def _errand(
        self, work: Callable[[], Awaitable[None]], name: str, parent: trio.Nursery | None = None
    ) -> None:
        async def errand() -> None:
            try:
                with scope:
                    await work()
            finally:
                del self._errands[scope]
                self._orders.post(o.Rested())

        self._errands[scope := trio.CancelScope()] = name
        (parent or self._tasks).start_soon(errand, name=name)

    async def _running(self) -> Run:
        """The open run, or else a new one."""

        async def run(task_status: trio.TaskStatus[None]) -> None:
            async with trio.open_nursery() as nursery:
                self._latest = mine = Run(self._live, nursery)
                task_status.started()
                await mine.stay_open()
            self._orders.post(o.Rested())

        while not self._run:
            if self._latest and self._latest.open:
                await trio.sleep_forever()  # that run has failed, and this pi is about to end with it
            await self._tasks.start(run, name="run")
        return self._run

    @property
    def _run(self) -> Run | None:
        return None if not self._latest or self._latest.over.is_set() else self._latest

    async def _request(self, order: o.Request) -> None:
        live = self._live
        with trio.move_on_after(live.config.frozen_after):
            try:
                result = await order.job(live)
            except Refused as error:
                return order.reply.fail(error)
            await describe.again(live)
            return order.reply(result)
        raise Died(f"pi answered nothing for {live.config.frozen_after:g} s, so it was ended.")

    async def _start(self) -> None:
        settings = config.load()
        wanted = await trio.to_thread.run_sync(recipe.of, self._launch)
        async with trio.open_nursery() as progress:
            progress.start_soon(self._say_slow)
            with suppress(NoReply):
                self._pi = await self._pool.ask(
                    lambda reply: Take(self._orders, None if self._fresh else wanted, reply)
                )
            self._on_spare = self._pi is not None
            store.ensure(self._stored)
            self._pi = self._pi or Pi(spawn(wanted, self._stored.path))
            self._live = Live(
                self._pi,
                self._stored,
                self._launch,
                settings,
                self._conversation,
                self._sessions,
                self._choices,
                self._tasks,
                Recorder(self._stored.id, self._launch),
            )
            await self._conversation.tell(m.Spawned(self._pi.process.pid, self._pi.mark))
            self._listening = not self._on_spare
            self._tasks.start_soon(self._pi.serve, self._deliver, name="pipes")
            with trio.move_on_after(settings.start_timeout):
                if self._on_spare:
                    await self._pi.call("get_state")
                    self._listening = True  # what its extensions said so far belongs to no conversation
                    await greeting.switch(self._live)
                await greeting.greet(self._live)
                self._ready = True
            progress.cancel_scope.cancel()
        if not self._ready:
            raise Died(f"pi was not ready after {settings.start_timeout:g} s.\n{self._pi.last_words}".strip())
        await self._conversation.tell(m.Described(self._live.info))
        if not is_tutor(self._stored):  # the one spare is for working chats
            self._tasks.start_soon(self._refill)

    async def _say_slow(self) -> None:
        await trio.sleep(SLOW_START)
        full = "Waiting for another conversation's pi to finish: max_live are running."
        await self._conversation.tell(m.Say("pi is still starting…" if self._pi else full, "aside"))

    async def _refill(self) -> None:
        await trio.sleep(REFILL_PAUSE)
        await self._pool.tell(Warm(self._launch))

    async def _deliver(self, records: list[wire.Record]) -> None:
        if self._listening:
            await self._conversation.tell(m.Records(records))
        if self._ready and any(isinstance(record, wire.Changed) for record in records):
            self._orders.post(o.Request(_nothing, Reply()))
        for record in records:
            if self._run:
                await self._run.observe(record)
            match record:
                case wire.RunEvent(type="agent_start") if not self._run:
                    (await self._running()).follow()
                case wire.UiRequest(method="setStatus", status_key="piact", status_text=str(text)):
                    await greeting.take_facts(self._live, wire.loads(text.encode()))
                case wire.UiRequest(method=method) if method in dialogs.KINDS:
                    self._open(record)

    def _open(self, request: wire.UiRequest) -> None:
        live, run = self._live, self._run
        if not self._ready and not live.info.version:
            raise Died(
                f"an extension asks “{request.title}” as pi starts, before pi can take an answer. "
                "Disable that extension, or have it ask later."
            )
        if run and run.aborted:
            live.pi.send("extension_ui_response", id=request.id, cancelled=True)
        elif asked := dialogs.hook_in(request):
            parent = run.tools.get(asked.get("call", "")) if run else None
            self._errand(lambda: dialogs.call_hook(live, request, asked), "dialog", parent)
        else:
            parent = run.nursery if run and run.tools else None
            self._errand(lambda: dialogs.ask(live, request), "dialog", parent)
