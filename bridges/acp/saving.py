"""pi's edits go through the editor's buffer, so that Zed lists them for Keep and Reject.

Only one order is safe: read the buffer, find it equal to the disk, and write it once. Zed applies a write
as a diff from the last read, so touching the disk in between would apply the change twice.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio

from actors.client import Window
from actors.errors import Refused
from actors.view import Diff, Level, Write
from bridges.acp.markup import bare
from bridges.acp.peer import Peer

READ_TIMEOUT = 10
LATE_SAVE = 10  # seconds that an editor which has left gets, to format and save what it was sent
_RELOAD_PAUSES = (0, 0.1, 0.4)  # a buffer lags a shell command's change, and then looks unsaved
_LATE = "The editor had the change to {} before the turn stopped, and saved it."
_DIFFERS = (
    "Your buffer of {} differs from the disk, so pi changed only the disk. Saving now would replace "
    "pi's change. To keep both, wait for the turn to end, send /undo, save, and send /redo."
)


class Saver:
    def __init__(self, peer: Peer, window: Window, say: Callable[[str, Level], None]) -> None:
        self._peer, self._window, self._say = peer, window, say
        self._open: set[str] = set()
        self._warned: set[str] = set()  # the files that have differed, in this turn

    def take(self, writes: tuple[Write, ...], busy: bool, nursery: trio.Nursery) -> None:
        started, self._open = self._open, {write.id for write in writes}
        for write in writes:
            if write.id not in started:
                nursery.start_soon(self._answer, write)
        if not busy:
            self._warned.clear()

    async def _answer(self, write: Write) -> None:
        saved = await self._still_fits(write.diff) and await self._save(write)
        if saved is None and not await self._still_fits(write.diff):
            saved = False
        with suppress(Refused):
            if not await self._window.answer(write.id, saved) and isinstance(saved, str):
                path = os.path.realpath(write.diff.path)  # /undo must know the text as it was formatted
                await self._window.use(lambda live: live.recorder.after_write(path, None))
                self._say(_LATE.format(write.diff.path), "warning")

    async def _still_fits(self, diff: Diff) -> bool:
        """Waits for a save from before a cancel or a crash, which would overwrite this edit."""
        with trio.move_on_after(LATE_SAVE):
            while diff.path in self._peer.memo.saving.values():
                await trio.sleep(0.1)
            return await read(diff.path) == diff.before
        return False

    async def _save(self, write: Write) -> str | None:
        """The text that the editor saved, or None to leave it to the disk."""
        diff, target = write.diff, {"sessionId": self._window.stored.id, "path": write.diff.path}
        if (buffer := await self._clean_buffer(diff, target)) is None:
            return None
        content = content_for(buffer, diff.before or "", diff.after)
        if content is None or write.id not in self._open:
            return None
        try:  # no deadline: were we to give up and use the disk, a late write would corrupt the file
            written = await self._peer.request("fs/write_text_file", target | {"content": content})
        except trio.Cancelled:
            await self._await_late_save(write)
            raise
        if written is None or (saved := await read(diff.path)) == diff.before:
            return None
        return saved

    async def _await_late_save(self, write: Write) -> None:
        """Zed drops us at a switch of thread, and saves all the same, over whatever pi has done since."""
        with trio.move_on_after(LATE_SAVE, shield=True), suppress(Refused):
            while (saved := await read(write.diff.path)) in (write.diff.before, ""):
                await trio.sleep(0.1)
            await self._window.answer(write.id, saved)

    async def _clean_buffer(self, diff: Diff, target: dict[str, str]) -> str | None:
        for pause in _RELOAD_PAUSES:
            await trio.sleep(pause)
            buffer = None
            with trio.move_on_after(READ_TIMEOUT):
                buffer = (await self._peer.request("fs/read_text_file", target) or {}).get("content")
            if not isinstance(buffer, str) or (buffer and diff.before is None):  # Zed keeps a removed file's
                return None
            if bare(buffer) == bare(diff.before or ""):
                return buffer
        if diff.path not in self._warned:
            self._warned.add(diff.path)
            self._say(_DIFFERS.format(diff.path), "warning")
        return None


def content_for(buffer: str, before: str, after: str) -> str | None:
    """Zed hides a file's CRLF and BOM, and restores them. None: that would not give pi's text."""
    newline = "\r\n" if "\r\n" in before else "\n"
    bom = "\ufeff" if before.startswith("\ufeff") else ""
    if buffer == before and (bom or newline != "\n"):  # this editor hides neither
        return after

    def restored(text: str) -> str:
        return bom + bare(text).replace("\n", newline)

    survives = restored(before) == before and after in (restored(after), bare(after))
    return bare(after) if survives else None


async def read(path: str, limit: int = 64 << 20) -> str | None:
    def text() -> str | None:
        with suppress(OSError, ValueError):
            if (file := Path(path)).is_file() and file.stat().st_size <= limit:
                return file.read_bytes().decode(errors="replace")
        return None

    return await trio.to_thread.run_sync(text)
