"""A full disk under a home's state, conversations and project."""

import os
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from resource import RLIM_INFINITY, RLIMIT_FSIZE

import psutil

MAY_MOUNT = "CHAOS_PRIVATE_MOUNTS" in os.environ  # scripts/chaos has made a mount namespace


def _folders(home):
    return home.hub_log.parent, home.agent_dir / "sessions", home.project


@contextmanager
def small(home):
    """Makes each folder a small file system, where that is allowed."""
    with ExitStack() as mounts:
        for folder in _folders(home) if MAY_MOUNT else ():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "chaos", folder], check=True)
            mounts.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
        yield


@contextmanager
def full(home):
    """With no file system of our own, the home's processes may write no byte to any file."""
    if MAY_MOUNT:
        for folder in _folders(home):
            with suppress(OSError), open(folder / "ballast", "wb", buffering=0) as ballast:
                while True:
                    ballast.write(bytes(1 << 20))
        yield
        for folder in _folders(home):
            (folder / "ballast").unlink()
    else:
        _limit(home, 0)
        yield
        _limit(home, RLIM_INFINITY)


def _limit(home, size):
    done = set()
    while pids := home.processes().keys() - done:  # one may have a child meanwhile
        for pid in pids:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).rlimit(RLIMIT_FSIZE, (size, RLIM_INFINITY))
        done |= pids
