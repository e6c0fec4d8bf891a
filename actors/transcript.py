"""A conversation's items, and which of them changed since a reader last looked."""

import time
import uuid

from actors.view import Item, Level, Notice


def now() -> int:
    return time.time_ns() // 1_000_000


class Transcript:
    def __init__(self) -> None:
        self.identity = object()
        self.revision = 0
        self.items: dict[str, Item] = {}
        self._changes: dict[str, tuple[int, int]] = {}  # key: position and revision, latest change last

    def put(self, item: Item) -> None:
        position, _ = self._changes.pop(item.key, (len(self.items), 0))
        self.revision += 1
        self._changes[item.key] = (position, self.revision)
        self.items[item.key] = item

    def say(self, text: str, level: Level = "info", key: str = "") -> None:
        if key not in self.items:
            self.put(Notice(key or uuid.uuid4().hex, now(), text, level))

    def since(self, revision: int) -> tuple[Item, ...]:
        changed = []
        for key, (position, changed_in) in reversed(self._changes.items()):
            if changed_in <= revision:
                break
            changed.append((position, key))
        return tuple(self.items[key] for _, key in sorted(changed))
