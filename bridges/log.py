"""`piact log`."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from actors import places
from bridges.text import plain

PAUSE = 0.1


def show(last: int, follow: bool) -> int:
    for text in tail(places.log_file(), last):
        print(plain(text.decode(errors="replace")), end="", flush=True)
        if not follow:
            break
        if not text:
            time.sleep(PAUSE)
    return 0


def tail(path: str, last: int) -> Iterator[bytes]:
    """The last lines, and from then on the whole lines that were added, which may be none."""
    while True:
        with suppress(FileNotFoundError), open(path, "rb") as file:
            text, rotated = b"", False
            while not rotated:
                rotated = not _is_at(file.fileno(), path)  # then one more read gets the old file's end
                *lines, text = (text + file.read()).split(b"\n")
                yield b"".join(line + b"\n" for line in lines[max(len(lines) - last, 0) :])
                last = sys.maxsize
            continue
        yield b""
        last = sys.maxsize


def _is_at(descriptor: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False
