"""A guest as a `Host`. Each line to it is a JSON object whose `op` names what to do."""

import json
import uuid
from dataclasses import asdict, replace

import trio

from actors import wire
from actors.client import Client
from actors.mailbox import Mailbox, Reply
from actors.text import one_line, uncoloured
from actors.view import Dialog, Item, Level, Text
from bridges.link import Link


class Guest:
    def __init__(self, link: Link, client: Client, tasks: trio.Nursery) -> None:
        self.launch, self.sessions, self.tasks = client.launch, client.sessions, tasks
        self.choices: dict[str, str] = json.loads(link.hello.memo or "{}")
        self.questions: dict[str, Reply[str | bool | None]] = {}
        self._link = link
        self._outbox = Mailbox[tuple[bytes, list[int]] | None]()
        self._shown: dict[str, int] = {}  # how much of each text

    async def send(self, op: str, done: int = 0, **fields: object) -> None:
        """`done` is a line that the relay need not give to another hub."""
        await self._outbox.tell((wire.dumps({"op": op, **fields}), [done] if done else []))

    async def write(self) -> None:
        """Until `finish`. A task of its own, since no cancel may cut a frame in half."""
        while frame := await self._outbox.receive():
            await self._link.send(*frame, json.dumps(self.choices))

    async def finish(self) -> None:
        await self._outbox.tell(None)

    async def say(self, text: str, level: Level = "info") -> None:
        await self.send("say", text=uncoloured(text), level=level)

    async def show(self, item: Item) -> None:
        assert isinstance(item, Text)
        start, self._shown[item.key] = self._shown.get(item.key, 0), len(item.text)
        await self.send("text", key=item.key, start=start, text=uncoloured(item.text[start:]))

    async def status(self, key: str, text: str | None) -> None:
        await self.send("status", key=key, text=text and one_line(text))

    async def choose(self, key: str, value: str) -> None:
        self.choices = self.choices | {key: value}  # the relay gets them with the next line

    async def ask(self, dialog: Dialog) -> str | bool | None:
        dialog = replace(dialog, id=uuid.uuid4().hex)
        self.questions[dialog.id] = reply = Reply[str | bool | None]()
        try:
            await self.send("ask", **asdict(dialog))
            return await reply.wait()
        finally:
            del self.questions[dialog.id]
            if not reply.done:
                await self.send("withdraw", id=dialog.id)
