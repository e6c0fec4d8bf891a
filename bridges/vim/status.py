"""A turn's progress in a few words, for the status line. No IO: the caller tells the time."""

import math

from actors.view import State
from bridges.text import brief

FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAME_SECONDS = 0.125
ABORTED, STOPPED = "aborted", "agent stopped"


class Status:
    def __init__(self, name: str, label: str) -> None:
        self.since: float | None = None  # when the open turn began
        self.overdue = False
        self.rest = name  # what it says between turns
        self._asked = -math.inf
        self._name, self._label = name, label

    def begin(self, now: float) -> None:
        if self.since is None:
            self.since = now

    def end(self, state: State) -> None:
        if self.since is None:
            return
        cancelled = any(outcome.reason == "cancelled" for outcome in list(state.ended.values())[-1:])
        self.since, self.overdue, self.rest = None, False, ABORTED if cancelled else self._name

    def revive(self) -> None:
        self.rest = self.rest.replace(STOPPED, self._name)

    def becomes_overdue(self, state: State, now: float, limit: float) -> bool:
        """True once in a turn. A question starts the count again, since pi then waits for the user."""
        if state.dialogs:
            self._asked = now
        if self.overdue or self.since is None or not 0 < limit < now - max(self.since, self._asked):
            return False
        self.overdue = True
        return True

    def text(self, state: State, now: float, hidden: bool) -> str:
        if state.dialogs:
            words = "? pi is asking (:PiAnswer)"
        elif self.since is not None:
            seconds = now - self.since
            doing = {"working": "pi is working", "starting": "starting pi"}.get(state.phase, "contacting pi")
            words = f"{FRAMES[int(seconds / FRAME_SECONDS) % len(FRAMES)]} {doing} {int(seconds)}s"
            if self.overdue:
                words += " (long run: :PiClose to stop)"
        else:
            words = STOPPED if hidden and state.phase == "parked" else self.rest
        extras = [self._label, *(brief(text) for _, text in sorted(state.statuses.items()))]
        return "  · ".join(filter(None, (words, " · ".join(filter(None, extras)))))
