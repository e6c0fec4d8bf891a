"""Finds and lists pi's stored conversations. These functions block."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from actors import journal, reading, store
from actors.launch import Launch
from actors.store import Stored


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    path: Path
    cwd: str
    title: str  # its name, or else its first prompt; empty if it never got one
    updated: float

    @property
    def rank(self) -> int:
        return _rank(self.updated, str(self.path))


def _rank(updated: float, path: str) -> int:
    """A file's place in the list, which no change to another file moves. Many can share a time."""
    return max(int(updated * 1e6), 1) << 32 | zlib.crc32(os.fsencode(path))


def page(launch: Launch, start: int, count: int) -> list[Summary]:
    """Of the conversations in `launch.cwd` and its subfolders, newest first, from the rank `start` or 0."""
    root = os.path.realpath(launch.cwd)
    prefix = store.folder_name(root).rstrip("-")
    files = []
    for file in _files(launch, prefix):
        with suppress(OSError):
            status = file.stat()
            if (rank := _rank(status.st_mtime, file.path)) <= start or not start:
                files.append((rank, file.path, status.st_mtime, status.st_size))
    summaries = (_summary(path, updated, size) for _, path, updated, size in sorted(files, reverse=True))
    # Two projects can share a folder's name, so the header decides.
    inside = lru_cache(lambda cwd: Path(os.path.realpath(cwd)).is_relative_to(root))
    return list(islice((s for s in summaries if s and s.title and inside(s.cwd)), count))


def find(launch: Launch, id: str, path: Path | None = None) -> Stored | None:
    issued = journal.issued(id)
    if issued and issued.path.exists():
        return issued
    for candidate in _candidates(launch, id, path):
        with suppress(OSError), open(candidate, "rb") as file:
            header = next(reading.entries(file), None)
            if header and header.type == "session" and header.id == id:
                return Stored(id, Path(candidate).resolve(), header.cwd or launch.cwd)
    return issued


def _candidates(launch: Launch, id: str, path: Path | None) -> Iterator[str]:
    """Likeliest first. Every tool that we know of ends a file's name with its id."""
    if path:
        yield str(path)
    for prefix in (store.folder_name(os.path.realpath(launch.cwd)), ""):
        yield from (file.path for file in _files(launch, prefix) if file.name.endswith(f"{id}.jsonl"))


def _files(launch: Launch, prefix: str) -> Iterator[os.DirEntry[str]]:
    """In pi's own store and the user's chosen one; of the per-project folders, those that start so."""
    for root in {store.agent_dir(launch) / "sessions", store.custom_folder(launch)}:
        for entry in _scan(root) if root else ():
            if entry.name.endswith(".jsonl"):
                yield entry
            elif entry.name.startswith(prefix) or entry.name == "forked":  # where pi-acp puts its forks
                yield from (file for file in _scan(entry.path) if file.name.endswith(".jsonl"))


def _scan(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


@lru_cache(maxsize=20_000)
def _summary(path: str, updated: float, size: int) -> Summary | None:
    """Parses only the lines that it needs. The time and size make the cache forget a changed file."""
    try:
        with open(path, "rb") as file:
            header = next(reading.entries(islice(file, 8)), None)
            if not (header and header.type == "session" and header.id):
                return None
            data = file.read()
    except OSError:
        return None
    names = [
        entry.name
        for entry in reading.entries(_lines_with(data, b'"session_info"'))
        if entry.type == "session_info"
    ]
    messages = (entry.message for entry in reading.entries(_lines_with(data, b'"user"')))
    first = next((message for message in messages if message and message.role == "user"), None)
    typed = (first.typed().strip() or "(no text)") if first else ""
    title = (names[-1] if names else None) or typed
    return Summary(header.id, Path(path), header.cwd, title[:1000], updated)


def _lines_with(data: bytes, needle: bytes) -> Iterator[bytes]:
    end = 0
    while (at := data.find(needle, end)) >= 0:
        if (end := data.find(b"\n", at)) < 0:
            end = len(data)
        yield data[data.rfind(b"\n", 0, at) + 1 : end]
