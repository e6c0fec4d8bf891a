"""One pi process, and its RPC protocol."""

import fcntl
import itertools
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import trio

from actors import processes, wire
from actors.errors import Expected, Refused
from actors.mailbox import Mailbox, Reply
from actors.spawn import Spawned
from actors.subprocesses import Subprocess
from actors.text import uncoloured
from actors.view import Json

EXIT_GRACE = 3.0  # for extensions' shutdown handlers, and a login that is being refreshed
PIPE_SIZE = 1 << 20
READ_SIZE = PIPE_SIZE // 4
BURST_GAP = 0.001  # deltas that come closer together than this are a burst
BURST_PAUSE = 0.025  # at most; lets a burst gather in the pipe, so that each later step handles it in bulk


class Died(Expected):
    """pi has ended, or must be ended. The text is for the user."""


class Pi:
    """Passive until it is served, so a spare can change hands."""

    def __init__(self, spawned: Spawned) -> None:
        self.process, self.recipe, self.mark = Subprocess(spawned.popen), spawned.recipe, spawned.mark
        with suppress(AttributeError, OSError):  # Linux only, and up to a quota
            fcntl.fcntl(self.process.stdout, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        self._outbox = Mailbox[bytes](4096)
        self._replies: dict[str, Reply[Json]] = {}
        self._ids = itertools.count(1)
        self._stderr = b""

    def send(self, type: str, **fields: Any) -> None:
        self._outbox.post(wire.dumps({"type": type, **fields}))

    def request(self, command: str, /, **fields: Any) -> Reply[Json]:
        """Send a command now. Its reply raises `Refused` with pi's words."""
        id = str(next(self._ids))
        self._replies[id] = reply = Reply[Json]()
        self.send(command, **fields, id=id)
        return reply

    async def call(self, command: str, /, **fields: Any) -> Json:
        return await self.request(command, **fields).wait()

    def operate(self, op: str, **fields: Any) -> Reply[Json]:
        """Call our extension."""
        return self.request("prompt", message=f"/piact {json.dumps({'op': op, **fields})}")

    async def serve(self, deliver: Callable[[list[wire.Record]], Awaitable[None]]) -> None:
        """Move bytes until pi ends, then raise `Died`. A reply follows the records that came before it."""
        async with trio.open_nursery() as writing:
            writing.start_soon(self._write)
            async with trio.open_nursery() as reading:
                reading.start_soon(self._read, deliver)
                reading.start_soon(self._read_stderr)
                code = await self.process.wait()
                reading.cancel_scope.deadline = trio.current_time() + 0.2  # its children may hold the pipes
            writing.cancel_scope.cancel()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        raise Died(f"pi {how}.\n{self.last_words}".strip())

    @property
    def last_words(self) -> str:
        lines = uncoloured(self._stderr.decode(errors="replace")).strip().splitlines()
        return "\n".join(line[:500] for line in lines[-15:])

    async def _write(self) -> None:
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while True:
                await self.process.stdin.send_all(await self._outbox.receive())

    async def _read(self, deliver: Callable[[list[wire.Record]], Awaitable[None]]) -> None:
        decoder, streak, last = wire.Decoder(), 0, 0.0
        while data := await self.process.stdout.receive_some(READ_SIZE):
            before, last = last, trio.current_time()
            dense = last - before < BURST_GAP * data.count(b"\n")
            records = decoder.feed(bytes(data))
            if not all(isinstance(record, wire.Response) for record in records):
                await deliver(records)
            for record in records:
                if isinstance(record, wire.Response):
                    self._resolve(record)
            streaming = bool(records) and isinstance(records[-1], wire.Delta)
            streak = streak + 1 if streaming and dense else 0
            if streak > 3 and len(data) < READ_SIZE:
                await trio.sleep(min(streak * BURST_GAP, BURST_PAUSE))

    def _resolve(self, response: wire.Response) -> None:
        if reply := self._replies.pop(response.id, None):
            if response.success:
                reply(response.data if isinstance(response.data, dict) else {})
            else:
                reply.fail(Refused(response.error))

    async def _read_stderr(self) -> None:
        async for data in self.process.stderr:
            self._stderr = (self._stderr + data)[-16_000:]

    async def end(self) -> None:
        """Let an idle pi exit by itself, then kill what is left of it."""
        with trio.move_on_after(EXIT_GRACE, shield=True):
            await self.process.stdin.aclose()
            await self.process.wait()
        await self.kill()

    async def kill(self, turn: str = "") -> None:
        """Kill pi, its servers and the tools of `turn`."""
        process = self.process
        with trio.CancelScope(shield=True):
            process.kill()
            await process.stdin.aclose()
            await process.wait()
            await processes.end(self.mark, turn)
            await process.stdout.aclose()
            await process.stderr.aclose()
