"""Text helpers. What comes from a user, a file or a model stays text in a status line or Markdown."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, AnyStr

if TYPE_CHECKING:
    from difflib import SequenceMatcher

CONTROL = (
    r"\x1b\[[0-?]*[ -/]*[@-~]?|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)
_CONTROLS = re.compile(CONTROL)


def uncoloured(text: str) -> str:
    return _CONTROLS.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    return _cut(" ".join(uncoloured(text[: limit * 8]).split()), limit)


def _cut(line: str, limit: int) -> str:
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str, limit: int = 200) -> str:
    """Spaces stay as they are, since they may be part of a path."""
    line = _cut(" ".join(map(str.strip, uncoloured(text[: limit * 8]).strip().splitlines())), limit)
    ticks = _ticks(line, 1)
    pad = " " if "`" in line else ""  # keeps its own backticks apart from ours
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def fenced(text: str, language: str = "") -> str:
    ticks, body = _ticks(text, 3), text.removesuffix("\n")
    return f"{ticks}{language}\n{body}\n{ticks}"


def compare(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> "SequenceMatcher[AnyStr]":
    from patiencediff import PatienceSequenceMatcher  # difflib's own matcher is quadratic

    return PatienceSequenceMatcher(None, old, new)


def common_ends(old: list[AnyStr], new: list[AnyStr]) -> tuple[int, int]:
    """How many lines the two share at the start, and then how many at the end."""
    most = min(len(old), len(new))
    head = max(most - 2, 0)  # a streaming block differs only in its last lines
    if old[:head] != new[:head]:
        head = 0
    while head < most and old[head] == new[head]:
        head += 1
    tail = 0
    while head + tail < most and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail
