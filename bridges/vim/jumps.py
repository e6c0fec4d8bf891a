"""Where a line of the chat leads."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from actors.view import Item, Tool
from bridges import diffs

_NUMBERS = re.compile(r'(?::|#L|", line )(\d{1,9})(?::(\d{1,9}))?')
_EDGE = re.compile(r"""[\s`'"()\[\]<>*@]""")


class Target(NamedTuple):
    path: str
    line: int = 1
    column: int = 1


def find(item: Item | None, rows: list[str], column: int, folders: Sequence[str]) -> Target | None:
    """`rows` are the item's lines down to the cursor's, and `column` counts characters from 0.

    The first of `folders` is the conversation's.
    """
    row, folder = rows[-1] if rows else "", folders[0]
    path = path_of(item, folder) if isinstance(item, Tool) else None
    if not isinstance(item, Tool) or not path:
        return _named(row, column, folders)
    if row.startswith("    │"):
        return _named(row, column, folders) or _existing(path, folders)
    offset = item.args.get("offset")
    line = diffs.line_after(rows) if row.startswith("    ") else None
    return _existing(path, folders, line or (offset if isinstance(offset, int) else diffs.first_change(item)))


def path_of(tool: Tool, folder: str) -> str | None:
    path = tool.diff.path if tool.diff else tool.args.get("path")
    return _absolute(path, folder) if isinstance(path, str) else None


def _absolute(path: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path.replace("\0", ""))))


def _existing(path: str, folders: Sequence[str], line: int = 1, column: int = 1) -> Target | None:
    paths = (_absolute(path, folder) for folder in folders)
    return next((Target(one, line, column) for one in paths if os.path.isfile(one)), None)


def _named(row: str, column: int, folders: Sequence[str]) -> Target | None:
    """The `path:line` under or nearest to the cursor, or else the path under it. A path may hold spaces."""
    starts = [0, *(edge.end() for edge in _EDGE.finditer(row))]
    at = max(start for start in starts if start <= column)
    word = _EDGE.split(row[at:])[0]
    under = _NUMBERS.search(row, at, at + len(word)) if re.search(r"[./]\w", word) else None
    nearest = sorted(_NUMBERS.finditer(row), key=lambda found: abs(found.start() - column))[:8]
    for numbers in [under] if under else nearest:
        for start in [start for start in starts if start < numbers.start()][-12:]:
            name = row[start : numbers.start()]
            if target := _existing(name, folders, int(numbers[1]), int(numbers[2] or 1)):
                return target
    return _existing(word.rstrip(".,;:"), folders)
