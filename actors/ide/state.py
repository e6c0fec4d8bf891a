"""Editors' state files, in pi-ide-context's format. One that cannot be trusted or read is skipped."""

import math
import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import psutil
from pydantic import BaseModel, ConfigDict, Field

from actors import wire
from actors.text import one_line

MAX_FILE = 16 << 20
CLOCK_SLACK = 2.0  # seconds by which a process's start time can be off
NAMES = {"nvim": "Neovim", "vim": "Vim", "vscode": "VS Code", "obsidian": "Obsidian"}
NONE_LIVE = (
    "No editor is running a context client. `piact setup` has one for vim, nvim, vscode and obsidian. "
    "Zed has none: there, @ adds a file or the selection."
)

Text = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=4096)]


class Part(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


class Position(Part):
    line: int | None = None
    column: int | None = None


class Selection(Part):
    start: Position = Field(default_factory=Position)
    end: Position = Field(default_factory=Position)
    text: str = ""
    selected_at: float | None = None


class Diagnostic(Part):
    line: int
    severity: str = "error"
    message: str


class Buffer(Part):
    file: Text | None = None
    name: Text | None = None
    language: Text | None = None
    cursor: Position | None = None
    selection: Selection | None = None
    modified: bool | None = None
    lines_total: int | None = None
    # Only our own clients write these.
    withheld_at: float | None = None  # when a selection was made in a secrets file
    diagnostics: list[Diagnostic] = []


class Editor(Part):
    pid: int
    cwd: Text
    timestamp: float = 0
    app: Text = "editor"
    product: Text | None = None
    argv: list[Text] | None = None
    active_buffer: Buffer | None = None

    @property
    def buffer(self) -> Buffer:
        return self.active_buffer or Buffer()

    @property
    def file(self) -> str:
        """Absolute, or empty if no file is open."""
        return os.path.normpath(os.path.join(self.cwd, self.buffer.file)) if self.buffer.file else ""

    @property
    def file_name(self) -> str:
        return one_line(os.path.basename(self.file), 80)

    @property
    def name(self) -> str:
        return one_line(self.product or NAMES.get(self.app, self.app), 40)

    @property
    def label(self) -> str:
        """Tells it from every other editor."""
        arguments = " ".join(Path(self.cwd, argument).name for argument in self.argv or ())
        parts = (f"{self.name} {one_line(arguments, 60)}".strip(), one_line(self.cwd), f"pid {self.pid}")
        return " - ".join(parts) + (f" - in {self.file_name}" if self.file else "")


def folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("XDG_RUNTIME_DIR") or "/tmp", "pi-ide")


def live(place: Path) -> list[Editor]:
    """The most recently used first."""
    pids = [int(path.stem) for path in place.glob("*.json") if re.fullmatch("[1-9][0-9]{0,8}", path.stem)]
    found = [editor for pid in pids if (editor := read(place, pid))]
    return sorted(found, key=lambda editor: -editor.timestamp)


def is_open(place: Path, pid: int, since: float = math.inf) -> bool:
    """Whether the file is this user's, and its writer has run without a break. It may be half written."""
    with suppress(OSError, psutil.Error):
        directory, file, process = place.lstat(), (place / f"{pid}.json").lstat(), psutil.Process(pid)
        return (
            directory.st_uid == file.st_uid == process.uids().real == os.getuid()
            and stat.S_ISREG(file.st_mode)
            and process.status() != psutil.STATUS_ZOMBIE
            and process.create_time() <= min(file.st_mtime, since) + CLOCK_SLACK  # or the pid was reused
        )
    return False


def read(place: Path, pid: int, since: float = math.inf) -> Editor | None:
    with suppress(OSError, ValueError):
        if is_open(place, pid, since):
            with open(place / f"{pid}.json", "rb") as file:
                data = file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE else b""
            editor = Editor.model_validate(wire.loads(data))
            return editor if editor.pid == pid else None
    return None
