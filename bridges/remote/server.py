"""`piact serve`. Each client gets a relay of its own, so the hub never meets the network."""

import json
import os
import signal
import ssl
import subprocess
import sys
import uuid
from argparse import Namespace
from contextlib import suppress

import trio
from loguru import logger
from trio_websocket import ConnectionClosed, WebSocketConnection, WebSocketRequest, wrap_server_stream

from actors import places
from actors.errors import Refused
from bridges.remote import access, pump, tokens

GREETING = 5.0  # seconds for the handshake, and again for `initialize`
MOST_CLIENTS = 32


def serve(options: Namespace, folder: str) -> int:
    token, source = tokens.find(options.token_file) or tokens.own()
    gate = access.Gate(token, [access.origin(text) for text in options.allow_origin])
    host, port = access.listen_address(options.listen, bool(options.cert), token)
    tls = _tls(options.cert, options.key)
    logger.remove()
    logger.add(sys.stderr, format="{time:HH:mm:ss} {message}", diagnose=False, backtrace=False)

    async def run() -> None:
        try:
            listeners = await trio.open_tcp_listeners(port, host=host)
        except OSError as error:
            raise Refused(f"Cannot listen on {options.listen}: {error.strerror}. Try another.") from None
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            async with trio.open_nursery() as nursery:
                await nursery.start(trio.serve_listeners, Server(gate, tls, folder).accept, listeners)
                place = f"{options.listen.rpartition(':')[0]}:{listeners[0].socket.getsockname()[1]}"
                print(f"Serving {folder} at {'wss' if tls else 'ws'}://{place}{access.PATH}")
                print(f"The token is in {source}", flush=True)
                await anext(signals)
                nursery.cancel_scope.cancel()

    trio.run(run)
    return 0


def _tls(certificate: str | None, key: str | None) -> ssl.SSLContext | None:
    if not certificate:
        if key:
            raise Refused("--key needs its certificate. Give that with --cert.")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key)
    except OSError as error:
        raise Refused(f"--cert and --key must name a PEM certificate and its key: {error}") from None
    return context


class Server:
    def __init__(self, gate: access.Gate, tls: ssl.SSLContext | None, folder: str) -> None:
        self._gate, self._tls = gate, tls
        self._command = [sys.executable, *places.RUN_PIACT, "acp", "--cwd", folder]
        # The model's shell would see the token, and a standalone hub would end with its connection.
        self._env = {k: v for k, v in os.environ.items() if k not in (tokens.VARIABLE, "PIACT_STANDALONE")}
        self._clients: set[WebSocketRequest] = set()

    async def accept(self, tcp: trio.SocketStream) -> None:
        """Whatever one connection does, the others go on."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.cancel_scope.relative_deadline = GREETING
                stream = trio.SSLStream(tcp, self._tls, server_side=True) if self._tls else tcp
                request = await wrap_server_stream(
                    nursery, stream, max_message_size=access.MAX_MESSAGE, receive_buffer_size=1 << 16
                )
                await self._admit(request, nursery)
                nursery.cancel_scope.cancel()
        except* (ConnectionClosed, trio.TooSlowError, trio.BrokenResourceError, trio.ClosedResourceError):
            pass
        except* Exception:
            logger.exception("A connection failed.")

    async def _admit(self, request: WebSocketRequest, nursery: trio.Nursery) -> None:
        refusal = self._gate.refusal(request.path, request.headers, request.proposed_subprotocols)
        if not refusal and len(self._clients) >= MOST_CLIENTS:
            refusal = 503, f"{MOST_CLIENTS} clients are connected already."
        if refusal:
            status, reason = refusal
            logger.info("Refused {}: {}", request.remote, reason)
            challenge = [(b"WWW-Authenticate", b"Bearer")] if status == 401 else []
            return await request.reject(status, extra_headers=challenge, body=reason.encode())
        self._clients.add(request)
        try:
            socket = await request.accept(
                subprotocol="acp" if "acp" in request.proposed_subprotocols else None,
                extra_headers=[(b"Acp-Connection-Id", str(uuid.uuid4()).encode())],
            )
            nursery.cancel_scope.relative_deadline = GREETING
            while not isinstance(first := await socket.get_message(), str):
                pass
            if not _initializes(first):
                return await socket.aclose(1002, "The first message must be initialize.")
            nursery.cancel_scope.deadline = float("inf")
            nursery.start_soon(pump.keep_alive, socket)
            await self._relay(socket, first)
            nursery.cancel_scope.relative_deadline = GREETING
            await socket.aclose()
        finally:
            self._clients.remove(request)

    async def _relay(self, socket: WebSocketConnection, first: str) -> None:
        """A relay whose input ends cancels its turns, and one that is killed leaves them running."""

        async def inward(stdin: trio.abc.SendStream) -> None:
            message: str | bytes = first
            while message != access.QUIT:
                if isinstance(message, str):
                    await stdin.send_all(pump.line_of(message))
                message = await socket.get_message()
            await stdin.aclose()

        relay = await trio.lowlevel.open_process(
            self._command, env=self._env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
        )
        assert relay.stdin and relay.stdout
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(inward, relay.stdin)
                async for message in pump.messages(relay.stdout):
                    await socket.send_message(message)
                nursery.cancel_scope.cancel()
        finally:
            relay.kill()
            with trio.CancelScope(shield=True):
                await relay.wait()
                await relay.stdin.aclose()
                await relay.stdout.aclose()


def _initializes(message: str) -> bool:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return bool(json.loads(message)["method"] == "initialize")
    return False
