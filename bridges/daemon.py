"""The hub as a process: its socket, its editors' channels, and when it ends."""

import ctypes
import gc
import importlib
import os
import resource
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio
from loguru import logger

from actors import messages as m
from actors import places, processes, wire
from actors.client import Client
from actors.launch import Launch
from actors.spawn import THIS_HUB, Spawned
from actors.view import Json
from bridges import __version__, relay
from bridges.link import Dropped, Link
from supervisors.hub import Hub
from supervisors.outline import outline
from supervisors.supervisor import Child

Serve = Callable[[Link, Client], Awaitable[None]]
BRIDGES = ("acp", "vim", "terminal", "guest")
IDLE_EXIT = 600.0
CHECK_EVERY = 2.0
OPEN_FILES = 1024  # Linux's usual limit
COLLECT_AFTER = 20  # each child that has ended leaves cycles, and we have made Python's own collections rare
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8


def channels() -> dict[str, Serve]:
    """Imported at the start, since a reinstall may take the files away."""
    return {kind: importlib.import_module(f"bridges.{kind}.channel").serve for kind in BRIDGES}


class Daemon:
    def __init__(self, listener: socket.socket | None = None) -> None:
        self._channels = channels()
        self._listener = listener
        self._build = places.build()
        self._socket = _inode(places.socket_file()) if listener else 0
        self._newer = ""  # the Python of an editor whose piact is newer than this one
        self._links: dict[Link, Child] = {}  # each editor's, with its channel
        self._stopping = False
        self._scope = trio.CancelScope()
        self.successor = ""
        services = [Child("listener", self._listen), Child("caretaker", self._take_care)]
        self.hub = Hub(services if listener else ())

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        logger.info("piact {} started", __version__)
        with self._scope:
            await self.hub.run(task_status)
        if self._stopping:
            await processes.end(THIS_HUB, None)
        logger.info("ended")

    def accept(self, connection: socket.socket) -> None:
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(connection))
        channel = Child("channel", lambda: self._serve(stream, channel))
        self.hub.adopt(channel)

    async def _listen(self) -> None:
        assert self._listener
        self._listener.setblocking(False)
        while True:
            await trio.lowlevel.wait_readable(self._listener)
            with suppress(BlockingIOError, ConnectionError):
                self.accept(self._listener.accept()[0])

    async def _serve(self, stream: trio.SocketStream, channel: Child) -> None:
        link = Link(stream)
        try:
            async with stream:
                hello = await link.greet()
                channel.name = f"{hello.kind} channel"
                if hello.kind in ("ps", "stop"):
                    return await self._control(link, stream)
                if hello.build > self._build and hello.python != sys.executable:
                    self._newer = hello.python
                if not await self._hand_over():
                    await self._serve_editor(link, channel)
        except* Dropped:
            pass

    async def _serve_editor(self, link: Link, channel: Child) -> None:
        hello = link.hello
        editor = m.Editor(hello.kind, processes.editor_of(hello.pid))
        client = Client(self.hub, editor, Launch(hello.cwd, hello.env, hello.umask))
        self._links[link] = channel
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(link.pulse)
                if not self._stopping:
                    await self._channels[hello.kind](link, client)
                nursery.cancel_scope.cancel()
            if self._stopping:
                await link.rest()
        finally:
            with trio.move_on_after(1, shield=True):
                await client.close(quit=link.ended)
            del self._links[link]

    async def _control(self, link: Link, stream: trio.SocketStream) -> None:
        await link.write(wire.dumps(await self._status()))
        if link.hello.kind == "stop":
            os.dup(stream.socket.fileno())  # stays open until we exit, which is what the caller waits for
            await self.stop()

    async def _status(self) -> Json:
        conversations = [
            {
                "id": session.stored.id,
                "name": state.info.name,
                "folder": session.stored.cwd,
                "state": "asking" if state.dialogs else state.phase,
                "pi_pid": pid,
                "editors": state.editors,
                "restarts": {child.name: child.restarts for child in session.tree.children},
            }
            for session, (state, pid) in (await self.hub.survey()).items()
        ]
        hub = {
            "pid": os.getpid(),
            "version": __version__,
            "editors": len(self._links),
            "log": places.log_file(),
            "tree": outline(self.hub.tree),
            "restarts": {child.name: child.restarts for child in self.hub.services},
        }
        return {"hub": hub, "conversations": conversations}

    async def stop(self) -> None:
        """Cancel every turn, let the editors hear of it, and end all that was started."""
        self._stopping = True
        with trio.move_on_after(3):
            await self.hub.cancel_all()
        for link in self._links:
            link.end()
        with trio.move_on_after(2):
            while self._links:
                await next(iter(self._links.values())).ended.wait()
            await self.hub.cancel_all()  # those that were sent meanwhile
        self._scope.cancel()

    async def _take_care(self) -> None:
        needed = trio.current_time()
        while True:
            await trio.sleep(CHECK_EVERY)
            if self._links:
                needed = trio.current_time()
            unreachable = _inode(places.socket_file()) != self._socket
            if (unreachable or trio.current_time() - needed > IDLE_EXIT) and not await self.hub.busy():
                self._scope.cancel()
            if self.hub.ended >= COLLECT_AFTER:
                self.hub.ended = 0
                gc.collect()
            await self._hand_over()

    async def _hand_over(self) -> bool:
        """Make way for a newer piact, if no turn would notice. The relays reconnect by themselves."""
        reinstalled = places.build() not in (0, self._build)
        python = self._newer or (sys.executable if reinstalled else "")
        if python and self._listener and not await self.hub.busy():
            self.successor = python
            self._scope.cancel()
        return bool(self.successor)


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def _start_log() -> None:
    logger.remove()
    logger.add(
        places.log_file(),
        level="INFO",
        format="{time:YYYY-MM-DD HH:mm:ss.SSS} {level} {process} {message}",
        rotation="2 MB",
        retention=2,
        diagnose=False,  # it would print variables, and so prompts and environments
        backtrace=False,
        opener=places.owner_only,
    )


def _tune_memory() -> None:
    gc.freeze()
    gc.set_threshold(50_000)  # a long conversation is read as very many small objects, with few cycles
    with suppress(AttributeError):  # only glibc has it
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 128 << 10)  # read buffers would move to the heap, and fragment it
        mallopt(M_ARENA_MAX, 1)  # each thread would keep a heap of its own


def _allow_more_files() -> None:
    """macOS starts an editor with 256, and each live conversation takes four."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < OPEN_FILES:
        with suppress(ValueError):  # the hard limit is lower
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, hard))


def main(spare: Spawned | None) -> int:
    """Run as the user's hub. Standard input is the listening socket."""
    daemon = Daemon(listener := socket.socket(fileno=0))
    if spare:
        daemon.hub.pool.post(spare)
    _start_log()
    _tune_memory()
    _allow_more_files()
    trio.run(daemon.run)
    if daemon.successor:
        os.execv(daemon.successor, [daemon.successor, *places.RUN_HUB])
    listener.detach()  # it stays ours until we have gone, so that no new hub meets our locks
    return 0


def standalone(kind: str, args: list[str]) -> int:
    """The same tree, inside the editor's own child process."""
    daemon = Daemon()
    _start_log()
    _tune_memory()

    def connect() -> tuple[socket.socket, int]:
        ours, theirs = socket.socketpair()
        trio.from_thread.run_sync(daemon.accept, theirs)
        return ours, 0

    async def run() -> int:
        async with trio.open_nursery() as nursery:
            await nursery.start(daemon.run)
            code = await trio.to_thread.run_sync(relay.Relay(kind, args).run, connect)
            await daemon.stop()
        return code

    return trio.run(run)
