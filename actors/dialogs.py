"""pi's questions, each answered by a task of its own. However that task ends, pi gets one answer."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import trio

from actors import messages as m
from actors import wire
from actors.live import Live
from actors.view import Dialog, Diff, Json

KINDS = ("confirm", "select", "input", "editor")
WHOLE_DIFF = 32_000  # characters; of a larger file, only the changed part is stored with the conversation


@contextmanager
def _answer(live: Live, request: wire.UiRequest) -> Iterator[Json]:
    answer: Json = {}
    try:
        yield answer
    finally:
        live.pi.send("extension_ui_response", id=request.id, **answer or {"cancelled": True})


async def ask(live: Live, request: wire.UiRequest) -> None:
    kind: Any = request.method
    text = request.message or request.placeholder or request.prefill or ""
    dialog = Dialog(request.id, kind, request.title or "", text, request.options)
    with _answer(live, request) as answer, trio.move_on_after(max(request.timeout or math.inf, 0) / 1000):
        match await live.ask(dialog):
            case bool(yes) if kind == "confirm":
                answer["confirmed"] = yes
            case str(value) if kind != "confirm" and (kind != "select" or value in request.options):
                answer["value"] = value


def hook(request: wire.UiRequest) -> Json | None:
    """What our own extension asks, if this request is its."""
    if (request.method, request.title) != ("input", "piact"):
        return None
    try:
        return dict(wire.loads((request.placeholder or "").encode()))
    except (ValueError, TypeError):
        return None


async def save(live: Live, request: wire.UiRequest, change: Json) -> None:
    """pi is about to write a file, which an editor may save in its place."""
    diff = Diff(change["path"], change["before"], change["after"])
    with _answer(live, request) as answer:
        try:
            saved: str | bool | None = await live.conversation.ask(
                lambda reply: m.Saving(request.id, change["call"], diff, reply)
            )
        except trio.Cancelled:
            await live.withdraw(request.id)
            raise
        if isinstance(saved, str):
            diff = Diff(diff.path, diff.before, saved)
        answer["value"] = json.dumps({"written": isinstance(saved, str), "diff": asdict(excerpt(diff))})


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
