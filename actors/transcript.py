"""A conversation's items, and which of them changed since a reader last looked."""

import time
import uuid
from itertools import islice, takewhile

from actors.view import Item, Level, Notice


def now() -> int:
    return time.time_ns() // 1_000_000


class Transcript:
    def __init__(self) -> None:
        self.identity = object()
        self.revision = 0
        self.items: dict[str, Item] = {}
        self.oldest = 0  # the earliest revision that `since` can take
        self._changes: dict[str, int] = {}  # the revision of each key, latest change last

    def put(self, item: Item) -> None:
        key = item.key
        self._changes.pop(key, None)
        self._changes[key] = self.revision = self.revision + 1
        self.items[key] = item

    def say(self, text: str, level: Level = "info", key: str = "") -> None:
        if key not in self.items:
            self.put(Notice(key or uuid.uuid4().hex, now(), text, level))

    def forget_changes(self) -> None:
        self.oldest = self.revision
        self._changes.clear()

    def since(self, revision: int) -> tuple[Item, ...]:
        """In transcript order. What changes is near the end, so both searches start there."""
        changed = set(takewhile(lambda key: self._changes[key] > revision, reversed(self._changes)))
        found = islice((item for item in reversed(self.items.values()) if item.key in changed), len(changed))
        return tuple(found)[::-1]
