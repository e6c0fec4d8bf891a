"""One file's change, cut into hunks that can each be kept or rejected, byte for byte. No IO."""

import io
import stat
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from actors.checkpoints.files import File
from actors.text import compare
from bridges.text import pictured

MOST_SHOWN = 2 << 20  # bytes


class Part(NamedTuple):
    old: list[bytes]
    new: list[bytes]
    open: bool  # a hunk that waits for its verdict


@dataclass(frozen=True, slots=True)
class Hunks:
    before: File | None
    after: File | None  # with the verdicts so far
    parts: tuple[Part, ...]
    whole: str = ""  # why the file is one hunk

    @classmethod
    def of(cls, before: File | None, after: File | None) -> Self:
        old, new = _lines(before), _lines(after)
        if why := _indivisible(before, after):
            return cls(before, after, (Part(old, new, True),), why)
        runs = compare(old, new).get_opcodes()
        parts = [Part(old[a:b], new[c:d], kind != "equal") for kind, a, b, c, d in runs]
        return cls(before, after, tuple(parts))

    @property
    def open(self) -> list[int]:
        return [index for index, part in enumerate(self.parts) if part.open]

    def judged(self, chosen: list[int], keep: bool) -> Self:
        """Both sides get the text that won, so the hunks leave the diff."""
        parts = list(self.parts)
        for index in chosen:
            won = parts[index].new if keep else parts[index].old
            parts[index] = Part(won, won, False)
        after = self.after if keep else self.before
        if after and not self.whole:
            after = replace(after, data=b"".join(line for part in parts for line in part.new))
        return replace(self, after=after, parts=tuple(parts))

    def shown(self) -> list[tuple[list[str], list[tuple[int, int]]]]:
        """For the old side and the new: its lines, and each open hunk's first line and length."""
        sides: list[tuple[list[str], list[tuple[int, int]]]] = [([], []), ([], [])]
        for part in self.parts:
            endings = [{_ending(line) for line in lines} for lines in (part.old, part.new)]
            visible = all(endings) and endings[0] != endings[1]
            for (rows, spans), lines in zip(sides, (part.old, part.new), strict=True):
                if part.open:
                    spans.append((len(rows) + 1, len(lines)))
                rows += (_text(line) + _ending(line) if visible else _text(line) for line in lines)
        return sides


def _text(line: bytes) -> str:
    return pictured(line.decode("utf-8-sig", "replace").rstrip("\n"))


def _ending(line: bytes) -> str:
    if line.endswith(b"\r\n"):
        return "␍␊"
    return "␊" if line.endswith(b"\n") else ""


def _opaque(file: File) -> str:
    if stat.S_ISLNK(file.mode):
        return "link"
    if b"\0" in file.data:
        return "binary"
    return "large" if len(file.data) > MOST_SHOWN else ""


def _lines(file: File | None) -> list[bytes]:
    if file and (kind := _opaque(file)):
        return [
            b"link to " + file.data if kind == "link" else f"{kind} file, {len(file.data):,} bytes".encode()
        ]
    return io.BytesIO(file.data).readlines() if file else []


def _indivisible(before: File | None, after: File | None) -> str:
    if not (before and after):
        return "deleted" if before else "created"
    modes = f"mode {stat.S_IMODE(before.mode):o} became {stat.S_IMODE(after.mode):o}"
    return _opaque(before) or _opaque(after) or (modes if before.mode != after.mode else "")
