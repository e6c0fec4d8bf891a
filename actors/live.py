"""A conversation's live pi, as its runs, dialogs and slash commands use it."""

import os
import uuid
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from functools import cached_property

import trio

from actors import messages as m
from actors import wire
from actors.checkpoints.recorder import Recorder
from actors.client import Sessions
from actors.config import Config
from actors.errors import Refused
from actors.launch import Launch
from actors.mailbox import Mailbox
from actors.pi import Pi
from actors.store import Stored
from actors.view import Dialog, Info, Item, Level


@dataclass
class Live:
    pi: Pi
    stored: Stored
    launch: Launch
    config: Config
    conversation: Mailbox[m.Message]
    sessions: Sessions
    choices: dict[str, str]
    tasks: trio.Nursery  # ends with this pi
    recorder: Recorder
    info: Info = field(default_factory=Info)
    package_dir: str = ""

    @cached_property
    def _real_folder(self) -> str:
        return os.path.realpath(self.stored.cwd)

    def short(self, path: str) -> str:
        """A real path, as the user is shown it."""
        return wire.scrub(path.removeprefix(f"{self._real_folder}/"))

    async def say(self, text: str, level: Level = "info", key: str = "") -> None:
        await self.conversation.tell(m.Say(text, level, key))

    async def show(self, item: Item) -> None:
        await self.conversation.tell(m.Show(item))

    async def warn_if_refused(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Refused as error:
            await self.say(str(error), "warning")

    async def status(self, key: str, text: str | None) -> None:
        """Show a status as an extension would, or clear it."""
        request = {"id": "", "method": "setStatus", "statusKey": key, "statusText": text}
        await self.conversation.tell(m.Records([wire.UiRequest.model_validate(request)]))

    async def choose(self, key: str, value: str) -> None:
        """Returns once the choice is on disk, where it outlives pi and the hub."""
        choices = self.choices | {key: value}
        await self.conversation.ask(lambda reply: m.Chose(choices, reply))
        self.choices = choices

    async def set_model(self, model: str, thinking: str = "") -> None:
        provider, _, id = model.partition("/")
        await self.pi.call("set_model", provider=provider, modelId=id)
        if thinking:
            await self.pi.call("set_thinking_level", level=thinking)

    async def ask(self, dialog: Dialog) -> str | bool | None:
        """Put a question to the user. Cancelling this closes it in every editor."""
        dialog = replace(dialog, id=dialog.id or uuid.uuid4().hex)
        try:
            return await self.conversation.ask(lambda reply: m.Question(dialog, reply))
        finally:
            await self.withdraw(dialog.id)

    async def withdraw(self, id: str) -> None:
        with trio.move_on_after(1, shield=True):
            await self.conversation.tell(m.Withdrawn(id))
