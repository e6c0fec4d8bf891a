"""What must outlive the hub, for one conversation: where it is stored, and the prompts that we owe.

Each change appends the whole of it as a line, since replacing a file takes a millisecond or more. The last
line that is not torn counts. Like pi, we do not sync it.
"""

import hashlib
import os
import re
import uuid
from pathlib import Path
from typing import Literal

from loguru import logger
from pydantic import BaseModel, ConfigDict, ValidationError

from actors import places, store
from actors.errors import Refused
from actors.launch import Launch
from actors.store import Stored
from actors.view import Outcome, Prompt

KEPT_OUTCOMES = 256  # at least as many as can end at once
MAX_PROMPTS = 200
LONGEST_FILE = 64_000  # bytes; then it starts again with one line


class Journal(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    stored: Stored
    used: bool = False  # pi's file has had a message, so its absence means that it was deleted
    turn: str = ""  # marks the processes that the open turn starts
    attempts: int = 0  # how many pi processes the open turn has been given to
    cancelled: bool = False
    active: list[Prompt] = []  # in the open turn
    commands: set[str] = set()  # of those, the ones that pi was given and may have acted on
    waiting: list[Prompt] = []  # each for a turn of its own
    unsent: list[Prompt] = []  # given back; kept until one has been shown and another prompt follows
    ended: dict[str, Outcome] = {}
    choices: dict[str, str] = {}  # what slash commands chose for this conversation

    @property
    def owed(self) -> list[Prompt]:
        return self.active + self.waiting

    def knows(self, id: str) -> bool:
        return id in self.ended or any(prompt.id == id for prompt in self.owed)

    def begin(self, prompt: Prompt) -> None:
        self.turn, self.attempts, self.cancelled = uuid.uuid4().hex, 0, False
        self.active, self.commands = [prompt], set()

    def end(self, prompt: Prompt, outcome: Outcome) -> None:
        self.active = [other for other in self.active if other.id != prompt.id]
        self.waiting = [other for other in self.waiting if other.id != prompt.id]
        self.ended = dict(list(self.ended.items())[1 - KEPT_OUTCOMES :]) | {prompt.id: outcome}

    def save(self) -> None:
        path, line = path_of(self.stored.id), self.model_dump_json().encode()
        if path.exists() and path.stat().st_size + len(line) < LONGEST_FILE:
            store.append(path, b"\n" + line)
        else:
            store.replace_file(path, line)


def path_of(id: str, folder: str = "journals") -> Path:
    return Path(places.state_dir(folder), hashlib.sha256(id.encode(errors="replace")).hexdigest()[:32])


def read(id: str) -> Journal | None:
    path = path_of(id)
    try:
        lines = path.read_bytes().split(b"\n")
    except FileNotFoundError:
        return None
    for line in reversed(lines):
        try:
            return Journal.model_validate_json(line)
        except ValidationError as error:
            if any(problem["loc"] == ("version",) for problem in error.errors()):
                raise Refused("A newer piact has used this conversation. Upgrade this one.") from None
    logger.error("set aside a broken journal: {}", path.replace(path.with_suffix(".broken")))
    return None


def has_turn(id: str) -> bool:
    return bool((journal := read(id)) and journal.active)


def issued(id: str) -> Stored | None:
    """A conversation that we have given out, even if it is empty and so has no file."""
    journal = read(id)
    return journal.stored if journal and (not journal.used or journal.stored.path.exists()) else None


def create(launch: Launch, id: str, disposable: bool, like: str = "") -> Stored:
    """A fork is `like` its source: a gate that the user chose holds in it too."""
    if not re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,150}[A-Za-z0-9])?", id):
        raise Refused(f"{id!r} cannot be a conversation's id: pi takes letters, digits and inner ._-")
    if not os.path.isdir(launch.cwd):
        raise Refused(f"The folder {launch.cwd} does not exist. Restore it, or start in another.")
    if stored := issued(id):
        return stored
    folder = Path(places.state_dir("disposable")) if disposable else store.folder(launch)
    stored = Stored(id, folder / store.file_name(id), launch.cwd, disposable)
    try:
        source = read(like) if like else None
        Journal(stored=stored, choices=source.choices if source else {}).save()
    except OSError as error:
        raise Refused(f"Cannot write in {places.state_dir()}: {error.strerror}.") from None
    return stored
