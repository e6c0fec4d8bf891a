"""Supervisors: start children in order, restart those that end, stop them in reverse."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import trio
from loguru import logger

from actors.errors import Expected, leaf
from actors.mailbox import Mailbox


class GaveUp(Exception):
    """Children crashed faster than the intensity allows."""


@dataclass(eq=False)
class Child:
    """One place in the tree. One that returns is started again at once; one that crashes, after a pause."""

    name: str
    run: Callable[[], Awaitable[object]]
    mailbox: Mailbox[Any] | None = None
    children: list["Child"] = field(default_factory=list)  # if it is a supervisor itself
    last: bool = False  # its return ends its supervisor
    restarts: int = 0
    ended: trio.Event = field(default_factory=trio.Event)  # for good, if it is never restarted
    task: trio.lowlevel.Task | None = None  # the one that runs it now
    _scope: trio.CancelScope = field(default_factory=trio.CancelScope)

    def kill(self) -> None:
        """Make it crash, wherever it is."""
        self._scope.cancel()

    async def once(self) -> bool:
        """Run it to its end. Returns whether it crashed."""
        self.task = trio.lowlevel.current_task()
        try:
            with trio.CancelScope() as self._scope:
                await self.run()
                return False
            logger.warning("{} was killed", self.name)
        except* Expected as errors:
            logger.warning("{}: {}", self.name, leaf(errors))
        except* Exception:
            logger.exception("{} crashed", self.name)
        finally:
            if self.mailbox:
                self.mailbox.hang_up()
        return True

    def walk(self) -> Iterator["Child"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Policy:
    strategy: Literal["one_for_one", "rest_for_one"]
    intensity: int = 10  # crashes that are borne within the period
    period: float = 10.0
    first_pause: float = 0.01
    longest_pause: float = 1.0


async def supervise(children: Sequence[Child], policy: Policy) -> None:
    """Runs until a `last` child returns. Raises `GaveUp` past the intensity."""
    crashes: list[float] = []
    running: dict[Child, tuple[trio.CancelScope, trio.Event]] = {}
    report, ends = trio.open_memory_channel[tuple[Child, trio.CancelScope, bool]](2 * len(children))

    async def run(child: Child, pause: float, scope: trio.CancelScope, stopped: trio.Event) -> None:
        try:
            with scope:
                if pause:
                    await trio.sleep(pause)
                report.send_nowait((child, scope, await child.once()))
        finally:
            stopped.set()

    def start(group: Sequence[Child], pause: float = 0) -> None:
        for child in group:  # each has a mailbox, so none needs to wait for the one before
            running[child] = (trio.CancelScope(shield=True), trio.Event())
            nursery.start_soon(run, child, pause, *running[child], name=child.name)

    async def stop(group: Sequence[Child]) -> None:
        with trio.CancelScope(shield=True):
            for child in reversed(group):
                scope, stopped = running[child]
                scope.cancel()
                await stopped.wait()

    async with trio.open_nursery() as nursery:
        try:
            start(children)
            while len(crashes) <= policy.intensity:
                child, scope, crashed = await ends.receive()
                if scope is not running[child][0]:
                    continue  # it has been restarted already, with an earlier sibling
                if child.last and not crashed:
                    return
                pause = 0.0
                if crashed:
                    now = trio.current_time()
                    crashes = [at for at in crashes if now - at < policy.period] + [now]
                    pause = min(policy.first_pause * 2 ** (len(crashes) - 1), policy.longest_pause)
                    child.restarts += 1
                group = [child] if policy.strategy == "one_for_one" else children[children.index(child) :]
                await stop(group)
                if len(crashes) <= policy.intensity:
                    start(group, pause)
        finally:
            await stop(children)
    raise GaveUp(f"{child.name} crashed {len(crashes)} times in {policy.period:g} s")
