"""Bytes in, lines out. Only LF ends a line: JSON strings may hold U+2028 and its kin."""

MAX_LINE = 128 << 20


class Lines:
    def __init__(self, limit: int = MAX_LINE) -> None:
        self._limit = limit
        self._parts: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> list[bytes | None]:
        """The lines that `data` completes. None stands for one over the limit, which was not kept."""
        *whole, rest = data.split(b"\n")
        lines: list[bytes | None] = list(whole)
        if len(data) > self._limit:
            lines = [line if len(line) <= self._limit else None for line in whole]
        if whole and self._size:
            self._keep(whole[0])
            lines[0] = b"".join(self._parts) if self._size <= self._limit else None
            self._parts, self._size = [], 0
        if rest:
            self._keep(rest)
        return lines

    def _keep(self, part: bytes) -> None:
        self._size += len(part)
        if self._size <= self._limit:
            self._parts.append(part)
        else:
            self._parts.clear()
