"""Our extension holds each tool call and each write until these have had their say."""

import os
import uuid
from dataclasses import asdict, replace

import trio

from actors import messages as m
from actors.checkpoints.files import File, unified
from actors.checkpoints.recorder import OVERTAKEN
from actors.companion.project import is_tutor
from actors.dialogs import hook
from actors.errors import Refused
from actors.live import Live
from actors.slash import approval
from actors.text import common_ends
from actors.view import Diff, Json

WHOLE_DIFF = 32_000  # characters; of a larger file, only the changed part is stored with the conversation
CONTEXT = 3  # lines
LONGEST_NOTE = 4000


@hook
async def call(live: Live, asked: Json) -> Json:
    """`kind` is `read` or `write` for pi's own such tools. Any other may do anything, as the shell may."""
    kind = "read" if is_tutor(live.stored) else asked["kind"]  # its guard lets through only tools that read
    await approval.admit_call(live, asked["call"], asked["name"], asked["args"] or {}, kind)
    if kind == "other":
        await live.warn_if_refused(live.recorder.before_shell(asked["call"]))  # it may be what frees the disk
    return {"turn": live.recorder.turn}


@hook
async def write(live: Live, asked: Json) -> Json:
    """An editor may save the file in pi's place."""
    id, diff = uuid.uuid4().hex, Diff(asked["path"], asked["before"], asked["after"])
    await approval.admit_write(live, asked["call"], diff)
    await live.recorder.before_write(os.path.realpath(diff.path), diff.before, diff.after)
    try:
        saved: str | bool | None = await live.conversation.ask(
            lambda reply: m.Saving(id, asked["call"], diff, reply)
        )
    except trio.Cancelled:
        await live.withdraw(id)
        raise
    if saved is False:
        await live.recorder.after_write(os.path.realpath(diff.path), None, dropped=True)
        raise Refused(OVERTAKEN)
    if not isinstance(saved, str):
        return {"diff": asdict(excerpt(diff))}
    note = _reformatted(diff.after, saved)
    return {"diff": asdict(excerpt(replace(diff, after=saved))), "written": True, "note": note}


def _reformatted(wanted: str, saved: str) -> str:
    """The model's next edit must match the file as it is now."""
    if wanted.replace("\r\n", "\n") == saved.replace("\r\n", "\n"):
        return ""
    patch = unified("file", File(wanted.encode(), 0), File(saved.encode(), 0)).split("\n", 2)[2]
    how = f":\n{patch}" if len(patch) <= LONGEST_NOTE else ". Read it again before you edit it."
    return f"The editor reformatted the file as it saved it{how}"


@hook
async def wrote(live: Live, asked: Json) -> Json:
    made = asked.get("made") and os.path.realpath(asked["made"])
    await live.warn_if_refused(live.recorder.after_write(os.path.realpath(asked["path"]), made))
    return {}


def excerpt(diff: Diff) -> Diff:
    """Without the lines that a large file's two texts share at either end, but for some context."""
    if diff.before is None or len(diff.before) + len(diff.after) <= WHOLE_DIFF:
        return diff
    before, after = diff.before.split("\n"), diff.after.split("\n")
    start, cut = (max(shared - CONTEXT, 0) for shared in common_ends(before, after))
    old, new = ("\n".join(lines[start : len(lines) - cut]) for lines in (before, after))
    return Diff(diff.path, old, new, start + 1)
