"""Finds the processes of one pi by the random mark in their environment, wherever they have moved."""

import os
from contextlib import suppress

import psutil
import trio

from actors.places import HUB_MARK, PI_MARK, TURN_MARK


def _marked(mark: str) -> list[tuple[psutil.Process, str]]:
    """Each with the turn that started it: none for pi itself, and for its MCP servers."""
    found = []
    for pid in psutil.pids() if mark else ():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            env = process.environ()
            if mark in (env.get(PI_MARK), env.get(HUB_MARK)) and pid != os.getpid():
                found.append((process, env.get(TURN_MARK, "")))
    return found


async def has_jobs(mark: str) -> bool:
    return any(turn for _, turn in await trio.to_thread.run_sync(_marked, mark))


async def end(mark: str, turn: str | None) -> None:
    """Kill a pi, its servers and one turn's tools; with None, every turn's. Returns when they are gone."""
    with trio.move_on_after(5, shield=True):
        while True:  # one of them may fork as we look
            found = await trio.to_thread.run_sync(_marked, mark)
            doomed = [process for process, its_turn in found if turn is None or its_turn in ("", turn)]
            if not doomed:
                return
            for process in doomed:
                with suppress(psutil.Error):
                    process.kill()
            await trio.sleep(0.005)


def editor_of(relay: int) -> tuple[int, int] | None:
    """The nearest ancestor outside the relay's process group, all of which an editor may kill and live.

    With its pid goes psutil's hash of it: `create_time` would move whenever the clock is set.
    """
    with suppress(psutil.Error, OSError):
        group, process = os.getpgid(relay), psutil.Process(relay).parent()
        while process and process.pid > 1:
            if os.getpgid(process.pid) != group:
                return process.pid, hash(process)
            process = process.parent()
    return None


def is_alive(pid: int, identity: int) -> bool:
    try:
        process = psutil.Process(pid)
        return hash(process) == identity and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
