"""`piact acp --connect`: ACP on standard input and output, served by another machine."""

import json
import os
from contextlib import suppress

import trio
from trio_websocket import (
    ConnectionClosed,
    ConnectionRejected,
    HandshakeError,
    WebSocketConnection,
    open_websocket_url,
)

from actors.errors import Refused
from actors.framing import MAX_LINE
from bridges.relay import PARTING
from bridges.remote import access, pump, tokens
from bridges.text import brief

PATIENCE = 15.0


def connect(url: str, token_file: str | None) -> int:
    url, local = access.server_address(url)
    # This machine's own token opens this machine, so no other is ever sent it.
    if not (found := tokens.find(token_file) or (local and tokens.own())):
        raise Refused(f"Give the server's token, in {tokens.VARIABLE} or with --token-file.")
    try:
        problem = trio.run(_talk, url, found[0])
    except ConnectionRejected as error:
        words = brief((error.body or b"").decode(errors="replace"))
        problem = f"{url} refused the connection, with status {error.status_code}. {words}"
    except HandshakeError as error:
        cause = error.__cause__ or "it did not answer"
        problem = f"Cannot connect to {url}: {cause}. Is `piact serve` running there?"
    if problem:
        raise Refused(problem)
    return 0


async def _talk(url: str, token: str) -> str:
    """Returns what went wrong, if anything."""
    async with open_websocket_url(
        url,
        extra_headers=[(b"Authorization", f"Bearer {token}".encode())],
        max_message_size=MAX_LINE,
        receive_buffer_size=1 << 16,
        connect_timeout=PATIENCE,
        disconnect_timeout=PARTING,
    ) as socket:
        return await Editor(socket).serve()


class Editor:
    def __init__(self, socket: WebSocketConnection) -> None:
        self._socket = socket
        self._output = trio.lowlevel.FdStream(os.dup(1))
        self._writing = trio.Lock()
        self._quit = False

    async def serve(self) -> str:
        try:
            async with self._output, trio.open_nursery() as nursery:
                nursery.start_soon(pump.keep_alive, self._socket)
                nursery.start_soon(self._inward)
                await self._outward()
                await trio.sleep(PARTING)  # for last words; then `piact serve` closes, which ends this wait
                nursery.cancel_scope.cancel()
        except* (ConnectionClosed, trio.TooSlowError, trio.BrokenResourceError):
            pass
        lost = "The connection was lost. A running turn goes on there: open its thread again to see it."
        return "" if self._quit else lost

    async def _inward(self) -> None:
        while True:
            if isinstance(message := await self._socket.get_message(), str):
                await self._write(message)

    async def _outward(self) -> None:
        async with trio.lowlevel.FdStream(os.dup(0)) as stdin:
            async for message in pump.messages(stdin):
                if len(message.encode()) <= access.MAX_MESSAGE:
                    await self._socket.send_message(message)
                else:
                    await self._write(_too_large(message))
        self._quit = True
        await self._socket.send_message(access.QUIT)

    async def _write(self, message: str) -> None:
        async with self._writing:
            await self._output.send_all(pump.line_of(message))


def _too_large(message: str) -> str:
    """The server would hang up, and so close every thread."""
    id = None
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        id = json.loads(message)["id"]
    error = {"code": -32600, "message": f"That message is over {access.MAX_MESSAGE >> 20} MB. Attach less."}
    return json.dumps({"jsonrpc": "2.0", "id": id, "error": error})
