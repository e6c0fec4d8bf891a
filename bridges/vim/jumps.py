"""Where a line of the chat leads."""

import os
import re
from typing import NamedTuple

from actors.view import Item, Tool
from bridges import diffs

_NUMBERS = re.compile(r'(?::|#L|", line )(\d{1,9})(?::(\d{1,9}))?')
_EDGE = re.compile(r"""[\s`'"()\[\]<>*@]""")


class Target(NamedTuple):
    path: str
    line: int = 1
    column: int = 1


def find(item: Item | None, rows: list[str], column: int, folder: str) -> Target | None:
    """`rows` are the item's lines down to the cursor's, and `column` counts characters from 0."""
    row = rows[-1] if rows else ""
    path = path_of(item, folder) if isinstance(item, Tool) else None
    if not isinstance(item, Tool) or not path:
        return _named(row, column, folder)
    if row.startswith("    │"):
        return _named(row, column, folder) or _existing(path, folder)
    offset = item.args.get("offset")
    line = diffs.line_after(rows) if row.startswith("    ") else None
    return _existing(path, folder, line or (offset if isinstance(offset, int) else diffs.first_change(item)))


def path_of(tool: Tool, folder: str) -> str | None:
    path = tool.diff.path if tool.diff else tool.args.get("path")
    return _absolute(path, folder) if isinstance(path, str) else None


def _absolute(path: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path.replace("\0", ""))))


def _existing(path: str, folder: str, line: int = 1, column: int = 1) -> Target | None:
    path = _absolute(path, folder)
    return Target(path, line, column) if os.path.isfile(path) else None


def _named(row: str, column: int, folder: str) -> Target | None:
    """The `path:line` nearest to the cursor, or else the path under it. A path may hold spaces."""
    starts = [0, *(edge.end() for edge in _EDGE.finditer(row))]
    for numbers in sorted(_NUMBERS.finditer(row), key=lambda found: abs(found.start() - column))[:8]:
        for start in [start for start in starts if start < numbers.start()][-12:]:
            name = row[start : numbers.start()]
            if target := _existing(name, folder, int(numbers[1]), int(numbers[2] or 1)):
                return target
    word = _EDGE.split(row[max(start for start in starts if start <= column) :])[0]
    return _existing(word.rstrip(".,;:"), folder)
