"""`piact acp --connect`: ACP on standard input and output, served by another machine."""

import json
import os
import ssl
from contextlib import suppress

import trio
from trio_websocket import ConnectionClosed, ConnectionRejected, WebSocketConnection, wrap_client_stream

from actors.errors import Refused
from actors.framing import MAX_LINE
from bridges.relay import PARTING
from bridges.remote import access, pump, tokens
from bridges.text import brief

PATIENCE = 15.0


def connect(url: str, token_file: str | None) -> int:
    server = access.server_address(url)
    # This machine's own token opens this machine, so no other is ever sent it.
    if not (found := tokens.find(token_file) or (access.is_loopback(server.host) and tokens.own())):
        raise Refused(f"Give the server's token, in {tokens.VARIABLE} or with --token-file.")
    failure = "The connection was lost. A running turn goes on: open its thread again to see it."
    try:
        if trio.run(_talk, server, found[0]):
            return 0
    except* (ConnectionRejected, OSError, trio.BrokenResourceError, trio.TooSlowError) as errors:
        failure = f"Cannot connect to {url}: {_reason(errors)}"
    raise Refused(failure)


def _reason(error: BaseException) -> str:
    match error:
        case BaseExceptionGroup():
            return _reason(error.exceptions[0])
        case ConnectionRejected():
            return f"HTTP {error.status_code}. {brief((error.body or b'').decode(errors='replace'))}"
        case ssl.SSLCertVerificationError():
            return f"{error.verify_message}. To trust its certificate, name it in SSL_CERT_FILE."
        case trio.BrokenResourceError() if error.__cause__:
            return _reason(error.__cause__)
    return f"{str(error) or 'no answer'}. Is `piact serve` running there, with the same scheme?"


async def _talk(server: access.Server, token: str) -> bool:
    """Returns whether it was the editor that ended it."""
    async with trio.open_nursery() as nursery:
        with trio.fail_after(PATIENCE):
            stream: trio.SocketStream | trio.SSLStream[trio.SocketStream]
            if server.tls:  # trio-websocket would swallow a bad certificate's error, and wait
                stream = await trio.open_ssl_over_tcp_stream(server.host, server.port, https_compatible=True)
                await stream.do_handshake()
            else:
                stream = await trio.open_tcp_stream(server.host, server.port)
            socket = await wrap_client_stream(
                nursery,
                stream,
                server.authority,
                server.target,
                extra_headers=[(b"Authorization", f"Bearer {token}".encode())],
                max_message_size=MAX_LINE,
                receive_buffer_size=1 << 16,
            )
        quit = await Editor(socket).serve()
        nursery.cancel_scope.cancel()
    return quit


class Editor:
    def __init__(self, socket: WebSocketConnection) -> None:
        self._socket = socket
        self._output = trio.lowlevel.FdStream(os.dup(1))
        self._writing = trio.Lock()
        self._quit = False

    async def serve(self) -> bool:
        try:
            async with self._output, trio.open_nursery() as nursery:
                nursery.start_soon(pump.keep_alive, self._socket)
                nursery.start_soon(self._inward)
                await self._outward()
                await trio.sleep(PARTING)  # for last words; then `piact serve` closes, which ends this wait
                nursery.cancel_scope.cancel()
        except* (ConnectionClosed, trio.TooSlowError, trio.BrokenResourceError):
            pass
        return self._quit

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
