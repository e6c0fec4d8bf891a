"""One owner for each conversation. pi has no lock, and two of them on one file silently fork it.

The file holds `1 HUB_PID PI_MARK TURN_MARK`, so that the next owner can end what a dead one left.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from actors import places, processes
from actors.errors import Refused

RECORD_SIZE = 100  # one size, so that one write replaces it


class Lock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._fd: int | None = None
        self._record = b""

    @property
    def held(self) -> bool:
        return self._fd is not None

    async def acquire(self) -> None:
        while self._fd is None:
            fd = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            fields = dict(enumerate(os.pread(fd, RECORD_SIZE, 0).decode(errors="replace").split()))
            hub, mark, turn = fields.get(1, "unknown"), fields.get(2), fields.get(3, "")
            try:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(fd).st_nlink:  # otherwise its owner has just released it
                    if mark:
                        await processes.end(mark, turn)
                    self._fd = os.dup(fd)
            except BlockingIOError:
                raise Refused(
                    f"Another piact (process {hub}) is running this conversation. "
                    "Close it there, or end that process."
                ) from None
            finally:
                os.close(fd)
        self.record("", "")

    def record(self, mark: str, turn: str) -> None:
        record = f"1 {os.getpid()} {mark} {turn}".ljust(RECORD_SIZE).encode()
        if self._fd is not None and record != self._record:
            os.pwrite(self._fd, record, 0)
            self._record = record

    def release(self) -> None:
        if self._fd is not None:
            self._path.unlink(missing_ok=True)
            os.close(self._fd)
            self._fd, self._record = None, b""


async def end_orphans() -> None:
    """End the pi and the running tools of every conversation whose owner died."""
    for path in Path(places.state_dir("locks")).iterdir():
        with suppress(Refused):
            await (lock := Lock(path)).acquire()
            lock.release()
