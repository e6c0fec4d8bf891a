"""What an editor starts: forwards whole lines to the hub, and starts another hub if that one dies.

It imports little, so that it starts at once. `bridges.link` has the frames, and the hub's end.
"""

import fcntl
import json
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable

from actors import places
from actors.errors import Refused
from actors.framing import Lines

PAUSES = (0, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 1, 2, 2, 4)  # before each try; long enough for a reinstall
PARTING = 5.0  # seconds that the hub has for its last words, once the editor's input has ended
PULSE = 2.0  # seconds between a hub's signs of life
FROZEN = 20.0  # a hub that gives none for so long is replaced
HEALTHY = 10.0  # seconds; a hub that lasts so long was no failure to start
CHUNK = 1 << 18
_STDIN, _STDOUT = 0, 1


def dial() -> socket.socket | None:
    """A connection to the hub, if one runs."""
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(places.socket_file()) == 0:
        return connection
    connection.close()
    return None


def connect(warm: bool) -> tuple[socket.socket, int]:
    """A connection, and the hub's pid.

    A new hub is handed a socket that listens already, so no one waits for it and no one starts a second.
    """
    path = places.socket_file()
    with open(f"{path}.lock", "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.seek(0)
        if connection := dial():
            return connection, int(lock.read() or 0)
        lock.truncate()
        with socket.socket(socket.AF_UNIX) as listener:
            if os.path.lexists(path):
                os.unlink(path)
            listener.bind(path)
            listener.listen(256)
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(path)
            pid = _start_hub(listener, warm)
        lock.write(str(pid))
        return connection, pid


def _start_hub(listener: socket.socket, warm: bool) -> int:
    import subprocess  # os.posix_spawn has no setsid in a Python built for old systems, as conda's is

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # the hub inherits this
    with open(_crash_file(), "wb", opener=places.owner_only) as output:
        hub = subprocess.Popen(
            [sys.executable, *places.RUN_HUB, *(["--warm"] if warm else [])],
            env={name: value for name, value in os.environ.items() if name not in places.MARKS},
            stdin=listener.fileno(),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # a dead hub leaves no zombie
    return hub.pid


def _end_hub(pid: int) -> None:
    import psutil

    try:
        if pid and (hub := psutil.Process(pid)).cmdline()[1 : 1 + len(places.RUN_HUB)] == [*places.RUN_HUB]:
            hub.kill()
    except psutil.Error:
        return  # another relay was quicker


def _crash_file() -> str:
    return os.path.join(places.state_dir(), "hub.err")


def hello(kind: str, args: list[str]) -> dict[str, object]:
    try:
        cwd = os.getcwd()
    except OSError:
        cwd = os.environ.get("PWD", "/")  # it is gone, which the hub will say
    place = {"cwd": cwd, "env": dict(os.environ), "umask": places.umask(), "args": args}
    program = {"pid": os.getpid(), "python": sys.executable, "build": places.build()}
    return {"kind": kind, "id": os.urandom(8).hex(), **place, **program}


def serve(kind: str, args: list[str]) -> int:
    """Relay standard input and output until the input ends."""
    if os.environ.get("PIACT_STANDALONE"):
        from bridges import daemon

        return daemon.standalone(kind, args)
    return Relay(kind, args).run(lambda: connect(warm=kind == "acp" and not args))


class Relay:
    def __init__(self, kind: str, args: list[str]) -> None:
        self._hello = hello(kind, args)
        self._lines = Lines()
        self._kept: dict[int, bytes] = {}  # frames that no hub has called done
        self._count = 0
        self._unsent = bytearray()
        self._failures = 0
        self._ended = 0.0  # when the editor's input did

    def run(self, connect: Callable[[], tuple[socket.socket, int]]) -> int:
        os.set_blocking(_STDOUT, True)
        while self._failures < len(PAUSES):
            time.sleep(PAUSES[self._failures])
            self._failures += 1
            started, problem = time.monotonic(), ""
            try:
                hub, pid = connect()
                with hub:
                    last_read = self._talk(hub, pid)
            except OSError as error:
                last_read, problem = None, str(error)
            self._hello["resumed"] = True
            if time.monotonic() - started > HEALTHY or last_read is not None:
                self._failures = 0
            while last_read is not None and self._count <= last_read and not self._ended:
                self._read_editor()  # after `piact stop`, only a new request starts a hub
            if self._ended:
                return 0
        if os.path.exists(_crash_file()):
            with open(_crash_file(), errors="replace") as file:
                problem = file.read()[-2000:] or problem
        raise Refused(f"piact's hub keeps failing. See {places.log_file()}.\n{problem}".strip())

    def _talk(self, hub: socket.socket, pid: int) -> int | None:
        """Until the hub goes. If it was stopped on purpose, returns the last line that it read."""
        hub.setblocking(False)
        self._unsent = bytearray(json.dumps(self._hello).encode() + b"\n" + b"".join(self._kept.values()))
        received, silence = bytearray(), 0.0
        while not self._ended or time.monotonic() < self._ended + PARTING:
            readers = [hub.fileno()] if self._ended else [hub.fileno(), _STDIN]
            began = time.monotonic()
            readable, writable, _ = select.select(readers, [hub] if self._unsent else [], [], PULSE)
            waited = min(time.monotonic() - began, PULSE)  # any longer, and it was we who stood still
            silence = 0 if hub.fileno() in readable else silence + waited
            if silence > FROZEN:
                _end_hub(pid)
            if _STDIN in readable:
                self._read_editor()
            if hub.fileno() in readable:
                if not (data := hub.recv(CHUNK)):
                    break
                received += data
                if (last_read := self._take_frames(received)) is not None:
                    return last_read
            elif writable:
                del self._unsent[: hub.send(self._unsent[:CHUNK])]
        return None

    def _read_editor(self) -> None:
        data = os.read(_STDIN, CHUNK)
        for line in self._lines.feed(data or b"\n"):
            if line is None or line.strip():
                self._count += 1
                frame = b"%d\n" % self._count if line is None else b"%d %s\n" % (self._count, line)
                self._kept[self._count] = frame
                self._unsent += frame
        if not data:
            self._end()

    def _end(self) -> None:
        if not self._ended:
            self._ended = time.monotonic()
            self._unsent += b"end\n"

    def _take_frames(self, received: bytearray) -> int | None:
        """Carry out the whole ones. Returns the number in a `rest`."""
        while (start := received.find(b"\n") + 1) > 0:
            head = received[:start].split()
            if head[0] == b"rest":
                return int(head[1])
            text_size, memo_size, *done = map(int, head)
            middle, end = start + text_size, start + text_size + memo_size
            if len(received) < end:
                break
            self._write_editor(memoryview(received[start:middle]))
            if memo_size:
                self._hello["memo"] = received[middle:end].decode()
            for number in done:
                self._kept.pop(number, None)
                self._failures = 0
            del received[:end]
        return None

    def _write_editor(self, text: memoryview) -> None:
        try:
            while text:
                text = text[os.write(_STDOUT, text) :]
        except OSError:
            self._end()
