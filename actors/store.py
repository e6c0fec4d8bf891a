"""pi's own files: its settings, and its conversations. These functions block."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from actors import wire
from actors.errors import Refused
from actors.launch import Launch
from actors.view import Json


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


def agent_dir(launch: Launch) -> Path:
    return resolve(
        launch, launch.option("--agent-dir") or launch.env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    )


def settings_in(folder: Path) -> Json:
    try:
        value = wire.loads((folder / "settings.json").read_bytes())
    except (OSError, ValueError):
        return {}  # as pi does, which reports it
    return value if isinstance(value, dict) else {}


def settings(launch: Launch) -> Json:
    return settings_in(agent_dir(launch)) | settings_in(Path(launch.cwd, ".pi"))


def custom_folder(launch: Launch) -> Path | None:
    """The one flat folder for all conversations, if the user has chosen one."""
    chosen = launch.option("--session-dir") or launch.env.get("PI_CODING_AGENT_SESSION_DIR")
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
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def _header(stored: Stored) -> Json:
    return {"type": "session", "version": 3, "id": stored.id, "timestamp": timestamp(), "cwd": stored.cwd}


def ensure(stored: Stored) -> None:
    """pi takes the id and the folder from a file's first line, so a new conversation needs one."""
    if not stored.path.exists():
        stored.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(stored.path, wire.dumps(_header(stored)))


def copy(source: Stored, target: Stored) -> None:
    if source.path.exists():
        first, _, rest = source.path.read_bytes().lstrip().partition(b"\n")
        header = wire.loads(first) | {"id": target.id, "cwd": target.cwd, "parentSession": str(source.path)}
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


def entries(lines: Iterable[bytes]) -> Iterator[wire.Entry]:
    """Those that are whole. One of a shape that we do not know still links its neighbours."""
    for line in lines:
        try:
            yield wire.ENTRY.validate_json(line)
        except ValueError:
            yield from _salvage(line)


def _salvage(line: bytes) -> Iterator[wire.Entry]:
    try:
        value = wire.loads(line)
        try:
            yield wire.ENTRY.validate_python(value)
        except ValueError:
            yield wire.ENTRY.validate_python({"type": "", "id": value["id"], "parentId": value["parentId"]})
    except (ValueError, LookupError, TypeError):
        return


def branch(stored: Stored) -> list[wire.Entry]:
    """The live conversation: the file's last entry and its ancestors."""
    try:
        data = stored.path.read_bytes()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Refused(f"Cannot read {stored.path}: {error.strerror}.") from None
    found = [entry for entry in entries(data.split(b"\n")) if entry.type != "session"]
    places = {entry.id: place for place, entry in enumerate(found) if entry.id}
    if not places:
        return found  # pi's first format has no tree
    chain, place = [], max(places.values())
    while place >= 0:
        chain.append(entry := found[place])
        if entry.parent_id is None:
            break
        parent = places.get(entry.parent_id, place)
        place = parent if parent < place else place - 1  # where its line is torn, take the one before
    return chain[::-1]
