"""Serves one guest. Each request ends in one `done`."""

from pathlib import Path
from typing import Literal

import trio
from loguru import logger
from pydantic import BaseModel

from actors import places, wire
from actors.client import Client
from actors.companion import commands, question
from actors.companion.callers import Caller
from actors.errors import Refused
from actors.ide import connection
from actors.store import Stored
from actors.text import uncoloured
from actors.view import Json
from bridges.guest import VERSION
from bridges.guest.guest import Guest
from bridges.link import Line, Link


class Request(BaseModel):
    do: Literal["ide", "context", "companion", "prompt", "start", "answer", "cancel"]
    id: str = ""
    text: str = ""
    value: str | bool | None = None
    # Of a plain pi.
    session: str = ""
    file: str = ""
    held: str = ""  # the digest of the newest block of editor context that its model can see


async def serve(link: Link, client: Client) -> None:
    async with trio.open_nursery() as writing, trio.open_nursery() as tasks:
        guest = Guest(link, client, tasks)
        writing.start_soon(guest.write)
        try:
            await Requests(link, guest).run()
        finally:
            link.end()
        await guest.finish()
        tasks.cancel_scope.cancel()
        writing.cancel_scope.deadline = trio.current_time() + 1


class Requests:
    def __init__(self, link: Link, guest: Guest) -> None:
        self._link, self._guest = link, guest
        self._questions = set[trio.CancelScope]()  # Esc cancels these

    async def run(self) -> None:
        connection.follow(self._guest)  # an earlier hub may have connected it
        async with trio.open_nursery() as requests:
            async for line in self._link:
                await requests.start(self._take, line)
            requests.cancel_scope.cancel()

    async def _take(self, line: Line, task_status: trio.TaskStatus[None]) -> None:
        task_status.started()
        id, name, result = "", self._link.name(line), {"error": "Cancelled."}
        scope = trio.CancelScope()
        try:
            with scope:
                fields = wire.loads(line.data or b"")
                id = fields["id"]
                if fields.get("version") != VERSION:
                    raise Refused("This extension is from another piact. Run `piact setup pi`, then /reload.")
                if (request := Request.model_validate(fields)).do == "companion":
                    self._questions.add(scope)
                result = await self._handle(request, name)
            if scope.cancelled_caught:
                result = {"text": "The companion's answer was stopped."}
        except Refused as error:
            result = {"error": uncoloured(str(error))}
        except Exception as error:  # the relay would send the same line again, and again
            logger.exception("a guest's request failed")
            result = {"error": f"piact failed ({type(error).__name__}). See {places.log_file()}."}
        finally:
            self._questions.discard(scope)
            with trio.move_on_after(1, shield=True):
                await self._guest.send("done", line.number, id=id, answer=question.key(name), **result)

    async def _handle(self, request: Request, name: str) -> Json:
        guest, words = self._guest, ""
        if request.session and request.do in ("companion", "prompt", "start"):
            self._offer(request)
        match request.do:
            case "ide":
                words = await connection.ide(guest, request.text.strip())
            case "context":
                words = connection.preview(guest, request.held)
            case "prompt" if new := await connection.for_prompt(guest, request.held):
                return {"block": new.block, "digest": new.digest, "quote": new.quote}
            case "companion":
                words = await commands.companion(guest, name, request.text, request.session)
            case "start":
                await commands.auto_open(guest, request.session)
            case "answer" if reply := guest.questions.get(request.text):
                reply(request.value)
            case "cancel":
                for scope in self._questions:
                    scope.cancel()
        return {"text": uncoloured(words)}

    def _offer(self, request: Request) -> None:
        """Become the chat that the project's tutor looks at, and sends directives to."""
        guest, link = self._guest, self._link

        async def direct(text: str) -> None:
            await guest.send("direct", text=text)

        stored = Stored(request.session, Path(request.file or "/dev/null"), guest.launch.cwd)
        guest.sessions.callers.note(Caller(stored, guest.launch.cwd, lambda: not link.ended, direct))
