"""The file watcher. It watches a folder only while someone waits for news of it."""

from dataclasses import dataclass
from pathlib import Path

import trio

from actors.mailbox import Mailbox, Reply

TICK_MS = 1000  # an editor's death and a selection's ageing change no file


@dataclass(frozen=True, slots=True)
class Changed:
    """Answered when a file in the folder changes, or after a tick."""

    folder: Path
    reply: Reply[None]


async def watch(mailbox: Mailbox[Changed]) -> None:
    waiting: dict[Path, list[Reply[None]]] = {}
    stop = trio.Event()
    async with trio.open_nursery() as folders:
        try:
            while True:
                asked = await mailbox.receive()
                if asked.folder not in waiting:
                    folders.start_soon(_answer, asked.folder, waiting, stop, name="watched folder")
                waiting.setdefault(asked.folder, []).append(asked.reply)
        finally:
            stop.set()  # the threads that watch do not hear a cancel


async def _answer(folder: Path, waiting: dict[Path, list[Reply[None]]], stop: trio.Event) -> None:
    from watchfiles import awatch

    try:
        async for _ in awatch(
            folder, watch_filter=None, stop_event=stop, rust_timeout=TICK_MS, yield_on_timeout=True
        ):
            if not waiting[folder]:
                break
            while waiting[folder]:
                waiting[folder].pop()(None)
    except OSError:  # the folder has gone, or the system has no watches left
        await trio.sleep(TICK_MS / 1000)
    for reply in waiting.pop(folder):
        reply(None)
