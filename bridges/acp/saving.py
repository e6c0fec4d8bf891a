"""pi's edits go through the editor's buffer, so that Zed lists them for Keep and Reject.

Only one order is safe: read the buffer, find it equal to the disk, and write it once. Zed applies a write
as a diff from the last read, so touching the disk in between would apply the change twice.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio

from actors.view import Diff
from bridges.acp.peer import Peer

READ_TIMEOUT = 10
_RELOAD_PAUSES = (0, 0.1, 0.4)  # a buffer lags a shell command's change, and then looks unsaved


class BufferDiffers(Exception):
    """The editor holds text that is not on the disk."""


async def save(peer: Peer, session: str, diff: Diff, wanted: Callable[[], bool]) -> str | None:
    """The text that the editor saved, or None to leave it to the disk."""
    target, before = {"sessionId": session, "path": diff.path}, diff.before or ""
    for pause in _RELOAD_PAUSES:
        await trio.sleep(pause)
        buffer = None
        with trio.move_on_after(READ_TIMEOUT):
            buffer = (await peer.request("fs/read_text_file", target) or {}).get("content")
        if not isinstance(buffer, str):
            return None
        if _bare(buffer) == _bare(before):
            break
    else:
        raise BufferDiffers
    content = content_for(buffer, before, diff.after)
    if content is None or not wanted():
        return None
    # No deadline: were we to give up and use the disk, a late write would corrupt the file.
    if await peer.request("fs/write_text_file", target | {"content": content}) is None:
        return None
    saved = await trio.to_thread.run_sync(read, diff.path)
    return None if saved == diff.before else saved


def content_for(buffer: str, before: str, after: str) -> str | None:
    """Zed hides a file's CRLF and BOM, and restores them. None: that would not give pi's text."""
    newline = "\r\n" if "\r\n" in before else "\n"
    bom = "\ufeff" if before.startswith("\ufeff") else ""
    if buffer == before and (bom or newline != "\n"):  # this editor hides neither
        return after

    def restored(text: str) -> str:
        return bom + _bare(text).replace("\n", newline)

    survives = restored(before) == before and after in (restored(after), _bare(after))
    return _bare(after) if survives else None


def _bare(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read(path: str, limit: int = 64 << 20) -> str | None:
    with suppress(OSError, ValueError):
        if (file := Path(path)).is_file() and file.stat().st_size <= limit:
            return file.read_bytes().decode(errors="replace")
    return None
