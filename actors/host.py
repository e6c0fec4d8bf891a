"""What /ide and /companion need of the chat that runs them: a `Live` conversation, or a guest of the hub."""

from typing import Protocol

import trio

from actors.client import Sessions
from actors.launch import Launch
from actors.view import Dialog, Item, Level


class Host(Protocol):
    launch: Launch
    sessions: Sessions
    choices: dict[str, str]
    tasks: trio.Nursery

    async def say(self, text: str, level: Level = "info") -> None: ...
    async def show(self, item: Item) -> None: ...
    async def status(self, key: str, text: str | None) -> None: ...
    async def choose(self, key: str, value: str) -> None: ...
    async def ask(self, dialog: Dialog) -> str | bool | None: ...
