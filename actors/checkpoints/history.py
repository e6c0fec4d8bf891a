"""One conversation's checkpoints on disk: an index, and each text under its hash. These functions block."""

import base64
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from mimetypes import guess_extension
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from actors import journal, places, store
from actors.checkpoints import files
from actors.checkpoints.files import Conflict, File, Uncovered
from actors.errors import Refused
from actors.view import Image

DAY = 86400
MAX_AGE = 30 * DAY
MAX_BYTES = 500 << 20  # for one conversation
MAX_TOTAL = 2 << 30

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Kept = tuple[Hash, int] | None  # a text's hash and its mode; None if the file is absent


class InTheWay(Refused):
    def __init__(self, places: dict[str, str]) -> None:
        listed = "\n".join([*places.values()][:50])
        super().__init__(f"Nothing was changed, since later edits are in the way at:\n{listed}")
        self.paths = list(places)


class Signature(NamedTuple):
    inode: int
    size: int
    changed_ns: int


@dataclass(frozen=True)
class Change:
    path: str
    before: Kept
    after: Kept
    at: float = 0
    inferred: bool = False  # it happened during a shell command, which may not be what did it
    made: str | None = None  # the outermost folder that was made for it


@dataclass
class Checkpoint:
    turn: str
    prompt: str
    changes: list[Change] = field(default_factory=list)
    uncovered: dict[str, str] = field(default_factory=dict)  # what, and why
    redo: list[Change] | None = None  # once it is undone: what brings it back


@dataclass
class Baseline:
    """A work tree before a shell command. Files that it does not list are as in `head`."""

    turn: str
    prompt: str
    root: str
    head: str
    ignored: list[str]
    signatures: dict[str, Signature | None] = field(default_factory=dict)
    kept: dict[str, Kept] = field(default_factory=dict)  # of those, all that were small enough
    at: float = field(default_factory=time.time)  # dates its changes, which are found after pi has gone on


class Index(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    checkpoints: list[Checkpoint] = []
    baseline: Baseline | None = None
    restoring: list[Change] = []  # saved first, so that an undo which a crash cut short can be finished


def folder_of(id: str) -> Path:
    return journal.path_of(id, "checkpoints")


def signature(path: str) -> Signature | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Signature(status.st_ino, status.st_size, status.st_ctime_ns)


def joined(changes: Iterable[Change]) -> list[Change]:
    """With each unbroken run of changes to one file made into one."""
    result: list[Change] = []
    latest: dict[str, int] = {}
    for change in changes:
        place = latest.get(change.path)
        if place is not None and result[place].after == change.before:
            result[place] = replace(result[place], after=change.after)
        else:
            latest[change.path] = len(result)
            result.append(change)
    return [change for change in result if change.before != change.after]


def inverse(changes: list[Change]) -> list[Change]:
    return [replace(change, before=change.after, after=change.before) for change in reversed(changes)]


class History:
    def __init__(self, id: str) -> None:
        self.folder = folder_of(id)
        path = self.folder / "index.json"
        try:
            self.index = Index.model_validate(json.loads(path.read_bytes())) if path.exists() else Index()
        except (ValueError, RecursionError):
            raise Refused(
                f"Cannot read {path}. Upgrade piact, or remove it and lose these checkpoints."
            ) from None

    @property
    def undoable(self) -> list[Checkpoint]:
        return [point for point in self.index.checkpoints if point.redo is None and joined(point.changes)]

    def checkpoint(self, turn: str, prompt: str) -> Checkpoint:
        """A turn's own. A new one ends the chance to redo."""
        if not self.index.checkpoints or self.index.checkpoints[-1].turn != turn:
            kept = [point for point in self.index.checkpoints if point.redo is None]
            self.index.checkpoints = [*kept, Checkpoint(turn, prompt)]
        return self.index.checkpoints[-1]

    def keep(self, file: File | None) -> Kept:
        if file is None:
            return None
        name = hashlib.sha256(file.data).hexdigest()
        if not (self.folder / name).exists():
            self._write(name, file.data)
        return name, file.mode

    def keep_image(self, image: Image) -> Path:
        """As a file that the user can attach. It lasts as long as the folder."""
        data = base64.b64decode(image.data)
        name = f"image-{hashlib.sha256(data).hexdigest()[:12]}{guess_extension(image.mime_type) or ''}"
        self._write(name, data)
        return self.folder / name

    def load(self, kept: Kept) -> File | None:
        return File((self.folder / kept[0]).read_bytes(), kept[1]) if kept else None

    def save(self) -> None:
        self._write("index.json", json.dumps(self.index.model_dump()).encode())

    def _write(self, name: str, data: bytes) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        store.replace_file(self.folder / name, data)

    def plan(self, changes: list[Change]) -> list[Change]:
        """These changes, as they apply to the files now. Raises `InTheWay` if any does not."""
        found: dict[str, File | None] = {}
        wanted: dict[str, File | None] = {}
        places: dict[str, str] = {}
        for change in joined(changes):
            path = change.path
            try:
                if os.path.realpath(folder := os.path.dirname(path)) != folder:
                    raise Uncovered("its folder is now a link")
                if path not in found:
                    found[path] = wanted[path] = files.read(path)
                wanted[path] = files.merge(wanted[path], self.load(change.before), self.load(change.after))
            except Conflict as line:
                places.setdefault(path, f"{path}{line}")
            except Uncovered as why:
                places[path] = f"{path} ({why})"
        if places:
            raise InTheWay(places)
        made = {change.path: change.made for change in changes if change.made}
        return [
            Change(path, self.keep(found[path]), self.keep(file), made=made.get(path))
            for path, file in wanted.items()
            if file != found[path]
        ]

    def restore(self, plan: list[Change]) -> None:
        """Carry out a plan. Once the index is saved with it, one that is cut short is finished later."""
        self.index.restoring = plan
        files.replace_all({change.path: self.load(change.after) for change in plan}, commit=self.save)
        for change in plan:
            if change.made and not change.after:
                _remove_empty(Path(change.path).parent, up_to=change.made)
        self.index.restoring = []
        self.save()

    def finish_restoring(self) -> None:
        """A file that the user has since changed in the same place stays as it is."""
        if unfinished := self.index.restoring:
            plan = []
            for change in unfinished:
                with suppress(Refused):
                    plan += self.plan([change])
            self.restore(plan)

    def prune(self, baseline: Baseline | None) -> None:
        """Drop old checkpoints, never the newest; then texts that neither the rest nor `baseline` need."""
        sizes = {entry.name: entry.stat().st_size for entry in os.scandir(self.folder)}
        points = self.index.checkpoints
        needed = {"index.json", *(kept[0] for kept in (baseline.kept.values() if baseline else ()) if kept)}
        total = 0
        for age, point in enumerate(reversed(points)):
            names = {
                kept[0] for c in point.changes + (point.redo or []) for kept in (c.before, c.after) if kept
            }
            total += sum(sizes.get(name, 0) for name in names - needed)
            if age and (total > MAX_BYTES or any(time.time() - c.at > MAX_AGE for c in point.changes)):
                self.index.checkpoints = points[-age:]
                self.save()
                break
            needed |= names
        for name in sizes.keys() - needed:
            if not name.startswith("image-"):
                (self.folder / name).unlink()


def _remove_empty(innermost: Path, up_to: str) -> None:
    for folder in (innermost, *innermost.parents):
        if folder.is_relative_to(up_to):
            with suppress(OSError):
                folder.rmdir()


def share(source: str, fork: str) -> None:
    """Each file is only ever replaced, so hard links make a copy."""
    with suppress(OSError):  # there are none, or no space
        shutil.copytree(folder_of(source), folder_of(fork), copy_function=os.link)


def sweep() -> None:
    """Remove the checkpoints of the conversations that were used longest ago."""
    total = 0
    with suppress(OSError):
        for folder in sorted(os.scandir(places.state_dir("checkpoints")), key=lambda f: -f.stat().st_mtime):
            total += sum(entry.stat().st_size for entry in os.scandir(folder))
            if total > MAX_TOTAL or time.time() - folder.stat().st_mtime > MAX_AGE:
                shutil.rmtree(folder)
        for note in os.scandir(places.state_dir("saves")):
            if time.time() - note.stat().st_mtime > DAY:
                os.unlink(note)


def note_save(path: str, by: History | None = None) -> None:
    """An editor or a conversation has just written this file, so no shell command is to be blamed for it."""
    with suppress(OSError):
        journal.path_of(os.path.realpath(path), "saves").write_text(by.folder.name if by else "editor")


def was_saved(path: str, since: float, but_by: History) -> bool:
    note = journal.path_of(path, "saves")
    return note.exists() and note.stat().st_mtime >= since and note.read_text() != but_by.folder.name
