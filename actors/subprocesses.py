"""A child process under trio. trio's own class cannot take one that was started before trio was imported."""

import math
import os
import subprocess
from typing import IO

import trio


class Subprocess:
    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        self._popen, self.pid, self.kill = popen, popen.pid, popen.kill
        self.stdin, self.stdout, self.stderr = map(_stream, (popen.stdin, popen.stdout, popen.stderr))

    @property
    def returncode(self) -> int | None:
        return self._popen.poll()

    async def wait(self) -> int:
        unlimited = trio.CapacityLimiter(math.inf)  # these threads last, and must not crowd out others
        return await trio.to_thread.run_sync(self._popen.wait, abandon_on_cancel=True, limiter=unlimited)


def _stream(pipe: IO[bytes] | None) -> trio.lowlevel.FdStream:
    assert pipe
    with pipe:
        return trio.lowlevel.FdStream(os.dup(pipe.fileno()))
