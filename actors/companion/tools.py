"""The tutor's own tools. These run beside the tutor's pi."""

import json
import unicodedata
from dataclasses import replace

import trio

from actors import catalog, reading, wire
from actors.companion import glance
from actors.companion.project import Project
from actors.dialogs import hook
from actors.errors import Refused
from actors.host import Host
from actors.live import Live
from actors.store import Stored
from actors.text import one_line
from actors.view import Dialog, Json

MAX_DIRECTIVE = 1000


@hook
async def host_snapshot(live: Live, _: Json) -> Json:
    return {"text": json.dumps(await snapshot(live), indent=2, ensure_ascii=False)}


@hook
async def last_turn_diff(live: Live, _: Json) -> Json:
    stored, entries, _open = await _working_chat(live)
    return {"text": await trio.to_thread.run_sync(glance.last_diff, stored, entries)}


@hook
async def dispatch_directive(live: Live, asked: Json) -> Json:
    text = directive(str(asked.get("directive") or ""))
    if not (caller := live.sessions.callers.latest(Project.of(live.launch).root)):
        raise Refused("No working chat is open on this project. Give the user the sentence to carry over.")
    entries = await trio.to_thread.run_sync(reading.branch, caller.stored)
    latest = one_line(glance.snapshot(caller.stored, entries, "", True).get("latestUser", "none yet"), 50)
    title = f"Send this to the working chat in {one_line(caller.stored.cwd)} (last prompt: {latest})?"
    if await live.ask(Dialog("", "confirm", title, text)) is not True:
        raise Refused("The user did not confirm, so nothing was sent.")
    if not caller.is_reachable():
        raise Refused("The working chat has closed, so nothing was sent.")
    await caller.direct(text)
    return {"text": "The working chat has the directive."}


def directive(text: str) -> str:
    """One line that hides nothing from the user who confirms it, and that no chat takes for a command."""
    if any(unicodedata.category(letter) in ("Cc", "Cf") and letter not in "\t\r\n" for letter in text):
        raise Refused("A directive cannot hold control characters.")
    line = " ".join(text.split())
    if not 0 < len(line) <= MAX_DIRECTIVE:
        raise Refused(f"A directive has 1 to {MAX_DIRECTIVE:,} characters, not {len(line):,}.")
    if line.startswith(("/", "!")):
        raise Refused("A directive is a sentence, so it cannot start with / or !.")
    return line


async def snapshot(host: Host) -> Json:
    stored, entries, is_open = await _working_chat(host)
    return await trio.to_thread.run_sync(
        glance.snapshot, stored, entries, Project.of(host.launch).key, is_open
    )


async def _working_chat(host: Host) -> tuple[Stored, list[wire.Entry], bool]:
    """The open one that was used last, or else the project's newest stored conversation."""
    root = Project.of(host.launch).root
    caller = host.sessions.callers.latest(root)
    if caller and caller.is_open():
        stored = caller.stored
    elif newest := await trio.to_thread.run_sync(catalog.page, replace(host.launch, cwd=root), 0, 1):
        stored = Stored(newest[0].id, newest[0].path, newest[0].cwd)
    else:
        raise Refused(f"There is no working chat in {root} yet.")
    return stored, await trio.to_thread.run_sync(reading.branch, stored), bool(caller and caller.is_open())
