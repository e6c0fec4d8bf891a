"""Diff previews as pi's own terminal shows them: a sign, a line number and the text."""

import re
from collections.abc import Iterable, Iterator

from actors.text import common_ends, compare
from actors.view import Diff, Tool
from bridges.text import plain

CONTEXT = 3
_ROW = re.compile(r"(?: {4})?([-+ ]) *(\d+)(?: |$)")


def preview(tool: Tool) -> list[str]:
    if tool.status == "failed":
        return []
    if tool.name == "edit" and isinstance(own := tool.details.get("diff"), str):
        return _split(own)
    if tool.diff:
        return list(_rows(tool.diff))
    if tool.name == "write" and tool.status == "done" and isinstance(text := tool.args.get("content"), str):
        return list(_rows(Diff("", None, text)))  # stored by another program, which kept no old text
    return []


def _split(text: str) -> list[str]:
    # A lone CR ends no line of a file, so it must not shift the numbers.
    return plain(re.sub(r"\r(?!\n)", "␍", text)).removesuffix("\n").split("\n") if text else []


def _rows(diff: Diff) -> Iterator[str]:
    old, new = _split(diff.before or ""), _split(diff.after)
    width = len(str(diff.first_line - 1 + max(len(old), len(new))))
    head, tail = (max(shared - CONTEXT, 0) for shared in common_ends(old, new))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]

    def numbered(sign: str, side: list[str], start: int, end: int) -> Iterator[str]:
        return (f"{sign}{diff.first_line + head + n:{width}} {side[n]}" for n in range(start, end))

    for index, hunk in enumerate(compare(old, new).get_grouped_opcodes(CONTEXT)):
        if index:
            yield f" {'':{width}} ..."
        for kind, old_start, old_end, new_start, new_end in hunk:
            yield from numbered(" " if kind == "equal" else "-", old, old_start, old_end)
            if kind != "equal":
                yield from numbered("+", new, new_start, new_end)


def line_after(rows: Iterable[str]) -> int | None:
    """Where the last of a preview's rows is in the changed file. Only an added row has its new number."""
    line, shift = None, 0
    for row in rows:
        if found := _ROW.match(row):
            sign, number = found[1], int(found[2])
            line = number if sign == "+" else number + shift
            shift += {"+": 1, "-": -1, " ": 0}[sign]
    return line


def first_change(tool: Tool) -> int:
    rows = preview(tool)
    first = next((index for index, row in enumerate(rows) if row[:1] in ("+", "-")), 0)
    return line_after(rows[: first + 1]) or 1
