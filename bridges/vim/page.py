"""A buffer as a run of named blocks, and the small patches that bring the editor's copy up to date."""

from typing import NamedTuple

from actors.text import common_ends

PATCH_LINES = 500  # the editor can take a key between patches


class Patch(NamedTuple):
    start: int  # lines before it
    removed: int  # -1: all that follow
    lines: list[str]


class Page:
    def __init__(self) -> None:
        self._blocks: dict[str, list[str]] = {}
        self._size = 0
        self._footer: list[str] = []
        self._patches = [Patch(0, -1, [])]

    def __contains__(self, key: str) -> bool:
        return key in self._blocks

    @property
    def last(self) -> str:
        return next(reversed(self._blocks), "")

    def put(self, key: str, lines: list[str]) -> None:
        """Replace a block, or add it at the end. A blank line parts it from the one before."""
        old, start = self._blocks.setdefault(key, []), self._size
        for other, block in reversed(self._blocks.items()):  # what changes is nearly always near the end
            start -= len(block)
            if other == key:
                break
        self._blocks[key] = new = ["", *lines] if lines and start else lines
        self._size += len(new) - len(old)
        self._change(start, old, new)

    def end_with(self, footer: list[str]) -> None:
        self._change(self._size, self._footer, footer)
        self._footer = footer

    def at(self, line: int) -> tuple[str, list[str]]:
        """The block at a line's number, and its lines down to that one. The footer's key is empty."""
        for key, block in self._blocks.items():
            if line <= len(block):
                return key, block[:line]
            line -= len(block)
        return "", self._footer[:line]

    def take_patches(self) -> list[Patch]:
        patches, self._patches = self._patches, []
        return patches

    def _change(self, start: int, old: list[str], new: list[str]) -> None:
        if old == new:
            return
        head, tail = common_ends(old, new)
        start, removed, added = start + head, len(old) - head - tail, new[head : len(new) - tail]
        for at in range(0, len(added) or 1, PATCH_LINES):
            self._add(Patch(start + at, 0 if at else removed, added[at : at + PATCH_LINES]))

    def _add(self, patch: Patch) -> None:
        if self._patches and not patch.removed:
            start, _, lines = self._patches[-1]
            if start + len(lines) == patch.start and len(lines) < PATCH_LINES:
                lines += patch.lines
                return
        self._patches.append(patch)
