"""The real hub tree on a simulated machine, the editors at it, and all that their users have seen."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import trio

from actors import messages as m
from actors.client import Client
from actors.errors import Refused
from actors.view import Draft, Prompt
from supervisors.hub import Hub
from tests.chaos.machine import Machine

PROMPTLY = 6.0  # seconds; more than a cancel's grace, a restart's pause and a start together
EVENTUALLY = 2000.0
OF_A_TURN = ("run", "prompt", "tool call", "dialog", "watchdog", "request")  # tasks


class Violation(AssertionError):
    def __init__(self, promise, words):
        super().__init__(f"promise {promise}: {words}")
        self.promise = promise


@dataclass
class Sent:
    """What the user knows of one prompt."""

    prompt: Prompt
    chat: "Chat"
    at: float
    faults: int  # that its conversation had met before
    acknowledged: bool = False
    refused: bool = False
    may_be_cancelled: bool = False
    outcome: object = None


@dataclass(eq=False)
class Chat:
    stored: object
    faults: int = 0
    cancelling: int = 0
    file: bytes = b""


@dataclass(eq=False)
class Seat:
    """One editor on one conversation. It does what a relay and a bridge do: repeat what got no answer."""

    number: int
    chat: Chat
    window: object = None
    present: bool = False
    stalled_until: float = 0
    dialogs: tuple = ()
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    turns: trio.Lock = field(default_factory=trio.StrictFIFOLock)


class World:
    def __init__(self, random, patch):
        self.random, self.machine = random, Machine(random, patch)
        self.story, self.log, self.violations = [], [], []
        self.sent = {}  # by the prompt's id
        self.drafts = set()  # the prompts that came back
        self.asks, self.yes = set(), set()  # the tools that ask first, and those that were allowed
        self.left_by_quitting = set()  # conversations, whose cancel may come late
        self.killed = set()  # kinds of actor
        self.upsets = 0  # faults that reach every conversation
        self.ever_frozen = self.disk_failed = self.slept = False
        self._answers = set()  # the keys of those to /session
        self._attempts = defaultdict(list)  # the requests in flight, by their seat's scope

    @property
    def everyone(self):
        return (self.bystander, *self.seats)

    def require(self, promise, holds, words):
        if not holds:
            self.violations.append(Violation(promise, words))

    def tasks_of(self, chat):
        session = self.hub.sessions.get(chat.stored.id)
        pending = [session.tree.task] if session and session.tree.task else []
        while pending:
            yield (task := pending.pop())
            pending += [child for nursery in task.child_nurseries for child in nursery.child_tasks]

    async def start_hub(self):
        async def live(task_status):
            with scope:
                await self.hub.run(task_status)
            ended.set()

        self.hub = Hub()
        self.hub_scope, self.hub_ended = scope, ended = trio.CancelScope(), trio.Event()
        await self.tasks.start(live)

    async def end_hub(self):
        for seat in self.everyone:
            seat.scope.cancel()
        self.hub_scope.cancel()
        await self.hub_ended.wait()

    def open(self, seat):
        editor = m.Editor(str(seat.number), (seat.number, 0.0), id=f"{seat.number}-{self.random.random()}")
        client = Client(self.hub, editor, self.machine.launch)
        seat.window, seat.present, seat.scope = (
            client._window(seat.chat.stored, self.machine.launch),
            True,
            trio.CancelScope(),
        )
        self.tasks.start_soon(self.watch, seat, seat.window, seat.scope)

    async def watch(self, seat, window, scope):
        with scope:
            while True:
                await trio.sleep_until(seat.stalled_until)
                try:
                    view = await window.next()
                except Refused:
                    await trio.sleep(1)
                    continue
                seat.dialogs = view.state.dialogs
                self.drafts |= {item.unsent for item in view.items if isinstance(item, Draft)}
                for id, outcome in view.state.ended.items():
                    sent = self.sent[id]
                    self.require(
                        1,
                        sent.outcome in (None, outcome) or self.disk_failed,
                        f"{id} ended as {sent.outcome}, then as {outcome}",
                    )
                    sent.outcome = outcome
                self._check_answers(view)

    def _check_answers(self, view):
        """Whoever acts on a command's answer must not be told that it still runs."""
        self._answers |= {i.key for i in view.items if getattr(i, "text", "").startswith("Conversation:")}
        over = [s for s in self.sent.values() if s.outcome or s.may_be_cancelled]
        enough = len(self._answers) <= [sent.prompt.text for sent in over].count("/session")
        self.require(1, enough or self.disk_failed, "/session answered before it ended")

    def request(self, seat, work):
        """In order, and again if the hub dies first."""

        async def make():
            async with seat.turns:
                while seat.present:
                    if not seat.scope.cancel_called:
                        with trio.move_on_after(EVENTUALLY) as attempt:
                            self._attempts[seat.scope].append(attempt)
                            with suppress(Refused):
                                await work(seat.window)
                            return
                        self.require(
                            1,
                            seat.scope.cancel_called or trio.current_time() < attempt.deadline,
                            "a request hung",
                        )
                    await trio.sleep(0.05)

        self.tasks.start_soon(make)

    def cut(self, scope):
        scope.cancel()
        for attempt in self._attempts.pop(scope, ()):
            attempt.cancel()
