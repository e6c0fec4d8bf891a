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


class Callers:
    def __init__(self) -> None:
        self._recent: list[Caller] = []  # newest first

    def note(self, caller: Caller) -> None:
        others = (old for old in self._recent if old.stored.id != caller.stored.id and old.is_open())
        self._recent = [caller, *others]

    def latest(self, root: str) -> Caller | None:
        """Of the open chats in the project, the one that the user spoke to last."""
        inside = (one for one in self._recent if Path(one.project).resolve().is_relative_to(root))
        return next((caller for caller in inside if caller.is_open()), None)
