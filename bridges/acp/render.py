"""A transcript becomes session updates. Each word is sent once, live or replayed."""

from collections.abc import Iterable, Iterator, Sequence

from actors.ide.block import QUOTE_MARK
from actors.slash.review import REWOUND
from actors.text import fenced
from actors.view import Draft, Item, Json, Level, Notice, Text, Tool, User
from bridges.acp import cards
from bridges.acp.markup import image_block, quotation, text_block
from bridges.acp.memo import Shown
from bridges.acp.terminal import Terminal

_RECENT = 8
_USER, _AGENT, _THOUGHT = "user_message_chunk", "agent_message_chunk", "agent_thought_chunk"
_LABELS = {"info": "", "warning": "**Warning:** ", "error": "**Error:** "}


class Renderer:
    def __init__(self, shown: Shown, looks: cards.Cards, own: str) -> None:
        self._shown = shown
        self._looks = looks
        self._own = own  # starts the ids of this editor's prompts, which it shows by itself
        self._sent = dict.fromkeys(shown.cards, 0) | shown.recent  # characters, by key
        self._terminals = {key: Terminal(*mark) for key, mark in shown.cards.items()}

    def replay(self, items: Iterable[Item]) -> Iterator[Json]:
        for item in items:
            yield from self._item(item)

    def changes(self, items: Iterable[Item]) -> Iterator[Json]:
        for item in items:
            if isinstance(item, User) and item.key.startswith(self._own):
                self._record(item, 0)
                for name, _ in item.attached:
                    if name.startswith(QUOTE_MARK):  # added by /ide, so the editor knows nothing of it
                        yield from self._item(Notice(f"{item.key}:quote", item.at, name))
            else:
                yield from self._item(item)

    def skip(self, items: Iterable[Item]) -> Iterator[Json]:
        """Take these as shown. A running tool is announced all the same, since updates will follow."""
        for item in items:
            if isinstance(item, Tool) and item.status == "running":
                yield from self._item(item)
            else:
                self._record(item, len(item.text) if isinstance(item, Text) else 0)

    def catch_up(self, items: Sequence[Item]) -> Iterator[Json]:
        """Show what a whole transcript has beyond what the editor has. Notices do not survive a restart."""
        stored = (n for n, item in enumerate(items) if not isinstance(item, Notice | Draft))
        reached = max((n for n in stored if items[n].key in self._sent), default=None)
        newest, orphans = self._shown.newest, self._shown.cards.keys() - {item.key for item in items}
        for n, item in enumerate(items):
            if item.key in self._sent:
                old = isinstance(item, Tool) and item.key not in self._shown.cards
            elif reached is None or isinstance(item, Notice | Draft):
                old = item.at <= newest
            else:
                old = n < reached
            yield from self.skip([item]) if old else self.changes([item])
        for key in orphans:
            self._close(key)
            yield cards.closed(key)

    def say(self, text: str, level: Level = "info", quoted: str = "") -> Json:
        """Words that are not the model's, set apart as a quotation."""
        words = quotation(_LABELS[level], text)
        return self._chunk(_AGENT, "", f"{words}\n\n{fenced(quoted)}" if quoted else words)

    def interrupted(self) -> None:
        """The editor now shows something else below the last chunk."""
        self._shown.last = ("", "")

    def _item(self, item: Item) -> Iterator[Json]:
        sent = self._sent.get(item.key)
        match item:
            case Text(key, _, text, thinking):
                if new := text[sent:]:
                    yield self._chunk(_THOUGHT if thinking else _AGENT, key, new)
                sent = max(sent or 0, len(text))
            case Tool():
                yield from self._tool(item, announced=sent is not None)
            case User() if sent is None:
                yield from self._user(item)
            case Notice(_, _, text, level) if sent is None:
                yield self.say(text, level)
            case Draft(_, _, text, str(unsent)) if sent is None and unsent.startswith(REWOUND):
                yield self.say("The prompt, to copy and edit:", quoted=text)
            case Draft(_, _, text, unsent) if sent is None and text:
                yield self.say("This was not sent:" if unsent else "An extension suggests:", quoted=text)
        self._record(item, sent or 0)

    def _record(self, item: Item, sent: int) -> None:
        shown = self._shown
        self._sent[item.key] = shown.recent[item.key] = sent
        shown.newest = max(shown.newest, item.at)
        if len(shown.recent) > _RECENT:
            del shown.recent[next(iter(shown.recent))]

    def _chunk(self, kind: str, key: str, text: str) -> Json:
        """Zed joins chunks of one kind with nothing between them."""
        last_kind, last_key = self._shown.last
        self._shown.last = (kind, key)
        apart = kind == last_kind and not (key and key == last_key)
        return {"sessionUpdate": kind, "content": text_block("\n\n" + text if apart else text)}

    def _user(self, user: User) -> Iterator[Json]:
        rest = user.text
        for name, uri in user.attached:
            before, _, rest = rest.partition(f"@{name}")
            if before:
                yield self._chunk(_USER, user.key, before)
            yield {"sessionUpdate": _USER, "content": {"type": "resource_link", "name": name, "uri": uri}}
        if rest:
            yield self._chunk(_USER, user.key, rest)
        for image in user.images:
            yield {"sessionUpdate": _USER, "content": image_block(image)}
        self._shown.last = (_USER, user.key)

    def _tool(self, tool: Tool, announced: bool) -> Iterator[Json]:
        key, looks = tool.key, self._looks
        if not announced:
            self.interrupted()
            self._terminals[key] = Terminal()
            yield looks.announce(tool)
        terminal = self._terminals.get(key)
        meta = terminal.advance(tool) if terminal and looks.is_terminal(tool) else {}
        if announced or meta:  # Zed takes a terminal's output only from an update
            update = {"sessionUpdate": "tool_call_update", **looks.progress(tool)}
            yield update | {"_meta": meta} if meta else update
        if tool.status == "running":
            self._shown.cards[key] = (terminal or Terminal()).mark
        else:
            self._close(key)
        if plan := cards.plan(tool):
            yield plan

    def _close(self, key: str) -> None:
        self._terminals.pop(key, None)
        self._shown.cards.pop(key, None)
