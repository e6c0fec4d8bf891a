"""A project's tutor on disk, in pi-companion's place and formats. These functions block, briefly."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from actors import journal, jsonc, places, store
from actors.errors import Refused
from actors.launch import Launch
from actors.store import Stored
from actors.view import Json


@dataclass(frozen=True, slots=True)
class Project:
    root: str
    agent_dir: Path

    @classmethod
    def of(cls, launch: Launch) -> "Project":
        return cls(os.path.realpath(launch.project or launch.cwd), store.agent_dir(launch))

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    @property
    def folder(self) -> Path:
        return self.agent_dir / "companion" / self.key

    @property
    def settings(self) -> Path:
        return self.agent_dir / "companion/settings.json"

    @property
    def meta(self) -> Path:
        return self.folder / "meta.json"

    @property
    def transcript(self) -> Path:
        return self.folder / "session.jsonl"

    def stamped(self, name: str) -> Path:
        return self.folder / f"{name}-{re.sub('[:.]', '-', store.timestamp())}.jsonl"

    def make(self) -> None:
        if not os.path.isdir(self.root):
            raise Refused(f"The folder {self.root} does not exist. Restore it, or start in another.")
        try:
            places.private(str(self.folder))
            if not self.meta.exists():
                write(self.meta, {"cwd": self.root, "created": store.timestamp()})
        except OSError as error:
            raise Refused(f"Cannot write in {self.folder}: {error.strerror}.") from None

    def conversation(self, name: str = "") -> Stored:
        """Its id comes from its path, so all who open it meet in one conversation."""
        if name and not re.fullmatch(r"session[^/]*\.jsonl", name):
            raise Refused(f"{name!r} is no transcript. Name a session*.jsonl in {self.folder}.")
        self.make()
        path = (self.folder / name if name else self.transcript).resolve()
        stored = Stored(f"companion-{hashlib.sha256(bytes(path)).hexdigest()[:16]}", path, self.root)
        if journal.issued(stored.id) != stored:
            journal.Journal(stored=stored).save()
        return stored


def is_tutor(stored: Stored) -> bool:
    """By the id that we gave it or by its place, so whoever opens it finds it read-only."""
    place = "/".join(stored.path.parts[-3:-1])
    return any(re.fullmatch("companion[-/][0-9a-f]{16}", name) for name in (stored.id, place))


def read(path: Path) -> Json:
    """A JSON object, with comments or without."""
    try:
        value = jsonc.loads(text_of(path))
    except json.JSONDecodeError as error:
        raise Refused(f"Fix line {error.lineno} of {path}, and try again: {error.msg}.") from None
    if not isinstance(value, dict):
        raise Refused(f"Fix {path}, and try again: it must be a JSON object.")
    return value


def put(path: Path, name: str, value: object) -> None:
    """Change one member, and no other. A broken file is left as it is."""
    read(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    store.replace_file(path.resolve(), jsonc.put(text_of(path), (name,), value).encode())


def write(path: Path, value: Json) -> None:
    store.replace_file(path, json.dumps(value, indent=2).encode() + b"\n")


def text_of(path: Path) -> str:
    """With its line endings and byte order mark, which `put` keeps. A missing file is an empty one."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise Refused(f"Save {path} as UTF-8, and try again.") from None
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None
