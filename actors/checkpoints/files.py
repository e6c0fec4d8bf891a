"""A file's whole state, and the three-way merge that takes a change back. None is a file that is absent."""

import hashlib
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from actors import places
from actors.text import compare

MAX_FILE = 32 << 20
T = TypeVar("T")


class Uncovered(Exception):
    """This cannot be kept or restored. The text says why."""


class Conflict(Exception):
    """Both sides changed one place. The text is `:LINE`, or empty for the file as a whole."""


@dataclass(frozen=True, slots=True)
class File:
    data: bytes  # a symbolic link's target
    mode: int  # with the bits of its type


def read(path: str) -> File | None:
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return File(os.fsencode(os.readlink(path)), stat.S_IFLNK)
        if not stat.S_ISREG(status.st_mode):
            raise Uncovered("not a plain file")
        if status.st_size > MAX_FILE:
            raise Uncovered(f"over {MAX_FILE >> 20} MB")
        return File(Path(path).read_bytes(), status.st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Uncovered(error.strerror) from None


def replace_all(wanted: dict[str, File | None], commit: Callable[[], None] = lambda: None) -> None:
    """Every new text is on the disk before `commit` and any change, so a full disk changes no file."""
    drafts = {
        path: Path(path).with_name(f".piact-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}")
        for path in wanted
    }
    try:
        for path, file in wanted.items():
            if file:
                _create(drafts[path], file)
        commit()
        for path, file in wanted.items():
            if file:
                drafts[path].replace(path)
            else:
                Path(path).unlink(missing_ok=True)
    finally:
        for draft in drafts.values():
            if os.path.lexists(draft):
                draft.unlink()


def _create(path: Path, file: File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # a crash may have left it
    if stat.S_ISLNK(file.mode):
        return os.symlink(file.data, path)
    with open(path, "xb", opener=places.owner_only) as draft:
        draft.write(file.data)
        os.fchmod(draft.fileno(), stat.S_IMODE(file.mode))


def merge(current: File | None, old: File | None, new: File | None) -> File | None:
    """`current`, with the change from `old` to `new` made in it."""
    if current and old and new and all(stat.S_ISREG(file.mode) for file in (current, old, new)):
        mode = current.mode if old.mode == new.mode else _whole(current.mode, old.mode, new.mode)
        return File(_merge_text(current.data, old.data, new.data), mode)
    if current and not current.data and not new:  # Zed's Reject leaves a new file empty
        return None
    return _whole(current, old, new)


def _whole(current: T, old: T, new: T) -> T:
    if current in (old, new):
        return new
    if old == new:
        return current
    raise Conflict("")


def _merge_text(current: bytes, old: bytes, new: bytes) -> bytes:
    if len({current, old, new}) < 3 or any(map(_is_binary, (current, old, new))):
        return _whole(current, old, new)
    from merge3 import Merge3
    from patiencediff import PatienceSequenceMatcher

    merged: list[bytes] = []
    base, ours, theirs = [text.splitlines(keepends=True) for text in (old, current, new)]
    matcher: Any = PatienceSequenceMatcher
    for region in Merge3(base, ours, theirs, sequence_matcher=matcher).merge_regions():
        if region[0] == "conflict":
            raise Conflict(f":{region[3] + 1}")
        merged += {"unchanged": base, "b": theirs}.get(region[0], ours)[region[1] : region[2]]
    return b"".join(merged)


def _is_binary(data: bytes) -> bool:
    return b"\0" in data


def unified(name: str, before: File | None, after: File | None) -> str:
    old, new = before.data if before else b"", after.data if after else b""
    lines = [f"--- {name if before else '/dev/null'}\n", f"+++ {name if after else '/dev/null'}\n"]
    if before and after and before.mode != after.mode:
        lines.append(f"mode {before.mode:o} became {after.mode:o}\n")
    if old != new and (_is_binary(old) or _is_binary(new)):
        return "".join([*lines, f"binary: {len(old):,} bytes became {len(new):,}\n"])
    sides = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for hunk in compare(*sides).get_grouped_opcodes(3):
        lines.append(f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@\n")
        for kind, old_start, old_end, new_start, new_end in hunk:
            lines += _signed(" " if kind == "equal" else "-", sides[0][old_start:old_end])
            if kind != "equal":
                lines += _signed("+", sides[1][new_start:new_end])
    return "".join(lines)


def _span(start: int, end: int) -> str:
    """A hunk's lines, counted from 1. An empty range is named by the line before it."""
    if end - start == 1:
        return str(end)
    return f"{start + 1},{end - start}" if end > start else f"{start},0"


def _signed(sign: str, lines: list[bytes]) -> list[str]:
    texts = (sign + line.decode(errors="replace") for line in lines)
    ends = {"\n": "", "\r": "\n"}
    return [text + ends.get(text[-1], "\n\\ No newline at end of file\n") for text in texts]
