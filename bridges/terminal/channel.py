"""Serves one terminal, in the hub."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import trio
from pydantic import BaseModel

from actors import slash
from actors.client import Client, Window
from actors.errors import NotFound, Refused
from actors.view import Attachment, Prompt
from bridges.link import Line, Link
from bridges.terminal import choose
from bridges.terminal.blocks import Presenter
from bridges.terminal.protocol import Event
from bridges.text import brief, plain

MOST_LISTED = 50


class Request(BaseModel):
    do: Literal["list", "open", "wake", "send", "cancel", "answer"]
    target: list[str] = []  # see `choose`
    turns: int = 1
    id: str = ""  # of a prompt or a dialog
    text: str = ""
    piped: str = ""
    steer: bool = True
    value: bool | str | None = None


async def serve(link: Link, client: Client) -> None:
    async with trio.open_nursery() as nursery:
        channel = Channel(link, client, nursery)
        async for line in link:
            await channel.take(line)
        await channel.tell(Event(stopped=True))
        nursery.cancel_scope.cancel()


class Channel:
    _window: Window

    def __init__(self, link: Link, client: Client, nursery: trio.Nursery) -> None:
        self._link, self._client, self._nursery = link, client, nursery
        self._owed: dict[str, int] = {}  # the line of each prompt whose end the terminal has yet to hear
        self._alone = False

    async def tell(self, event: Event, done: Iterable[int] = ()) -> None:
        await self._link.send(json.dumps(event).encode() + b"\n", done)

    async def take(self, line: Line) -> None:
        """A line that is not called done comes again after a crash, which is all that a next hub needs."""
        if line.data is None:
            refusal = Event(refused="That was too large to send. Put it in a file, and name the file.")
            return await self.tell(refusal, [line.number])
        request, reply = Request.model_validate(json.loads(line.data)), Event()
        try:
            match request.do:
                case "open":
                    return await self._nursery.start(self._follow, request)  # type: ignore[no-any-return]
                case "send":
                    self._owed[request.id] = line.number
                    return await self._window.send(await self._prompt(request))
                case "list":
                    reply["conversations"] = await self._list()
                case "wake":
                    self._nursery.start_soon(self._wake)
                case "cancel":
                    await self._window.cancel()
                case "answer":
                    if not await self._window.answer(request.id, request.value):
                        raise Refused("That question had closed already, so the answer was not used.")
        except Refused as error:
            self._owed.pop(request.id, None)
            reply = Event(refused=plain(str(error)), unsent=request.text)
            if request.do == "open":
                await self.tell(Event(fatal=reply["refused"]))
                async for _ in self._link:  # until it quits: a hang-up would bring these lines back
                    pass
                return
        await self.tell(reply, [line.number])

    async def _prompt(self, request: Request) -> Prompt:
        """Piped input goes below the text, unless a template would drop it, or take it for arguments."""
        prompt = Prompt(request.id, request.text, steer=request.steer)
        if not request.piped:
            return prompt
        name = slash.parse(request.text)[0]
        commands = (await self._window.wake()).commands if name else ()
        if any((command.name, command.source) == (name, "prompt") for command in commands):
            return replace(prompt, attachments=(Attachment(request.piped, "piped input"),))
        return replace(prompt, text=f"{request.text}\n\n{request.piped}")

    async def _list(self) -> list[tuple[str, str]]:
        await self._client.warm(self._client.launch)
        return [
            (found.id, f"{time.strftime('%b %d %H:%M', time.localtime(found.updated))}  {brief(found.title)}")
            for found in await self._client.list(self._client.launch, 0, MOST_LISTED)
        ]

    async def _follow(self, request: Request, task_status: trio.TaskStatus[None]) -> None:
        self._client.editor = replace(self._client.editor, name="terminal")
        self._window = await choose.window(self._client, request.target)
        task_status.started()
        try:
            while True:
                with suppress(NotFound):
                    await self._show(Presenter(self._window.stored, request.turns))
                self._window = await choose.window(self._client, request.target)
        except Refused as error:
            await self.tell(Event(fatal=plain(str(error))))

    async def _show(self, presenter: Presenter) -> None:
        view = await self._window.next()
        if not self._link.hello.resumed:
            self._nursery.start_soon(self._wake)
        while True:
            self._alone = not view.state.editors[1:]
            event, ended = presenter.event(view), view.state.ended
            over = {id: (str(ended[id].reason), plain(ended[id].error)) for id in self._owed if id in ended}
            await self.tell(event | Event(ended=over), [self._owed.pop(id) for id in over])
            view = await self._window.next()

    async def _wake(self) -> None:
        """So that pi is ready for the next prompt, and its commands can be completed."""
        if self._alone:  # another editor's pi should start with that editor's environment and MCP servers
            with suppress(Refused):  # the prompt says why
                await self._window.wake()
