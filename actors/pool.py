"""Keeps one spare pi, parks all but the most recent idle ones, and caps how many live at once."""

from contextlib import suppress
from dataclasses import dataclass

import trio

from actors import config, recipe
from actors.errors import Refused
from actors.launch import Launch
from actors.mailbox import Mailbox, Reply
from actors.orders import Order, Stop
from actors.pi import Pi
from actors.recipe import Recipe
from actors.spawn import Spawned, spawn

Seat = Mailbox[Order]  # a driver's own mailbox, closed when its pi has gone


@dataclass(frozen=True, slots=True)
class Warm:
    launch: Launch


@dataclass(frozen=True, slots=True)
class Take:
    """Wait for room. The reply is the spare, if there is one for this recipe."""

    seat: Seat
    recipe: Recipe | None
    reply: Reply[Pi | None]


@dataclass(frozen=True, slots=True)
class Report:
    seat: Seat
    idle: bool


@dataclass(frozen=True, slots=True)
class Stay:
    """An idle pi that cannot be parked. It gives up its place, for which others would wait for ever."""

    seat: Seat


PoolMessage = Warm | Take | Report | Stay | Spawned  # the last: a spare that was started with the hub


class Pool:
    def __init__(self, mailbox: Mailbox[PoolMessage]) -> None:
        self._mailbox = mailbox
        self._spare: Pi | None = None
        self._idle: dict[Seat, bool] = {}  # of every live pi, least recently used first
        self._waiting: list[Take] = []
        self._lent: dict[Seat, Pi] = {}  # a driver can be stopped before it has heard our reply
        self._config = config.Config()

    async def run(self) -> None:
        async with trio.open_nursery() as self._endings:
            try:
                while True:
                    await self._handle(await self._mailbox.receive())
                    self._balance()
            finally:
                self._discard()
                self._reclaim()

    async def _handle(self, message: PoolMessage) -> None:
        if isinstance(message, Warm | Take):
            with suppress(Refused):  # the driver tells the user
                self._config = config.load()
        match message:
            case Warm(launch) if self._config.spare:
                with suppress(Refused, OSError):
                    wanted = await trio.to_thread.run_sync(recipe.of, launch)
                    if not self._has(wanted):
                        self._discard()
                        if await trio.to_thread.run_sync(wanted.allows_spare):
                            self._spare = Pi(spawn(wanted, None))
            case Spawned():
                self._spare = Pi(message)
            case Take():
                self._waiting.append(message)
            case Stay(seat):
                self._idle.pop(seat, None)
            case Report(seat, idle):
                self._idle.pop(seat, None)
                self._idle[seat] = idle

    def _has(self, wanted: Recipe | None) -> bool:
        return bool(self._spare and self._spare.recipe == wanted and self._spare.process.returncode is None)

    def _discard(self) -> None:
        if self._spare:
            self._endings.start_soon(self._spare.end)
            self._spare = None

    def _reclaim(self) -> None:
        for seat in [seat for seat in self._lent if seat.closed]:
            if (pi := self._lent.pop(seat)).process.returncode is None:
                self._endings.start_soon(pi.end)

    def _balance(self) -> None:
        self._reclaim()
        self._idle = {seat: idle for seat, idle in self._idle.items() if not seat.closed}
        self._waiting = [take for take in self._waiting if not take.seat.closed]
        while self._waiting and len(self._idle) < self._config.max_live:
            take = self._waiting.pop(0)
            self._idle[take.seat] = False
            # An ask from before our restart has failed already, and its driver starts a pi of its own.
            if self._spare and self._has(take.recipe) and not take.reply.done:
                take.reply(self._spare)
                self._lent[take.seat], self._spare = self._spare, None
            else:
                take.reply(None)
        idle = [seat for seat, idle in self._idle.items() if idle]
        for seat in idle[: max(len(idle) - self._config.keep_live, len(self._waiting))]:
            self._idle[seat] = False  # asked once; it reports again if it stays
            seat.post(Stop(force=False))
