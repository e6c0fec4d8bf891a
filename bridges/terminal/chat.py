"""The chat: finished text in the terminal's own scrollback, and below it what is live and the input box."""

import asyncio
import os
from collections.abc import Iterator

from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.key_binding import KeyBindings

from actors.errors import Refused
from bridges.terminal import answers
from bridges.terminal.hub import Hub
from bridges.terminal.paint import Painter
from bridges.terminal.protocol import Event, Question, Status
from bridges.terminal.scroll import Scroll, own_words

_IDLE_KEYS = "/ for commands · Ctrl-D quits"
_BUSY_KEYS = "Enter steers · Alt-Enter queues · Ctrl-C stops"


class Commands(Completer):
    def __init__(self) -> None:
        self.known: list[tuple[str, str]] = []

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        if typed := document.text_before_cursor:
            for name, description in self.known:
                if f"/{name}".startswith(typed):
                    yield Completion(f"/{name}", -len(typed), display_meta=description)


class Chat:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._scroll, self._painter, self._commands = hub, Scroll(), Painter(), Commands()
        self._status = Status(busy=False, line="", rows=[], question=None)
        self._asking: Question | None = None  # what the input box answers
        self._asked: set[str] = set()  # the questions that it has been given to
        self._seen: set[str] = set()  # the drafts, prompts and questions that have been shown
        self._unheard: dict[str, str] = {}  # sent, and not known to be anywhere but here
        self._above = ANSI("")
        # The cursor's row would be reported after the transcript has moved it, and the box be made too tall.
        os.environ["PROMPT_TOOLKIT_NO_CPR"] = "1"
        self._session = PromptSession[None](
            lambda: self._above,
            multiline=True,
            prompt_continuation="  ",
            completer=self._commands,
            complete_while_typing=Condition(lambda: self._input.text.startswith("/")),
            key_bindings=self._keys(),
            enable_suspend=True,
            erase_when_done=True,
        )
        self._app, self._input = self._session.app, self._session.default_buffer
        self._app.min_redraw_interval = 0.05
        self._app.ttimeoutlen, self._app.timeoutlen = 0.1, 0.4  # how long Esc waits to become an Alt key
        self._app.before_render += lambda _: self._draw()
        self._input.on_text_insert += lambda _: self._typing()

    def run(self, first: list[Event]) -> None:
        def start() -> None:
            for event in first:
                self._take(event)
            asyncio.get_running_loop().add_reader(self._hub.events, self._read)

        try:
            self._session.prompt(pre_run=start)
        except Refused as error:
            unsent = [text for text in (*self._unheard.values(), self._input.text) if text]
            raise Refused("\nNot run: ".join([str(error), *map(repr, unsent)])) from None
        except EOFError:
            print(self._painter.blocks(self._scroll.due(busy=False)), end="")

    # From the hub.

    def _read(self) -> None:
        try:
            for event in self._hub.read():
                self._take(event)
        except Refused as error:
            asyncio.get_running_loop().remove_reader(self._hub.events)
            self._app.exit(exception=error)
        self._app.invalidate()

    def _take(self, event: Event) -> None:
        self._scroll.take(event)
        self._status = event.get("status", self._status)
        self._commands.known = event.get("commands", self._commands.known)
        if "stopped" in event:
            self._status = Status(busy=False, line="the hub was stopped", rows=[], question=None)
        if "refused" in event:
            self._scroll.say(own_words(event["refused"], "red"))
        if "history" in event and not self._input.history.get_strings():
            for text in event["history"]:
                self._input.history.append_string(text)
            self._input.reset(self._input.document)
        self._follow_question()
        self._give_back(event.get("unsent", ""))
        for block in event.get("blocks", ()):
            self._unheard.pop(block["key"], None)
            if block["kind"] == "draft" and self._first_sight(block["key"]):
                self._give_back(block["text"])
        for id in event.get("ended", ()):
            self._unheard.pop(id, None)

    def _first_sight(self, key: str) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _give_back(self, text: str) -> None:
        if text:
            if self._asking:  # it is no answer, so the question waits for a clear line again
                self._asked.remove(self._asking["id"])
                self._asking = None
            self._input.document = Document("\n".join(filter(None, (self._input.text, text))))

    def _follow_question(self) -> None:
        """A line that was begun before a question came is never its answer."""
        question = self._status["question"]
        if self._asking and self._asking != question:
            self._scroll.say(own_words("The question was answered elsewhere, or withdrawn.", "dim"))
            if self._asking["choices"]:
                self._input.reset()
            self._asking = None
        if question and question["id"] not in self._asked and not self._input.text:
            self._asked.add(question["id"])
            self._asking = question
            self._input.reset(Document(question["first_text"]))

    # The screen.

    def _draw(self) -> None:
        self._follow_question()
        status, question, height = self._status, self._status["question"], self._app.output.get_size().rows
        final = self._painter.blocks(self._scroll.due(status["busy"]))
        if question and self._first_sight(question["id"]):
            final += self._painter.rows(question["rows"]) + "\n"
            self._app.output.bell()
        if final:
            self._app.renderer.erase()
            self._app.output.write_raw(final)
        live = self._scroll.live()
        for block in live:  # only its end shows, and its first line says how to lay that out
            first, *rest = block["text"].split("\n")
            block["text"] = "\n".join([first[-200 * height :], *rest[-height:]])
        keys, mark, rows = _BUSY_KEYS if status["busy"] else _IDLE_KEYS, "❯ ", [*status["rows"]]
        if self._asking:
            keys, mark = "Enter answers · Esc dismisses", "answer: "
            if live or self._asking["rows"][1:]:  # or else the title is just above
                rows.append(("magenta", self._asking["title"]))
            rows += [("magenta", line) for line in answers.numbered(self._asking)]
        elif question:
            keys = "send or clear this line to answer"
        rows.append(("dim", " · ".join(filter(None, (status["line"], keys)))))
        lines = (self._painter.blocks(live) + self._painter.rows(rows)).splitlines()
        room = max(height - 3 - self._input.document.line_count, 1)
        self._above = ANSI("\n".join([*lines[-room:], mark]))

    # Keys.

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        keys.add("enter", filter=~is_searching)(lambda _: self._enter(steer=True))
        keys.add("escape", "enter", filter=~is_searching)(lambda _: self._enter(steer=False))
        keys.add("escape", filter=Condition(lambda: bool(self._asking)))(lambda _: self._answer(None))
        keys.add("c-j")(lambda _: self._input.insert_text("\n"))
        keys.add("c-c", filter=~is_searching)(lambda _: self._interrupt())
        keys.add("<sigint>")(lambda _: self._interrupt())
        return keys

    def _typing(self) -> None:
        """A parked pi starts while the prompt is still being written."""
        if len(self._input.text) == 1:
            self._hub.request("wake")

    def _enter(self, steer: bool) -> None:
        text = self._input.text
        if self._asking:
            if (value := answers.meant(self._asking, text)) is not None:
                self._answer(value)
            else:
                self._scroll.say(own_words("Type a choice's number, or its first letters.", "yellow"))
        elif text.strip():
            self._unheard[id := os.urandom(8).hex()] = text
            self._hub.request("send", id=id, text=text, steer=steer)
            self._input.reset(append_to_history=True)

    def _answer(self, value: str | bool | None) -> None:
        assert self._asking
        text = "" if self._asking["choices"] else self._input.text  # comes back if it is too late
        self._hub.request("answer", id=self._asking["id"], value=value, text=text)
        self._asking = None
        self._input.reset()

    def _interrupt(self) -> None:
        if self._status["busy"] or self._status["question"] or self._unheard:
            self._hub.request("cancel")
            self._asking, self._unheard = None, {}
        else:
            self._input.reset(append_to_history=True)
