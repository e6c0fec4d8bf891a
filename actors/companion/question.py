"""Puts one question to a project's tutor, and streams the answer into the chat that asked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from actors import messages as m
from actors.client import Client, Window
from actors.companion.client import TutorClient
from actors.errors import Refused, leaf
from actors.host import Host
from actors.transcript import now
from actors.view import Dialog, Notice, Outcome, Prompt, Text, User, View

HEADING = "**Companion**\n\n"


@asynccontextmanager
async def opened(host: Host) -> AsyncIterator[Window]:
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
            outcome = await Turn(host, window, prompt.id, dialogs).follow()
            dialogs.cancel_scope.cancel()
    except* Refused as group:
        outcome = Outcome("failed", str(leaf(group)))
    if outcome.reason != "done":
        raise Refused(outcome.error or f"The companion's answer was {outcome.reason.replace('_', ' ')}.")


class Turn:
    """One turn of the tutor's, among those of its other windows."""

    def __init__(self, host: Host, window: Window, id: str, dialogs: trio.Nursery) -> None:
        self._host, self._window, self._id, self._dialogs = host, window, id, dialogs
        self._running = False
        self._ours: dict[str, bool] = {}  # by an item's key
        self._blocks: dict[str, str] = {}
        self._asking: dict[str, trio.CancelScope] = {}

    async def follow(self) -> Outcome:
        try:
            while True:
                view = await self._window.next()
                await self._show(view)
                if outcome := view.state.ended.get(self._id):
                    return outcome
                self._pass_on({dialog.id: dialog for dialog in view.state.dialogs if self._running})
        except trio.Cancelled:
            if self._running:
                with trio.move_on_after(1, shield=True):
                    await self._window.cancel()
            raise

    async def _show(self, view: View) -> None:
        before = dict(self._blocks)
        for item in view.items:
            if isinstance(item, User) and item.key not in self._ours:  # another window may steer our turn
                self._running = item.key == self._id or (self._running and self._id not in view.state.ended)
            if not self._ours.setdefault(item.key, self._running):
                continue
            if isinstance(item, Text) and not item.thinking:
                self._blocks[item.key] = item.text
            elif isinstance(item, Notice) and item.level == "warning":
                await self._host.say(item.text, "warning")
        if self._blocks != before:
            await self._host.show(Text(key(self._id), now(), HEADING + "\n\n".join(self._blocks.values())))

    def _pass_on(self, dialogs: dict[str, Dialog]) -> None:
        """The tutor's questions, each for as long as no other window has answered it."""

        async def ask(dialog: Dialog, scope: trio.CancelScope) -> None:
            with scope:
                await self._window.answer(dialog.id, await self._host.ask(dialog))

        for id in self._asking.keys() - dialogs.keys():
            self._asking.pop(id).cancel()
        for id in dialogs.keys() - self._asking.keys():
            self._asking[id] = trio.CancelScope()
            self._dialogs.start_soon(ask, dialogs[id], self._asking[id])
