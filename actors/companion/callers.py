"""The working chats that a tutor can reach."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from actors.store import Stored


@dataclass(frozen=True, slots=True)
class Caller:
    stored: Stored
    project: str
    is_open: Callable[[], bool]
    direct: Callable[[str], Awaitable[None]]  # gives it a prompt
    wakes: bool = False  # it takes one even when closed, as Zed's thread is while the tutor's shows

    def is_reachable(self) -> bool:
        return self.is_open() or (self.wakes and self.stored.path.exists())


class Callers:
    def __init__(self) -> None:
        self._recent: list[Caller] = []  # newest first

    def note(self, caller: Caller) -> None:
        """Forgets the project's closed chats."""
        others = (old for old in self._recent if old.stored.id != caller.stored.id and old.is_reachable())
        self._recent = [caller, *(old for old in others if old.is_open() or old.project != caller.project)]

    def latest(self, root: str) -> Caller | None:
        """The project's chat that the user spoke to last, an open one before a closed."""
        inside = (one for one in self._recent if Path(one.project).resolve().is_relative_to(root))
        return max(filter(Caller.is_reachable, inside), key=lambda one: one.is_open(), default=None)
