"""Reads commands from stdin and answers them, until its end or SIGTERM."""

import asyncio
import json
import signal
import threading

from fake_pi.agent import Agent
from fake_pi.commands import Commands
from fake_pi.script import Json
from fake_pi.session import Refusal, Session
from fake_pi.wire import Wire


async def serve(session: Session, *, extended: bool) -> int:
    """Returns the exit status."""
    loop, wire = asyncio.get_running_loop(), Wire()
    commands = Commands(wire, Agent(wire, session, extended=extended))
    inbox: asyncio.Queue[bytes | int] = asyncio.Queue()

    def read() -> None:
        with open(0, "rb", closefd=False) as stdin:
            for line in stdin:
                loop.call_soon_threadsafe(inbox.put_nowait, line)
        loop.call_soon_threadsafe(inbox.put_nowait, 0)

    threading.Thread(target=read, daemon=True).start()
    loop.add_signal_handler(signal.SIGTERM, inbox.put_nowait, 128 + signal.SIGTERM)
    async with asyncio.TaskGroup() as handlers:  # commands overlap: an abort waits for its turn to end
        while isinstance(item := await inbox.get(), bytes):
            handlers.create_task(handle(item, commands, wire))
        await asyncio.sleep(0)  # answer what came just before the end
        wire.close()
        await commands.abort({})
    return item


async def handle(line: bytes, commands: Commands, wire: Wire) -> None:
    try:
        request: Json = json.loads(line)
        name = str(request["type"])
    except (KeyError, TypeError, ValueError) as error:
        return wire.emit(
            "response", command="parse", success=False, error=f"Failed to parse command: {error}"
        )
    if name == "extension_ui_response":
        return wire.answer(request)
    response = {"command": name, **({"id": request["id"]} if "id" in request else {})}
    try:
        if name.startswith("_") or not hasattr(commands, name):
            raise Refusal(f"Unknown command: {name}")
        data = await getattr(commands, name)(request)
    except (Refusal, KeyError, OSError) as error:
        return wire.emit("response", **response, success=False, error=str(error))
    wire.emit("response", **response, success=True, **({} if data is None else {"data": data}))
