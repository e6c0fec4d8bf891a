"""What the plugin and the hub say to each other: one JSON value on each line.

The plugin sends a `Request`. Each describes its chat in full, so a hub that has never heard of the chat
can serve it. The hub sends `[chat, name, arguments...]`, which runs `piact#calls#{name}()`.
"""

import json
from typing import Any, Literal

import trio
from pydantic import BaseModel

from actors import wire
from actors.errors import Refused
from actors.view import Json
from bridges.link import Link

VERSION = 1  # the same as in runtime/autoload/piact/job.vim
EVERY_CHAT = 0


class Excerpt(BaseModel):
    """Lines of a buffer, as they are in the editor."""

    path: str
    filetype: str = ""
    first: int = 1
    lines: list[str]


class Place(BaseModel):
    """An entry of a quickfix list, or a diagnostic."""

    path: str
    line: int
    text: str


class Gathered(BaseModel):
    """What only the editor knows, of the things that a prompt mentions."""

    range: Excerpt | None = None
    buffer: Excerpt | None = None
    selection: Excerpt | None = None
    diagnostics: list[Place] = []
    quickfix: list[Place] = []


class Request(BaseModel):
    # The chat.
    chat: int
    editor: str
    session: str  # empty until the hub has chosen a conversation
    cwd: str
    file: str  # the context file
    companion: str = ""  # the folder whose tutor this chat shows
    hidden: bool
    options: Json
    env: dict[str, str | None] = {}  # what the editor has set or unset since it started the relay

    do: Literal[
        "sync", "open", "send", "abort", "answer", "clear", "restart", "close", "file", "fold", "jump",
        "changes", "disk", "saved", "model", "effort", "sessions", "resume", "new", "fork",
        "review", "keep", "reject", "unjudge",
    ]  # fmt: skip
    text: str = ""
    gathered: Gathered = Gathered()
    id: str = ""  # of a question, a conversation, a review's step or a kind of change on disk
    value: int | str | None = None
    line: int = 0
    column: int = 0


def parse(data: bytes | None) -> Request:
    if data is None:
        raise Refused("That was too large to send. Put it in a file, and mention the file.")
    try:
        fields = wire.loads(data)
        if (theirs := fields["version"]) != VERSION:
            raise Refused(
                f"The plugin (protocol {theirs}) does not match piact (protocol {VERSION}). "
                "Update the older one, or run `piact setup vim` (or nvim). Then restart the editor."
            )
        return Request.model_validate(fields)
    except (ValueError, LookupError, TypeError):
        raise Refused("piact could not read a request of the plugin's. Restart the editor.") from None


class Plugin:
    """The way to the editor. Calls are kept in order, and one task writes them."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._calls: list[str] = []
        self._done: list[int] = []
        self._due = trio.Event()
        self._written = trio.Event()

    def call(self, chat: int, name: str, *arguments: Any) -> None:
        self._calls.append(json.dumps([chat, name, *arguments], ensure_ascii=False) + "\n")
        self._due.set()

    def done(self, line: int) -> None:
        self._done.append(line)
        self._due.set()

    async def flush(self) -> None:
        """Wait until the editor has room for all that was said so far."""
        self._due.set()
        await self._written.wait()

    async def write(self) -> None:
        while True:
            await self._due.wait()
            text, done, written = "".join(self._calls), self._done, self._written
            self._calls, self._done, self._due, self._written = [], [], trio.Event(), trio.Event()
            if text or done:
                await self._link.send(text.encode(errors="replace"), done)
            written.set()
