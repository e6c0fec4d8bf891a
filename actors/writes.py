"""pi's edit and write tools tell us each file's old and new text, before it reaches the disk."""

import uuid
from dataclasses import asdict

import trio

from actors import messages as m
from actors.dialogs import hook
from actors.live import Live
from actors.view import Diff, Json

WHOLE_DIFF = 32_000  # characters; of a larger file, only the changed part is stored with the conversation


@hook
async def write(live: Live, change: Json) -> Json:
    """An editor may save the file in pi's place."""
    id, diff = uuid.uuid4().hex, Diff(change["path"], change["before"], change["after"])
    try:
        saved: str | bool | None = await live.conversation.ask(
            lambda reply: m.Saving(id, change["call"], diff, reply)
        )
    except trio.Cancelled:
        await live.withdraw(id)
        raise
    if isinstance(saved, str):
        diff = Diff(diff.path, diff.before, saved)
    return {"written": isinstance(saved, str), "diff": asdict(excerpt(diff))}


def excerpt(diff: Diff) -> Diff:
    """Without the lines that a large file's two texts share at either end, but for three of context."""
    if diff.before is None or len(diff.before) + len(diff.after) <= WHOLE_DIFF:
        return diff
    before, after = diff.before.split("\n"), diff.after.split("\n")
    shared = _shared(before, after)
    tail = _shared(before[shared:][::-1], after[shared:][::-1])
    start, cut = max(shared - 3, 0), max(tail - 3, 0)
    old, new = ("\n".join(lines[start : len(lines) - cut]) for lines in (before, after))
    return Diff(diff.path, old, new, start + 1)


def _shared(old: list[str], new: list[str]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
