"""The hub's end of a relay's connection.

The relay numbers the editor's lines and keeps each until the hub calls it done. It also keeps one memo.
If the hub dies, the next one gets the memo and every kept line again, so a bridge must be able to take a
line twice: `Link.name(line)` is the same both times, and makes a good prompt id.

    relay to hub    the hello as JSON; then `NUMBER TEXT`, `NUMBER` for a line that was too long, or `end`
    hub to relay    `TEXT_SIZE MEMO_SIZE DONE...`, the text for the editor and the memo; or `rest NUMBER`
"""

import json
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import trio
from pydantic import BaseModel

from actors.framing import MAX_LINE, Lines
from bridges.relay import CHUNK, PULSE


class Hello(BaseModel):
    kind: str
    id: str = ""
    pid: int = 0
    cwd: str = "/"
    env: dict[str, str] = {}
    umask: int = 0o022
    args: list[str] = []  # the subcommand's own
    python: str = ""
    build: int = 0
    memo: str = ""
    resumed: bool = False  # an earlier hub served this relay


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    data: bytes | None  # None: over the limit, and dropped


class Dropped(Exception):
    """The relay went without a word, as when it is killed. Let this propagate."""


class Link:
    hello: Hello

    def __init__(self, stream: trio.SocketStream) -> None:
        self.ended = False  # the editor quit, or the hub is stopping
        self._last = 0
        self._stream = stream
        self._framing = Lines(MAX_LINE + 32)  # with room for the line's number
        self._lines: deque[bytes | None] = deque()
        self._receiving = trio.CancelScope()
        self._sending = trio.StrictFIFOLock()

    async def greet(self) -> Hello:
        try:
            with trio.fail_after(10):
                self.hello = Hello.model_validate(json.loads(await self.read_line() or ""))
        except (ValueError, RecursionError, trio.TooSlowError):
            raise Dropped from None  # no relay; and the error would quote an environment to the log
        return self.hello

    async def read_line(self) -> bytes | None:
        while not self._lines:
            try:
                data = await self._stream.receive_some(CHUNK)
            except trio.BrokenResourceError:
                data = b""
            if not data:
                raise Dropped
            self._lines.extend(self._framing.feed(data))
        return self._lines.popleft()

    def __aiter__(self) -> "Link":
        return self

    async def __anext__(self) -> Line:
        """The editor's next line. When they end, turns are cancelled: send what is owed, and return."""
        with trio.CancelScope() as self._receiving:
            line = None if self.ended else await self.read_line()
            if line is not None and line != b"end":
                number, space, data = line.partition(b" ")
                self._last = int(number)
                return Line(self._last, data if space else None)
        self.end()
        raise StopAsyncIteration

    def end(self) -> None:
        self.ended = True
        self._receiving.cancel()

    def name(self, line: Line) -> str:
        return f"{self.hello.id}-{line.number}"

    async def send(self, text: bytes = b"", done: Iterable[int] = (), memo: str = "") -> None:
        """Whole lines for the editor, the numbers to forget and a new memo: all take effect, or none."""
        kept = memo.encode()
        head = " ".join(map(str, (len(text), len(kept), *done))).encode()
        await self.write(b"".join((head, b"\n", text, kept)))

    async def pulse(self) -> None:
        """Lets the relay tell a quiet hub from a frozen one. So small a frame is never cut in half."""
        while True:
            await trio.sleep(PULSE)
            await self.send()

    async def rest(self) -> None:
        """Tell the relay to start no hub for the lines that this one has read."""
        await self.write(b"rest %d\n" % self._last)

    async def write(self, frame: bytes) -> None:
        """Do not cancel this alone: half a frame spoils the connection."""
        try:
            self._sending.acquire_nowait()
        except trio.WouldBlock:
            await self._sending.acquire()
        try:
            await self._stream.send_all(frame)
        except trio.BrokenResourceError:
            raise Dropped from None
        finally:
            self._sending.release()
