"""A conversation, in a file that the real pi can open."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fake_pi.script import Json
from fake_pi.wire import encode, text_blocks


class Refusal(Exception):
    """A command or tool failed, in words meant for the client."""


def agent_dir() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _read(path: Path | None) -> list[Json]:
    entries, lines = [], path.read_bytes().split(b"\n") if path and path.exists() else []
    for line in lines:
        with suppress(ValueError):  # a torn line
            entries.append(json.loads(line))
    if path and entries and lines[-1]:  # pi ends such a line only here, and never as it appends
        with path.open("ab") as file:
            file.write(b"\n")
    return entries


def _live_branch(entries: list[Json]) -> list[Json]:
    by_id = {entry["id"]: entry for entry in entries}
    branch = entries[-1:]
    while branch and (parent := by_id.pop(branch[-1].get("parentId"), None)):
        branch.append(parent)
    return branch[::-1]


class Session:
    def __init__(self, path: Path | None) -> None:
        """Opens `path`, which need not exist yet. With None, nothing is saved."""
        self.path = path
        new = {"type": "session", "version": 3, "id": os.urandom(16).hex(), "timestamp": _now()}
        stored = _read(path)
        self.header: Json = stored[0] if stored else {**new, "cwd": os.getcwd()}
        self.cwd = Path(self.header["cwd"])
        if not self.cwd.is_dir():
            raise Refusal(f"Stored session working directory does not exist: {self.cwd}")
        self.entries = _live_branch(stored[1:])
        self._on_disk = bool(stored)

    @classmethod
    def create(cls) -> "Session":
        session = cls(None)
        project = re.sub(r"[/\\:]", "-", str(session.cwd).lstrip("/"))
        name = f"{re.sub('[:.]', '-', session.header['timestamp'])}_{session.header['id']}.jsonl"
        session.path = agent_dir() / "sessions" / f"--{project}--" / name
        return session

    def append(self, kind: str, /, **fields: Any) -> None:
        parent = self.entries[-1]["id"] if self.entries else None
        entry = {"type": kind, "id": os.urandom(4).hex(), "parentId": parent, "timestamp": _now(), **fields}
        self.entries.append(entry)
        if self.path is None or not (self._on_disk or kind == "message"):
            return  # pi creates the file only with the first prompt
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(b"".join(map(encode, [entry] if file.tell() else [self.header, *self.entries])))
        self._on_disk = True

    def rewind(self, entry: str) -> None:
        del self.entries[[kept["id"] for kept in self.entries].index(entry) :]
        self.append("custom", customType="piact-rewind", data={})

    def newest(self, kind: str) -> Json:
        return next((entry for entry in reversed(self.entries) if entry["type"] == kind), {})

    def messages(self) -> list[Json]:
        return [entry["message"] for entry in self.entries if entry["type"] == "message"]

    def context(self) -> list[Json]:
        """What a model would be sent."""
        entries, context = self.entries, []
        if compaction := self.newest("compaction"):
            entries = entries[[entry["id"] for entry in entries].index(compaction["firstKeptEntryId"]) :]
            context.append({"role": "compactionSummary", "content": text_blocks(compaction["summary"])})
        messages = (
            entry.get("message") or {"role": "user", "content": entry["content"]}
            for entry in entries
            if entry["type"] == "message" or (entry["type"] == "custom_message" and entry["content"])
        )
        return context + [m for m in messages if m.get("stopReason") not in ("error", "aborted")]

    def continued(self) -> bool:
        """Whether the newest prompt's turn was picked up after a restart."""
        for entry in reversed(self.entries):
            if entry.get("customType") == "piact":
                return True
            if entry.get("message", {}).get("role") == "user":
                break
        return False
