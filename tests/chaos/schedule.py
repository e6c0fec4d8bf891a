"""One seeded schedule: editors at work on the real hub tree while things die, and the promises checked."""

import json
import random
import traceback
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
import pytest
import trio
from loguru import logger
from trio.testing import MockClock

from actors import journal
from actors import messages as m
from actors.client import Client
from actors.errors import Expected, Refused
from actors.view import Draft, Prompt
from fake_pi.faults import JUNK
from fake_pi.script import script
from supervisors.hub import Hub
from tests.chaos.machine import Machine

PROMPTLY = 6.0  # seconds; more than a cancel's grace, a restart's pause and a start together
EVENTUALLY = 2000.0
TASKS = ("run", "prompt", "tool call", "dialog", "watchdog", "pipes", "request")
MINE = "the user's own text\n"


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


class Schedule:
    def __init__(self, seed, patch):
        self.random = random.Random(seed)
        self.machine = Machine(self.random, patch)
        self.machine.on_run = self.check_one_owner
        self.sent, self.drafts, self.yes, self.asks, self.log = {}, set(), set(), set(), []
        self.ever_frozen, self.upsets = False, 0
        self.story, self.violations, self.killed = [], [], set()
        self.racers, self.late_cancel = defaultdict(list), set()
        self.disk_failed = self.slept = False

    def require(self, promise, holds, words):
        if not holds:
            self.violations.append(Violation(promise, words))

    async def run(self):
        machine, choice = self.machine, self.random.choice
        self.cap = choice([2, 32, 32])
        machine.configure(
            keep_live=choice([0, 1, 3]), max_live=self.cap, frozen_after=8, spare=choice([True, False])
        )
        (machine.project / "mine").write_text(MINE)
        async with trio.open_nursery() as self.tasks:
            machine.tasks = self.tasks
            await self.start_hub()
            client = Client(self.hub, m.Editor("first"), machine.launch)
            self.chats = [
                Chat((await client.create(machine.launch)).stored) for _ in range(choice([2, 2, 3]))
            ]
            self.bystander = Seat(0, self.chats[0])
            self.seats = [Seat(n, choice(self.chats[1:])) for n in range(1, choice([2, 3, 4]))]
            for seat in (self.bystander, *self.seats):
                self.open(seat)
            weights = {getattr(self, name): weight * choice([0, 1, 1, 3]) for name, weight in ACTIONS.items()}
            weights[self.send] += 6
            for action in self.random.choices(
                list(weights), list(weights.values()), k=self.random.randint(5, 25)
            ):
                await trio.sleep(choice([0, 0.001, 0.01, 0.1, 0.1, 1]) * self.random.random())
                seat = choice(self.seats)
                self.story.append(f"{trio.current_time():.4f} {action.__name__} {seat.number}")
                await action(seat)
            await self.finish()
            self.tasks.cancel_scope.cancel()

    # The hub, and the editors' side of it.

    async def start_hub(self):
        async def live(task_status):
            with scope:
                await self.hub.run(task_status)
            ended.set()

        self.hub = Hub()
        self.hub_scope, self.hub_ended = scope, ended = trio.CancelScope(), trio.Event()
        await self.tasks.start(live)

    async def end_hub(self):
        for seat in (self.bystander, *self.seats):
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

    def request(self, seat, work):
        """In order, and again if the hub dies first."""

        async def make():
            async with seat.turns:
                while seat.present:
                    if not seat.scope.cancel_called:
                        with trio.move_on_after(EVENTUALLY) as attempt:
                            self.racers[seat.scope].append(attempt)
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

    # What users do.

    def make_prompt(self, id):
        choice = self.random.choice

        def tool(n):
            if choice([True, False, False]):
                return {"name": "write", "args": {"path": choice("ab"), "content": f"{id}\n"}}
            args = {
                "name": f"{id}.{n}",
                "seconds": choice([0, 0.05, 1, 20]),
                "asks": choice([True, False, False]),
                "job": choice([True] + [False] * 5),
            }
            if args["asks"]:
                self.asks.add(args["name"])
            return {"name": "bash", "args": args}

        steps = choice(
            [
                [{"text": "a few words", "delay": choice([0, 0.1])}],
                [{"tools": [tool(n) for n in range(choice([1, 3]))]}, {"text": "after"}],
                [{"tools": [tool(5)]}, {"tools": [tool(6)]}],
                [{"status": choice([400, 500])}],
                [{"text": "then silence", "hang": 30}],
                None,
            ]
        )
        text = (
            f"PROMPT {script(*steps)}" if steps else choice(["/session", "/diff", "/undo", "/redo", "/retry"])
        )
        return Prompt(id, text, steer=choice([True, False]))

    async def send(self, seat, prompt=None):
        if not seat.present:
            self.open(seat)
        prompt = prompt or self.make_prompt(f"p{len(self.sent)}")
        self.sent[prompt.id] = sent = Sent(prompt, seat.chat, trio.current_time(), seat.chat.faults)
        sent.may_be_cancelled = bool(seat.chat.cancelling)
        self.story.append(f"    {prompt}")

        async def work(window):
            try:
                await window.send(prompt)
            except Refused:
                sent.refused = True
                return
            sent.acknowledged = True
            self.require(
                2,
                self.disk_failed or journal.read(seat.chat.stored.id).knows(prompt.id),
                f"{prompt.id} was acknowledged before it was on disk",
            )

        self.request(seat, work)
        return sent

    def open_prompts(self, chat):
        return [sent for sent in self.sent.values() if sent.chat is chat and not sent.outcome]

    def expect_end(self, promise, chat, words):
        """Of each prompt that the conversation has taken, unless another fault strikes meanwhile."""

        async def check():
            await trio.sleep(PROMPTLY)
            if (chat.faults, self.upsets) == before and not self.disk_failed:
                kept = journal.read(chat.stored.id)
                # A session that was killed tells of the cancel when a stalled editor next asks.
                stopped = kept.cancelled and not self.hub.running(chat.stored.id)
                ended = stopped or all(id in kept.ended for id in owed)
                self.require(promise, ended, f"{owed} did not all end {words}")

        before = (chat.faults, self.upsets)
        owed = [sent.prompt.id for sent in self.open_prompts(chat) if sent.acknowledged]
        self.tasks.start_soon(check)

    def allow_cancel(self, chat):
        for sent in self.open_prompts(chat):
            sent.may_be_cancelled = True

    async def cancel(self, seat, how="cancel"):
        async def work(window):
            self.allow_cancel(seat.chat)
            self.expect_end(4, seat.chat, f"after a {how}")
            seat.chat.cancelling += 1
            try:
                await getattr(window, how)()
            finally:
                seat.chat.cancelling -= 1

        self.request(seat, work)

    async def restart(self, seat):
        await self.cancel(seat, "restart")

    async def park(self, seat):
        self.request(seat, lambda window: window.park())

    async def answer(self, seat):
        for dialog in seat.dialogs:
            if yes := self.random.choice([True, False]):
                self.yes.add(dialog.title)
            value = yes if dialog.kind == "confirm" else dialog.options[0]
            self.request(seat, lambda window, id=dialog.id, value=value: window.answer(id, value))

    async def look_away(self, seat, quit=False):
        if seat.present and not seat.turns.locked():
            seat.present = False
            self.cut(seat.scope)
            await trio.testing.wait_all_tasks_blocked()
            if quit:
                self.allow_cancel(seat.chat)
                self.late_cancel.add(seat.chat)
                if (
                    all(other.chat is not seat.chat for other in self.seats if other is not seat)
                    and not self.upsets
                ):
                    self.expect_end(5, seat.chat, "after their last editor quit")
            await seat.window.close(quit)

    async def quit(self, seat):
        await self.look_away(seat, quit=True)

    async def stall(self, seat):
        seat.stalled_until = trio.current_time() + 30

    async def use_bystander(self, _):
        async def check():
            await trio.sleep(PROMPTLY)
            self.require(
                6,
                sent.outcome or self.upsets != upsets or self.cap < 32 or self.disk_failed,
                f"{sent.prompt.id} waited for a neighbour",
            )

        upsets = self.upsets
        sent = await self.send(self.bystander, Prompt(f"p{len(self.sent)}", "PROMPT", steer=False))
        self.tasks.start_soon(check)

    # What goes wrong.

    def pi_of(self, seat):
        return next((pi for pi in self.machine.living("pi") if pi.path == seat.chat.stored.path), None)

    async def kill_pi(self, seat):
        if pi := self.pi_of(seat):
            seat.chat.faults += 1
            pi.kill()

    async def freeze_pi(self, seat):
        if pi := self.pi_of(seat):
            seat.chat.faults += 1
            self.ever_frozen = True
            pi.freeze()

    async def kill_spare(self, _):
        for pi in self.machine.living("pi"):
            if pi.path is None:
                pi.kill()

    async def flood(self, seat):
        if pi := self.pi_of(seat):
            pi.stdout.put(b"\n".join(JUNK * 5) + b"\n")

    async def kill_actor(self, seat):
        session = self.hub.sessions.get(seat.chat.stored.id)
        child = self.random.choice([*self.hub.services, *(session.tree.walk() if session else ())])
        self.story.append(f"    {child.name}")
        self.killed.add(child.name.split()[0])
        seat.chat.faults += 1
        child.kill()

    async def kill_task(self, seat):
        """A run, or one of its children, raises at its next wait."""
        session = self.hub.sessions.get(seat.chat.stored.id)
        pending, found = [session.tree.task] if session and session.tree.task else [], []
        while pending:
            if (task := pending.pop()).name in TASKS:
                found.append(task)
            pending += [child for nursery in task.child_nurseries for child in nursery.child_tasks]
        if found:
            task = self.random.choice(sorted(found, key=lambda task: task.name))
            self.story.append(f"    {task.name}")
            self.killed.add(task.name.split()[0])
            seat.chat.faults += 1

            def crash():
                raise Expected(f"{task.name} was killed")

            if task._abort_func:
                task._attempt_abort(crash)

    async def kill_hub(self, _):
        self.upsets += 1
        for chat in self.chats:
            chat.faults += 1
        for seat in (self.bystander, *self.seats):
            self.cut(seat.scope)
        await self.machine.kill_hub(self.end_hub)
        await trio.sleep(self.random.choice([0.05, 0.3]))
        await self.start_hub()
        for seat in (self.bystander, *self.seats):
            if seat.present:
                self.open(seat)

    def cut(self, scope):
        scope.cancel()
        for race in self.racers.pop(scope, ()):
            race.cancel()

    async def fill_disk(self, _):
        async def free():
            await trio.sleep(self.random.choice([0.01, 0.5]))
            self.machine.disk_is_full = False

        self.machine.disk_is_full = self.disk_failed = True
        self.tasks.start_soon(free)

    async def sleep_laptop(self, _):
        self.upsets += 1
        self.slept = True
        trio.lowlevel.current_clock().jump(self.random.choice([10, 100]))

    # The promises.

    def check_one_owner(self, pi):
        others = [other for other in self.machine.living("pi") if other is not pi and other.path == pi.path]
        self.require(7, not others, "two pi processes had one conversation")
        for chat in self.chats:
            if chat.stored.path == pi.path:
                now = pi.path.read_bytes()
                self.require(
                    7, b'"user"' not in chat.file or now.startswith(chat.file), "pi's file lost something"
                )
                chat.file = now

    async def finish(self):
        machine, deadline = self.machine, trio.current_time() + EVENTUALLY
        await trio.sleep(PROMPTLY + 0.1)
        for seat in self.seats:
            if not seat.present:
                self.open(seat)
        await trio.sleep_until(max(seat.stalled_until for seat in self.seats))  # a draft waits for its sender
        while any(
            not (s.outcome or s.refused) and (s.acknowledged or self.is_queued(s)) for s in self.sent.values()
        ):
            if trio.current_time() > deadline:
                return self.require(
                    1,
                    False,
                    f"never ended: {[id for id, s in self.sent.items() if not (s.outcome or s.refused)]}",
                )
            await trio.sleep(3)
            for seat in self.seats:
                await self.answer(seat)
        for seat in self.seats:
            async with seat.turns:  # its last request has been answered
                pass
        await trio.sleep(PROMPTLY)
        for sent in self.sent.values():
            self.check_prompt(sent)
        self.require(3, not machine.living("tool"), "a tool outlived its turn")
        self.require(3, all(count == 1 for count in machine.ran.values()), f"a tool ran twice: {machine.ran}")
        self.require(
            4, not (wrong := self.asks & machine.ran.keys() - self.yes), f"{wrong} ran without a yes"
        )
        for job in (row for row in machine.table if row.kind == "job" and row.returncode is not None):
            sent = self.sent[job.name.split(".")[0]]
            self.require(
                3,
                sent.chat.faults > sent.faults or sent.may_be_cancelled or self.slept,
                f"{job.name}, a job of a finished turn, was ended",
            )
        await self.end_hub()
        await trio.sleep(2)
        self.check_what_is_left()

    def is_queued(self, sent):
        return any(seat.turns.locked() for seat in (self.bystander, *self.seats) if seat.chat is sent.chat)

    def check_prompt(self, sent):
        id, outcome, path = sent.prompt.id, sent.outcome, sent.chat.stored.path
        entries = map(json.loads, path.read_bytes().splitlines() if path.exists() else ())
        arrivals = sum(entry.get("message", {}).get("piact", {}).get("id") == id for entry in entries)
        self.require(2, arrivals <= 1, f"{id} ran {arrivals} times")
        if not outcome:
            return
        self.require(1, outcome.reason != "failed" or outcome.error, f"{id} failed with no cause")
        if not sent.prompt.text.startswith("/"):
            self.require(
                2,
                arrivals or (outcome.reason != "done" and id in self.drafts) or self.disk_failed,
                f"{id} neither ran nor came back",
            )
        cancellable = sent.may_be_cancelled or sent.chat in self.late_cancel or self.disk_failed
        self.require(5, outcome.reason != "cancelled" or cancellable, f"{id} was cancelled by no one")
        hiccup = sent.chat.faults - sent.faults <= 1 and not (
            self.slept or self.disk_failed or self.ever_frozen
        )
        self.require(
            3, not (hiccup and "second time" in outcome.error and sent.faults == 0), f"one crash ended {id}"
        )

    def check_what_is_left(self):
        machine, log = self.machine, "".join(self.log)
        self.require(3, not machine.living("pi"), "a pi outlived the hub")
        self.require(3, "Traceback" not in log, log)
        self.require(7, (machine.project / "mine").read_text() == MINE, "a file of the user's changed")
        self.require(
            7, {path.name for path in machine.project.iterdir()} <= {"mine", "a", "b"}, "a stray file"
        )
        self.require(
            7,
            not list(machine.root.rglob("*.tmp")) and not list(machine.state.glob("locks/*")),
            "a draft or a lock is left",
        )
        self.require(8, "PROMPT" not in log and "SECRET" not in log, "the log tells too much")
        self.require(
            8,
            "answered nothing" not in log or self.ever_frozen or self.slept,
            "the watchdog killed a pi that answers",
        )
        for path in (machine.state, *machine.state.glob("*"), *machine.state.glob("journals/*")):
            self.require(8, not path.stat().st_mode & 0o077, f"{path.name} is not private")
            self.require(8, path.is_dir() or b"SECRET" not in path.read_bytes(), "an environment was stored")


ACTIONS = {
    "send": 4,
    "cancel": 2,
    "answer": 3,
    "park": 1,
    "restart": 0.5,
    "look_away": 1,
    "quit": 1,
    "stall": 0.5,
    "use_bystander": 1,
    "kill_pi": 2,
    "freeze_pi": 0.7,
    "kill_spare": 0.3,
    "flood": 0.3,
    "kill_actor": 2,
    "kill_task": 2,
    "kill_hub": 1,
    "fill_disk": 0.2,
    "sleep_laptop": 0.2,
}


def play(seed, sabotage=lambda patch: None):
    """Returns the schedule, with its violations."""
    descriptors = psutil.Process().num_fds()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trio._core._run._ALLOW_DETERMINISTIC_SCHEDULING", True)
        patch.setattr("trio._core._run._r", random.Random(seed))
        schedule = Schedule(seed, patch)
        sabotage(patch)
        logger.remove()
        sink = logger.add(schedule.log.append, format="{message}", diagnose=False)
        try:
            trio.run(schedule.run, clock=MockClock(autojump_threshold=0))
        except Exception:
            schedule.require(3, False, traceback.format_exc())
        finally:
            logger.remove(sink)
            schedule.machine.remove()
    schedule.require(3, psutil.Process().num_fds() <= descriptors, "a descriptor is left open")
    return schedule


def report(seed, schedule):
    lines = [*schedule.story, *map(str.rstrip, schedule.log), *map(str, schedule.violations)]
    return "\n".join([*lines, f"Replay with: scripts/chaos --seed {seed} --schedules 1"])
