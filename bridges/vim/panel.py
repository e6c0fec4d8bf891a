"""Keeps one chat of the plugin's in step with one conversation. Says only what has changed."""

import math
import os
from dataclasses import replace
from typing import Any

import trio

from actors.client import Window
from actors.view import Draft, Level, State, User, View
from bridges import labels
from bridges.text import brief
from bridges.vim import render
from bridges.vim.context import as_typed
from bridges.vim.display import Display
from bridges.vim.options import Options
from bridges.vim.protocol import Plugin
from bridges.vim.questions import Questions
from bridges.vim.status import FRAME_SECONDS, STOPPED, Status

HISTORY = 200
OVERDUE = "pi run exceeded {:g}s - may be stuck; :PiClose to force-stop, or CTRL-C to end just the turn"
KEYS = "Enter sends · CTRL-J adds a line · :help piact"


class Panel:
    def __init__(self, chat: int, plugin: Plugin, window: Window, options: Options, title: str) -> None:
        env, folder = window.launch.env, window.stored.cwd
        label = brief(env.get("PIACT_LABEL", ""))
        where = os.path.normpath(os.path.join("~", labels.short_path(folder, env.get("HOME", "~"))))
        header = [f"{title} ({label})" if label else title, f"  in {brief(where, 1000)}", f"  {KEYS}"]
        self.display = Display(header, folder, options)
        self.status = Status(title.partition(":")[0], label)
        self.state = State()
        self.hidden = False
        self.ranges: dict[str, str] = {}  # by prompt's id: a mention of its range, in case it comes back
        self._next_frame = trio.CancelScope()
        self._chat, self._plugin, self._window = chat, plugin, window
        self._questions = Questions()
        self._told: dict[str, Any] = {}
        self._tell("session", window.stored.id)

    def note(self, text: str, level: Level = "info", topic: str = "") -> None:
        self.display.note(labels.MARKS[level], text, topic)

    def call(self, name: str, *arguments: Any) -> None:
        self._plugin.call(self._chat, name, *arguments)

    async def take(self, view: View) -> None:
        items = self.display.load(view.items) if view.whole else view.items
        for count, item in enumerate(items, 1):
            self.display.show(item)
            if count % 200 == 0:
                await trio.lowlevel.checkpoint()  # a long history holds up no other chat
        if view.whole:
            typed = (as_typed(item.text)[0] for item in view.items if isinstance(item, User))
            self._tell("history", [text.replace("\0", "") for text in typed if text][-HISTORY:])
        for draft in (item for item in view.items if isinstance(item, Draft)):
            self.offer(draft)
            if draft.unsent and not self.state.editors:  # the first view, so the user may have forgotten
                self.note("The text at the prompt was never sent.")
        now, before = ([name for name in s.editors if name != "companion"] for s in (view.state, self.state))
        if len(now) > max(len(before), 1):
            self.note(f"This conversation is shared by {len(now)} windows ({', '.join(sorted(set(now)))}).")
        # A quick turn can begin and end between two views.
        if view.state.busy or (not view.whole and view.state.ended != self.state.ended):
            self.status.begin(trio.current_time())
            self._tell("busy", True)
        if not view.state.busy:
            self.status.end(view.state)
        self.state = view.state
        self._questions.take(view)

    def offer(self, draft: Draft) -> None:
        """Put it at the prompt, unless it has been there."""
        parts = draft.text.replace("\0", ""), self.ranges.get(draft.unsent or "")
        self.call("draft", " ".join(filter(None, parts)), draft.key)

    async def answer(self, id: str, given: int | str | None) -> None:
        """A number is a choice's index."""
        dialog = self._questions.close(id, chose=isinstance(given, int))
        choices = dict(enumerate(labels.choices(dialog))) if dialog else {}
        label, value = choices.get(given, (None, None)) if isinstance(given, int) else (given, given)
        if dialog and await self._window.answer(id, value):
            return self.note(render.answered(dialog, label))
        self.note("That question had closed already, so pi did not get your answer.", "warning")
        if isinstance(given, str):
            self.call("draft", given, id)

    def fail(self, reason: str) -> None:
        self.note(reason, "error", topic="failure")
        self.status.rest = STOPPED

    def stop(self) -> None:
        """No more views will come."""
        self.state, self._questions = State(info=self.state.info), Questions()
        self.status.end(self.state)
        self.status.rest = STOPPED
        self.paint()

    async def animate(self) -> None:
        """Turns the spinner while nothing else paints."""
        while True:
            with self._next_frame:
                await trio.sleep_forever()
            self._next_frame = trio.CancelScope()
            self.paint()
            await self._plugin.flush()

    def paint(self) -> int:
        """Returns how many lines it sent."""
        now, drawn = trio.current_time(), 0
        self._next_frame.deadline = now + FRAME_SECONDS if self.state.busy else math.inf
        if self.status.becomes_overdue(self.state, now, limit := self.display.options.run_timeout):
            self.display.note("⏱", OVERDUE.format(limit))
        state = replace(self.state, dialogs=tuple(self._questions.open))
        self.display.end_with(state)
        self._tell("languages", dict(self.display.languages))
        for name, page in (("chat", self.display.chat), ("thinking", self.display.thinking)):
            for patch in page.take_patches():
                self.call("patch", name, *patch)
                drawn += len(patch.lines)
        info = self.state.info
        commands = [(one.name, brief(one.description, 60), one.source == "builtin") for one in info.commands]
        self._tell("words", commands, [model.id for model in info.models], info.thinking_levels)
        text = self.status.text(state, now, self.hidden)
        self._tell("status", text, brief(info.model), labels.usage(info))
        self._tell("question", self._questions.for_plugin())
        self._tell("busy", self.state.busy)
        return drawn

    def _tell(self, name: str, *arguments: Any) -> None:
        if self._told.get(name) != arguments:
            self._told[name] = arguments
            self.call(name, *arguments)
