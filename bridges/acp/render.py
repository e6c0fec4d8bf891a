"""A transcript becomes session updates. Each word is sent once, live or replayed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from actors.companion import question
from actors.ide.block import QUOTE_MARK
from actors.slash.review import REWOUND
from actors.text import fenced
from actors.view import Draft, Item, Json, Level, Notice, Text, Tool, User
from bridges.acp import cards
from bridges.acp.markup import image_block, quotation, text_block
from bridges.acp.memo import Shown
from bridges.acp.terminal import Terminal

_RECENT = 8
_TUTOR = question.key("")
_USER, _AGENT, _THOUGHT = "user_message_chunk", "agent_message_chunk", "agent_thought_chunk"
_LABELS = {"aside": "", "info": "", "warning": "**Warning:** ", "error": "**Error:** "}


class Renderer:
    def __init__(self, shown: Shown, looks: cards.Cards, own: str) -> None:
        self._shown = shown
        self._looks = looks
        self._own = own  # starts the ids of this editor's prompts, which it shows by itself
        self._sent = dict.fromkeys(shown.cards, 0) | shown.recent  # characters, by key
        self._terminals = {key: Terminal(*mark) for key, mark in shown.cards.items()}
        self._running: dict[str, Tool] = {}
        self._held: dict[str, Item] = {}

    def replay(self, items: Iterable[Item]) -> Iterator[Json]:
        return chain.from_iterable(map(self._item, items))

    def changes(self, items: Iterable[Item]) -> Iterator[Json]:
        for item in items:
            if isinstance(item, User) and item.key.startswith(self._own):
                self._record(item)
                for name, _ in item.attached:
                    if name.startswith(QUOTE_MARK):  # added by /ide, so the editor knows nothing of it
                        yield from self._item(Notice(f"{item.key}:quote", item.at, name))
            else:
                yield from self._item(item)

    def one_voice(self, items: Iterable[Item], hold_tutor: bool) -> list[Item]:
        """ACP only appends, so two answers that stream at once would be shuffled."""
        latest = self._held | {item.key: item for item in items}
        self._held = {key: item for key, item in latest.items() if hold_tutor and key.startswith(_TUTOR)}
        return [item for key, item in latest.items() if key not in self._held]

    def skip(self, items: Iterable[Item]) -> tuple[Item, ...]:
        """Take these as shown. Returns the running tools, which need a card for the updates that follow."""
        running = []
        for item in items:
            if isinstance(item, Tool) and item.status == "running":
                running.append(item)
            else:
                self._record(item)
        return tuple(running)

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
            yield from self.changes(self.skip([item]) if old else [item])
        for key in orphans:
            del self._terminals[key], self._shown.cards[key]
            yield cards.closed(key)

    def say(self, text: str, level: Level = "info", quoted: str = "") -> Json:
        """Words that are not the model's, set apart as a quotation."""
        words = quotation(_LABELS[level], text)
        return self._chunk(_AGENT, "", f"{words}\n\n{fenced(quoted)}" if quoted else words)

    def interrupted(self) -> None:
        """The editor now shows something else below the last chunk."""
        self._shown.last = ("", "")

    def prompted(self) -> None:
        """The editor has drawn a prompt of its own, to which it would join an extension's."""
        self._shown.last = (_USER, "")

    def lend(self, key: str, dialog: str) -> bool:
        """Let an approval take over its tool's card, if that is open."""
        if key in self._running:
            self._shown.lent[key] = dialog
        return key in self._running

    def take_back(self, dialog: str) -> Iterator[Json]:
        return self.replay(
            [tool for key, tool in self._running.items() if self._shown.lent.get(key) == dialog]
        )

    def _item(self, item: Item) -> list[Json]:
        sent = self._sent.get(item.key)
        self._record(item)
        if isinstance(item, Text):
            new = item.text[sent:]
            return [self._chunk(_THOUGHT if item.thinking else _AGENT, item.key, new)] if new else []
        if isinstance(item, Tool):
            return self._tool(item, announced=sent is not None)
        if sent is not None:
            return []
        if isinstance(item, User):
            return self._user(item)
        if isinstance(item, Notice):
            return [self.say(item.text, item.level)]
        if item.unsent and item.unsent.startswith(REWOUND):
            return [self.say("The prompt, to copy and edit:", quoted=item.text)]
        label = "This was not sent:" if item.unsent else "An extension suggests:"
        return [self.say(label, quoted=item.text)] if item.text else []

    def _record(self, item: Item) -> None:
        """Take it as shown."""
        shown, key = self._shown, item.key
        sent = max(self._sent.get(key, 0), len(item.text)) if isinstance(item, Text) else 0
        self._sent[key] = shown.recent[key] = sent
        if item.at > shown.newest:
            shown.newest = item.at
        if len(shown.recent) > _RECENT:
            del shown.recent[next(iter(shown.recent))]

    def _chunk(self, kind: str, key: str, text: str) -> Json:
        """Zed joins chunks of one kind with nothing between them."""
        last_kind, last_key = self._shown.last
        self._shown.last = (kind, key)
        apart = kind == last_kind and not (key and key == last_key)
        return {"sessionUpdate": kind, "content": text_block("\n\n" + text if apart else text)}

    def _user(self, user: User) -> list[Json]:
        chunks, rest = [], user.text
        for name, uri in user.attached:
            before, _, rest = rest.partition(f"@{name}")
            if before:
                chunks.append(self._chunk(_USER, user.key, before))
            link = {"type": "resource_link", "name": name, "uri": uri}
            chunks.append({"sessionUpdate": _USER, "content": link})
        if rest:
            chunks.append(self._chunk(_USER, user.key, rest))
        for image in user.images:
            chunks.append({"sessionUpdate": _USER, "content": image_block(image)})
        self._shown.last = (_USER, user.key)
        return chunks

    def _tool(self, tool: Tool, announced: bool) -> list[Json]:
        key, looks = tool.key, self._looks
        terminal = self._terminals.pop(key, None) if announced else Terminal()
        meta = terminal.advance(tool) if terminal and looks.is_terminal(tool) else None
        if announced:
            update = looks.redraw(tool) if self._shown.lent.pop(key, None) else looks.progress(tool)
            updates = [update | {"_meta": meta} if meta else update]
        else:
            self.interrupted()
            updates = [looks.announce(tool)]
            if meta:  # Zed takes a terminal's output only from an update
                updates.append({"sessionUpdate": "tool_call_update", "toolCallId": key, "_meta": meta})
        if tool.status == "running":
            self._terminals[key] = terminal = terminal or Terminal()
            self._running[key], self._shown.cards[key] = tool, terminal.mark
        elif announced:
            self._running.pop(key, None)
            self._shown.cards.pop(key, None)
        if plan := cards.plan(tool):
            updates.append(plan)
        return updates
