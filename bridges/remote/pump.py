"""What both ends do with an open WebSocket: one message is one line."""

from collections.abc import AsyncIterator

import trio
from trio_websocket import WebSocketConnection

from actors.framing import Lines

PING_EVERY = 30.0


async def messages(stream: trio.abc.ReceiveStream) -> AsyncIterator[str]:
    lines = Lines()
    while True:
        data = await stream.receive_some(1 << 18)
        for line in lines.feed(bytes(data) or b"\n"):
            if line and line.strip():
                yield line.decode(errors="replace")
        if not data:
            return


def line_of(message: str) -> bytes:
    """To JSON a tab is what a line break is: a space between values, and an error in a string."""
    return message.replace("\n", "\t").encode() + b"\n"


async def keep_alive(socket: WebSocketConnection) -> None:
    """Raises `trio.TooSlowError` once the other end has vanished without a word."""
    while True:
        await trio.sleep(PING_EVERY)
        with trio.fail_after(2 * PING_EVERY):
            await socket.ping()
