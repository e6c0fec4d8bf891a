"""pi's questions, each answered by a task of its own. However that task ends, pi gets one answer."""

import json
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import trio

from actors import wire
from actors.errors import Refused
from actors.live import Live
from actors.view import Dialog, Json

KINDS = ("confirm", "select", "input", "editor")
Hook = Callable[[Live, Json], Awaitable[Json]]
_HOOKS: dict[str, Hook] = {}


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
    seconds = max(request.timeout, 0) / 1000 if request.timeout else math.inf
    with _answer(live, request) as answer, trio.move_on_after(seconds):
        match await live.ask(dialog):
            case bool(yes) if kind == "confirm":
                answer["confirmed"] = yes
            case str(value) if kind != "confirm" and (kind != "select" or value in request.options):
                answer["value"] = value


def hook(answer: Hook) -> Hook:
    """Answers our own extension's `{"op": NAME, "call": TOOL_CALL_ID, ...}`, NAME being the function's."""
    _HOOKS[answer.__name__] = answer
    return answer


def hook_in(request: wire.UiRequest) -> Json | None:
    """What our own extension asks, if this request is its."""
    with suppress(ValueError, TypeError, KeyError):
        if (request.method, request.title) == ("input", "piact"):
            asked: Json = wire.loads((request.placeholder or "").encode())
            return asked if asked["op"] in _HOOKS else None
    return None


async def call_hook(live: Live, request: wire.UiRequest, asked: Json) -> None:
    with _answer(live, request) as answer:
        try:
            answer["value"] = json.dumps(await _HOOKS[asked["op"]](live, asked))
        except Refused as error:
            answer["value"] = json.dumps({"error": str(error)})
