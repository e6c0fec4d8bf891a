"""The two pages of one conversation: the chat, and the model's thinking. No IO."""

import uuid
from collections import defaultdict
from collections.abc import Sequence

from actors.view import Draft, Item, Notice, State, Text, Tool, User
from bridges import labels
from bridges.text import brief, counted, hanging, lines
from bridges.vim import render
from bridges.vim.context import as_typed
from bridges.vim.markdown import Markdown
from bridges.vim.options import Options
from bridges.vim.page import Page


class Display:
    def __init__(self, header: list[str], folder: str, options: Options) -> None:
        self.options = options
        self.languages: dict[str, str] = {}
        self._header = header
        self._folder = folder
        self._reset()

    def _reset(self) -> None:
        self.chat, self.thinking = Page(), Page()
        self.items: dict[str, Item] = {}
        self._markdown = defaultdict[str, Markdown](Markdown)
        self._unfolded: set[str] = set()
        self._heading: tuple[str, list[str]] = "", []  # it shows once its turn has a thought
        self.chat.put("header", self._header)

    def load(self, items: Sequence[Item]) -> Sequence[Item]:
        """Take a whole transcript. Returns the items that are left to `show`."""
        if self.items and list(self.items) == [item.key for item in items[: len(self.items)]]:
            return [item for item in items if self.items.get(item.key) != item]
        if self.items:
            self._reset()
        messages = [index for index, item in enumerate(items) if _is_message(item)]
        most = self.options.resume_max_messages
        if not 0 < most < len(messages):
            return items
        earlier = counted(len(messages) - most, "earlier message")
        self.chat.put("earlier", [f"↻ {earlier} left out (g:pi_chat_resume_max_messages)"])
        self.items = {item.key: item for item in items[: messages[-most]]}
        return items[messages[-most] :]

    def show(self, item: Item) -> None:
        left_out = item.key in self.items and item.key not in self.chat
        self.items[item.key] = item
        if not left_out:
            self.chat.put(item.key, self._lines(item))

    def _lines(self, item: Item) -> list[str]:
        match item:
            case User():
                self._heading = item.key, [f"──── {brief(as_typed(item.text)[0], 70)}"]
                return render.user(item, self._folder)
            case Text():
                shown = self._lay_out(item.key, item.text)
                if not item.thinking:
                    return shown
                self.thinking.put(*self._heading)
                self.thinking.put(item.key, shown)
                return [f"┊ {line}" for line in shown] if self.options.show_thinking else []
            case Tool():
                return render.tool(item, self.options, self._folder, item.key in self._unfolded)
            case Notice():
                words, fence, code = item.text.partition("\n\n```")  # as /diff's
                shown = hanging(labels.MARKS[item.level], words)
                return [*shown, "", *self._lay_out(item.key, fence + code)] if fence else shown
            case Draft():
                return []

    def _lay_out(self, key: str, text: str) -> list[str]:
        shown = self._markdown[key].lay_out(text)
        self.languages |= self._markdown[key].languages
        return shown

    def note(self, mark: str, text: str, topic: str = "") -> None:
        """Words for this editor alone. They replace the last block if it is on the same topic."""
        again = topic and self.chat.last.startswith(f"{topic}!")
        self.chat.put(self.chat.last if again else f"{topic}!{uuid.uuid4().hex}", hanging(mark, text))

    def fold(self, tool: Tool) -> None:
        self._unfolded ^= {tool.key}
        self.show(tool)

    def end_with(self, state: State) -> None:
        """What is passing goes between the transcript and the prompt."""
        working = ["⏳ pi is working…"] if state.busy else []
        parts = [working + [labels.queued(prompt) for prompt in state.queue]]
        parts += ([f"▏{row}" for row in lines("\n".join(rows))] for rows in state.widgets.values() if rows)
        self.languages |= {dialog.syntax: dialog.syntax for dialog in state.dialogs if dialog.syntax}
        parts += (render.question(dialog, len(state.dialogs) - 1) for dialog in state.dialogs[:1])
        self.chat.end_with(["", *(line for part in parts if part for line in (*part, ""))])


def _is_message(item: Item) -> bool:
    return isinstance(item, User) or (isinstance(item, Text) and not item.thinking)
