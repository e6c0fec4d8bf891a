"""An actor's address: a bounded queue of typed messages, with an ask that fails rather than hangs."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import trio

from actors.errors import Expected

M = TypeVar("M")
R = TypeVar("R")


class NoReply(Expected):
    """The actor crashed or stopped without answering."""


class Reply(Generic[R]):
    """A one-shot return address. Answering never blocks, and only the first answer counts."""

    def __init__(self) -> None:
        self._done = trio.Event()
        self._result: tuple[R] | Exception = NoReply()

    def __call__(self, value: R) -> None:
        self._settle((value,))

    def fail(self, error: Exception) -> None:
        self._settle(error)

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def _settle(self, result: tuple[R] | Exception) -> None:
        if not self._done.is_set():
            self._result = result
            self._done.set()

    async def wait(self) -> R:
        await self._done.wait()
        if isinstance(self._result, Exception):
            raise self._result
        return self._result[0]


class Mailbox(Generic[M]):
    """Outlives its actor's restarts. Mail to a closed one is dropped, and an ask of it fails."""

    def __init__(self, size: int = 64) -> None:
        self._tx, self._rx = trio.open_memory_channel[M](size)
        self._asks: set[Callable[[Exception], None]] = set()

    def post(self, message: M) -> None:
        """Send without waiting: for the way back in a cycle. Raises `trio.WouldBlock` when full."""
        with suppress(trio.BrokenResourceError):
            self._tx.send_nowait(message)

    async def tell(self, message: M) -> None:
        try:
            self.post(message)
        except trio.WouldBlock:
            with suppress(trio.BrokenResourceError):
                await self._tx.send(message)

    async def ask(self, build: Callable[[Reply[R]], M]) -> R:
        """The actor may hold the reply for as long as it lives, and no longer."""
        reply = Reply[R]()
        self._asks.add(reply.fail)
        try:
            if self.closed:
                raise NoReply
            await self.tell(build(reply))
            return await reply.wait()
        finally:
            self._asks.discard(reply.fail)

    async def receive(self) -> M:
        return await self._rx.receive()

    @property
    def empty(self) -> bool:
        return self._tx.statistics().current_buffer_used == 0

    @property
    def closed(self) -> bool:
        return self._tx.statistics().open_receive_channels == 0

    def hang_up(self, error: Exception | None = None) -> None:
        """Fail every open ask. Whoever runs the actor calls this each time it stops."""
        for fail in self._asks:
            fail(error or NoReply())

    def close(self, error: Exception | None = None) -> None:
        self._rx.close()
        self.hang_up(error)
