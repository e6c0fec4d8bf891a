"""A conversation's end of its driver: what it knows of the present pi, and who is waiting for one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from actors import messages as m
from actors import orders as o
from actors import wire
from actors.errors import Refused
from actors.launch import Launch
from actors.mailbox import Mailbox, NoReply, Reply
from actors.turns import Turns
from actors.view import Info, Json

MOST_LOSSES = 4  # in a row, of pi processes that never finished a prompt


@dataclass
class Process:
    """All of this ends with one pi."""

    orders: Mailbox[o.Order]
    phase: Literal["parked", "starting", "idle", "contacting", "working", "stopping"] = "parked"
    pid: int | None = None
    mark: str = ""
    running: bool = False  # perhaps at an extension's wish, with no prompt
    lost: m.Lost | None = None
    calls: list[Reply[Json]] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    widgets: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def ready(self) -> bool:
        return self.phase in ("idle", "contacting", "working")

    def stop(self, force: bool = True) -> None:
        if self.phase != "parked":
            self.orders.post(o.Stop(force))
            self.phase = "stopping" if force else self.phase

    def observe(self, record: wire.Record) -> None:
        match record:
            case wire.Delta() | wire.Arguments() | wire.ToolEvent() if self.phase == "contacting":
                self.phase = "working"
            case wire.RunEvent():
                self.running = record.type == "agent_start"
            case wire.UiRequest(method="setStatus", status_key=key, status_text=text) if key != "piact":
                self.statuses = _with(self.statuses, key, text)
            case wire.UiRequest(method="setWidget", widget_key=key, widget_lines=lines):
                self.widgets = _with(self.widgets, key, lines)


def _with(mapping: dict[str, Any], key: str, value: object) -> dict[str, Any]:
    """A copy, since views share the old one."""
    return {name: kept for name, kept in (mapping | {key: value}).items() if kept}


class Tether:
    def __init__(self, turns: Turns) -> None:
        self.pi = Process(Mailbox(), "stopping")  # until the first driver attaches
        self.launch: Launch | None = None  # the latest editor's
        self.fresh = False  # the next pi is not to be the spare
        self.losses = 0
        self.wakers: list[Reply[Info]] = []
        self.calls: list[m.Call] = []
        self._turns = turns

    @property
    def busy(self) -> bool:
        return self._turns.open or self.pi.running

    @property
    def _wanted(self) -> bool:
        return bool(self._turns.open or self.wakers or self.calls)

    def attach(self, orders: Mailbox[o.Order]) -> m.Lost | None:
        """Returns what became of the last pi, if there was one."""
        old, self.pi = self.pi, Process(orders)
        for reply in old.calls:
            reply.fail(NoReply())
        if old.phase != "starting" and not old.mark:
            return None
        self.losses = self.losses + 1 if self._wanted and old.phase != "stopping" else 0
        self.fresh |= old.phase == "starting"
        lost = old.lost or m.Lost("piact lost hold of pi.")
        return m.Lost(lost.reason, lost.final or self.losses >= MOST_LOSSES)

    def fail(self, reason: str) -> None:
        self._turns.fail(reason)
        for reply in self.wakers:
            reply.fail(Refused(reason))
        for call in self.calls:
            call.reply.fail(Refused(reason))
        self.wakers, self.calls, self.losses = [], [], 0

    def advance(self, info: Info) -> None:
        """Start pi if it is wanted, and once it is ready give it all that waits."""
        pi, turns, journal = self.pi, self._turns, self._turns.journal
        if pi.phase == "parked" and self.launch and self._wanted:
            pi.orders.post(o.Start(self.launch, journal.choices, self.fresh))
            pi.phase = "starting"
        if not pi.ready:
            return
        for call in self.calls:
            pi.orders.post(o.Request(call.job, call.reply))
        pi.calls = [reply for reply in pi.calls if not reply.done] + [call.reply for call in self.calls]
        for reply in self.wakers:
            reply(info)
        self.calls, self.wakers = [], []
        for prompt in journal.active:
            if prompt.id not in turns.submitted and not journal.cancelled:
                turns.submitted.add(prompt.id)
                pi.orders.post(o.Submit(journal.turn, prompt, resume=prompt.id in turns.translator.arrived))
        if not self.busy:
            pi.phase = "idle"
        elif pi.phase == "idle":
            pi.phase = "contacting"
