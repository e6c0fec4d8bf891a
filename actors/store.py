"""pi's own files: its settings, and where its conversations are. These functions block."""

import json
import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from actors import config, places
from actors.errors import Refused
from actors.launch import Launch


@dataclass(frozen=True, slots=True)
class Stored:
    id: str
    path: Path
    cwd: str
    disposable: bool = False


def resolve(launch: Launch, path: str, base: Path | None = None) -> Path:
    """A path as pi would take it."""
    if path == "~" or path.startswith("~/"):
        path = launch.env.get("HOME", os.path.expanduser("~")) + path[1:]
    return Path(base or launch.cwd, path)


def _option(launch: Launch, flag: str) -> str | None:
    """One of pi's flags, which the user's `pi_command` may hold too."""
    try:
        return launch.option(flag) or replace(launch, args=config.command(launch)).option(flag)
    except Refused:  # then no pi starts, and the user is told why
        return None


def agent_dir(launch: Launch) -> Path:
    return resolve(
        launch, _option(launch, "--agent-dir") or launch.env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    )


def settings_in(folder: Path) -> dict[str, Any]:
    try:
        return _object((folder / "settings.json").read_bytes())
    except OSError:
        return {}  # as pi does, which reports it


def settings(launch: Launch) -> dict[str, Any]:
    return settings_in(agent_dir(launch)) | settings_in(Path(launch.cwd, ".pi"))


def sources(folder: Path, *kinds: Literal["extensions", "packages"]) -> list[str]:
    """Those that a folder's settings list."""
    found = settings_in(folder)
    listed = [entry for kind in kinds if isinstance(found.get(kind), list) for entry in found[kind]]
    return [str(entry.get("source") if isinstance(entry, dict) else entry) for entry in listed]


def custom_folder(launch: Launch) -> Path | None:
    """The one flat folder for all conversations, if the user has chosen one."""
    chosen = _option(launch, "--session-dir") or launch.env.get("PI_CODING_AGENT_SESSION_DIR")
    chosen = chosen or settings(launch).get("sessionDir")
    return resolve(launch, chosen) if chosen and isinstance(chosen, str) else None


def folder_name(cwd: str) -> str:
    return "--" + re.sub(r"[/\\:]", "-", cwd.removeprefix("/")) + "--"


def folder(launch: Launch) -> Path:
    return custom_folder(launch) or agent_dir(launch) / "sessions" / folder_name(os.path.realpath(launch.cwd))


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def file_name(id: str) -> str:
    return f"{re.sub('[:.]', '-', timestamp())}_{id}.jsonl"


def replace_file(path: Path, data: bytes) -> None:
    """A reader, or a crash, finds the old text or the new one."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "xb", opener=places.owner_only) as file:
            file.write(data)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def _header(stored: Stored) -> dict[str, Any]:
    return {"type": "session", "version": 3, "id": stored.id, "timestamp": timestamp(), "cwd": stored.cwd}


def ensure(stored: Stored) -> None:
    """pi takes the id and the folder from a file's first line, so a new conversation needs one."""
    if not stored.path.exists():
        stored.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(stored.path, json.dumps(_header(stored)).encode() + b"\n")


def end_torn_line(stored: Stored) -> None:
    """A full disk leaves one. pi would join its next entry to it, and later forget all that came before."""
    with suppress(OSError), stored.path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        if file.read(1) != b"\n":
            file.write(b"\n")


def _object(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def copy(source: Stored, target: Stored) -> None:
    if source.path.exists():
        with source.path.open("rb") as file:
            found = next(filter(None, map(_object, file)), {})  # as pi does, skip what is not JSON
            rest = file.read()
        header = found | {"id": target.id, "cwd": target.cwd, "parentSession": str(source.path)}
        target.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(target.path, json.dumps(header).encode() + b"\n" + rest)


def archive(stored: Stored) -> str:
    id = str(uuid.uuid4())
    copy(stored, Stored(id, stored.path.with_name(file_name(id)), stored.cwd))
    return id


def size(stored: Stored) -> int:
    try:
        return stored.path.stat().st_size
    except FileNotFoundError:
        return 0
