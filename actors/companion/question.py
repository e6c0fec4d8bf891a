"""Puts one question to a project's tutor, and streams the answer into the chat that asked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from actors import messages as m
from actors.client import Client, Window
from actors.companion.client import TutorClient
from actors.errors import Refused
from actors.host import Host
from actors.transcript import now
from actors.view import Dialog, Notice, Outcome, Prompt, Text, User

HEADING = "**Companion**\n\n"


@asynccontextmanager
async def opened(host: Host) -> AsyncIterator[Window]:
    """Leaving cancels the tutor's turn, unless another window shows it."""
    window = await TutorClient(Client(host.sessions, m.Editor("companion"), host.launch)).create(host.launch)
    try:
        yield window
    finally:
        with trio.move_on_after(1, shield=True):
            await window.close()


def key(prompt_id: str) -> str:
    """Of the text that holds the answer."""
    return f"companion:{prompt_id}"


async def ask(host: Host, prompt: Prompt) -> None:
    try:
        async with opened(host) as window, trio.open_nursery() as dialogs:
            await window.send(prompt)
            outcome = await _stream(host, window, prompt.id, dialogs)
            dialogs.cancel_scope.cancel()
    except* Refused as group:
        raise group.exceptions[0] from None
    if outcome.reason != "done":
        raise Refused(outcome.error or f"The companion's answer was {outcome.reason.replace('_', ' ')}.")


async def _stream(host: Host, window: Window, id: str, dialogs: trio.Nursery) -> Outcome:
    ours: dict[str, bool] = {}  # by key: whether an item belongs to our turn
    blocks: dict[str, str] = {}
    asking: dict[str, trio.CancelScope] = {}
    our_turn, began, shown = False, now(), ""
    while True:
        view = await window.next()
        for item in view.items:
            if isinstance(item, User) and item.key not in ours:  # another window may steer our turn
                our_turn = item.key == id or (our_turn and id not in view.state.ended)
            if ours.setdefault(item.key, our_turn) and isinstance(item, Text) and not item.thinking:
                blocks[item.key] = item.text
            elif ours[item.key] and isinstance(item, Notice) and item.level == "warning":
                await host.say(item.text, "warning")
        if (answer := "\n\n".join(blocks.values())) != shown:
            await host.show(Text(key(id), began, HEADING + (shown := answer)))
        if outcome := view.state.ended.get(id):
            return outcome
        open_now = {dialog.id: dialog for dialog in view.state.dialogs if our_turn}
        for closed in asking.keys() - open_now.keys():
            asking.pop(closed).cancel()
        for new in open_now.keys() - asking.keys():
            asking[new] = trio.CancelScope()
            dialogs.start_soon(_pass_on, host, window, open_now[new], asking[new])


async def _pass_on(host: Host, window: Window, dialog: Dialog, scope: trio.CancelScope) -> None:
    with scope:
        await window.answer(dialog.id, await host.ask(dialog))
