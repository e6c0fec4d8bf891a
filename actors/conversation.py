"""The conversation actor. It outlives each pi, and waits for neither pi nor an editor."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, assert_never

import trio

from actors import messages as m
from actors import orders as o
from actors import wire
from actors.audience import Audience
from actors.errors import NotFound, Refused
from actors.keeper import Keeper
from actors.launch import Launch
from actors.mailbox import Mailbox, NoReply, Reply
from actors.store import Stored
from actors.view import Info, Json, State, View

MOST_LOSSES = 4  # in a row, of pi processes that never took the prompt


@dataclass
class Process:
    """What is known of the present pi. It all ends with that pi."""

    orders: Mailbox[o.Order]
    phase: Any = "parked"  # as in State, or "stopping"
    pid: int | None = None
    mark: str = ""
    running: bool = False
    lost: m.Lost | None = None
    calls: list[Reply[Json]] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    widgets: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def ready(self) -> bool:
        return self.phase in ("idle", "contacting", "working")

    def stop(self) -> None:
        self.orders.post(o.Stop(force=True))
        self.phase = "stopping"

    def observe(self, record: wire.Record) -> None:
        match record:
            case wire.Delta() | wire.ToolEvent() if self.phase == "contacting":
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


async def converse(stored: Stored, mailbox: Mailbox[m.Message]) -> None:
    """Returns when no one needs the conversation any more."""
    with closing(Keeper(stored)) as keeper:
        try:
            await keeper.open()
        except (Refused, OSError) as error:
            return mailbox.close(error if isinstance(error, Refused) else Refused(str(error)))
        async with trio.open_nursery() as nursery:
            await Conversation(keeper, mailbox, Audience(mailbox, nursery)).run()
            nursery.cancel_scope.cancel()


class Conversation:
    def __init__(self, keeper: Keeper, mailbox: Mailbox[m.Message], audience: Audience) -> None:
        self._keeper, self._mailbox, self._audience = keeper, mailbox, audience
        self._turns, self._translator = keeper.turns, keeper.turns.translator
        self._pi = Process(Mailbox(), "stopping")  # until the first driver attaches
        self._launch: Launch | None = None
        self._fresh = False
        self._losses = 0
        self._wakers: list[Reply[Info]] = []
        self._calls: list[m.Call] = []
        self._when_stopped: list[tuple[Callable[[], None], Reply[None]]] = []
        self._left = False

    async def run(self) -> None:
        while not self._mailbox.closed:
            message = await self._mailbox.receive()
            try:
                if isinstance(message, m.FromDriver):
                    await self._from_driver(message)
                elif isinstance(message, m.Attached):
                    await self._attach(message.orders)
                else:
                    await self._from_editor(message)
            except (Refused, OSError) as error:
                if reply := getattr(message, "reply", None):
                    reply.fail(error if isinstance(error, Refused) else Refused(str(error)))
                else:
                    self._fail(str(error))
            self._advance()

    async def _from_editor(self, message: m.FromEditor) -> None:
        audience = self._audience
        match message:
            case m.Watch(launch=launch, since=since):
                self._launch = self._launch or launch
                if since is None:
                    await self._refresh()
                audience.watch(message)
            case m.Send(editor, launch, prompt, reply):
                audience.join(editor)
                await self._prepare(launch)
                before = self._turns.journal.model_copy()
                self._turns.accept(prompt, audience.seen(self._translator.transcript))
                try:
                    self._keeper.save()
                except Refused:
                    self._turns.journal = before
                    raise
                if not audience.writes:
                    audience.saver = editor.id if editor.saves else ""
                reply(None)
            case m.Wake(editor, launch, reply, fresh):
                audience.join(editor)
                await self._prepare(launch)
                self._fresh |= fresh
                self._wakers.append(reply)
            case m.Call(launch):
                await self._prepare(launch)
                self._calls.append(message)
            case m.Cancel(reply):
                self._cancel()
                reply(None)
            case m.Answer(id, value, reply):
                reply(self._answer(id, value))
            case m.Park(force=False, reply=reply):
                if self._pi.phase != "parked":
                    self._pi.orders.post(o.Stop(force=False))
                reply(None)
            case m.Park(reply=reply):
                self._stop_then(lambda: None, reply)
            case m.Remove(archive, removed):
                await self._keeper.own()
                await self._refresh()
                self._stop_then(lambda: self._remove(archive, removed), removed)
            case m.Leave(editor, quit):
                self._left = True
                if audience.leave(editor, quit):
                    self._abandon()
            case m.Abandoned():
                if not audience.editors:
                    self._abandon()
            case m.Peek(reply):
                reply(View(True, tuple(self._translator.transcript.items.values()), self._state()))
            case m.Status(reply):
                reply((self._state(), self._pi.pid))
            case unknown:
                assert_never(unknown)

    async def _from_driver(self, message: m.FromDriver) -> None:
        pi, audience = self._pi, self._audience
        if pi.phase == "stopping" and not pi.mark:
            return  # left in the mailbox by a driver from before our own restart
        match message:
            case m.Records(records):
                for record in records:
                    self._translator.record(record)
                    pi.observe(record)
            case m.Spawned(pid, mark):
                pi.pid, pi.mark = pid, mark
            case m.Described(info):
                self._keeper.info = info
                self._keeper.caught_up()
                if pi.phase == "starting":
                    pi.phase, self._fresh = "idle", False
            case m.Sending(prompt, command, reply):
                self._turns.sending(prompt, command)
                self._keeper.save()
                reply(None)
            case m.Finished():
                self._turns.finish(message)
                self._losses = 0
                if message.renew:
                    pi.stop()
                    self._wakers.append(Reply())
            case m.Lost():
                pi.lost = message
            case m.Say(text, level, key):
                self._translator.transcript.say(text, level, key)
            case m.Show(item):
                self._translator.transcript.put(item)
            case m.Question(dialog, reply) if self._turns.open and self._turns.journal.cancelled:
                pass  # it crossed the cancel, which will close it
            case m.Question(dialog):
                audience.questions[dialog.id] = message
            case m.Saving(id, call, diff, reply):
                self._translator.show_diff(call, diff)
                if audience.saver:
                    audience.writes[id] = message
                else:
                    reply(None)
            case m.Chose(choices, reply):
                self._turns.journal.choices = choices
                self._keeper.save()
                reply(None)
            case m.Rewound(earlier, reply):
                await self._keeper.refresh(surely=True)
                self._turns.give_back(earlier)
                reply(None)
            case m.Withdrawn(id):
                audience.questions.pop(id, None)
                audience.writes.pop(id, None)
            case unknown:
                assert_never(unknown)

    async def _prepare(self, launch: Launch) -> None:
        self._launch = launch
        await self._keeper.own()
        await self._refresh()

    async def _refresh(self) -> None:
        """Pick up turns that a terminal's pi has added. Ours would not know of them."""
        if (
            not self._busy
            and self._pi.phase != "starting"
            and await self._keeper.refresh()
            and self._pi.ready
        ):
            self._pi.stop()

    async def _attach(self, orders: Mailbox[o.Order]) -> None:
        old, self._pi = self._pi, Process(orders)
        self._audience.dismiss()
        for reply in old.calls:
            reply.fail(NoReply())
        if old.phase in ("parked", "stopping") and not old.mark:
            return
        lost = old.lost or m.Lost("piact lost hold of pi.")
        if self._turns.submitted and self._turns.open:
            await self._keeper.refresh(surely=True)
            self._turns.recover(lost.reason)
        self._translator.end_tools()
        self._losses = self._losses + 1 if self._wanted else 0
        self._fresh |= old.phase == "starting"
        if lost.final or self._losses >= MOST_LOSSES:
            self._fail(lost.reason)

    def _fail(self, reason: str) -> None:
        self._turns.fail(reason)
        for reply in self._wakers:
            reply.fail(Refused(reason))
        for call in self._calls:
            call.reply.fail(Refused(reason))
        self._wakers, self._calls, self._losses = [], [], 0

    def _cancel(self) -> None:
        self._turns.cancel()
        self._audience.dismiss()
        if self._pi.ready:
            self._pi.orders.post(o.Abort())

    def _answer(self, id: str, value: str | bool | None) -> bool:
        asked = self._audience.questions.pop(id, None) or self._audience.writes.pop(id, None)
        if isinstance(asked, m.Saving) and isinstance(value, str):
            self._translator.show_diff(asked.call, replace(asked.diff, after=value))
        if asked:
            asked.reply(value)
        return asked is not None

    def _abandon(self) -> None:
        self._audience.end_vigil()
        if self._keeper.stored.disposable:
            self._stop_then(lambda: self._remove(False, Reply()), Reply())
        else:
            self._cancel()

    def _stop_then(self, action: Callable[[], None], reply: Reply[None]) -> None:
        self._cancel()
        if self._pi.phase != "parked":
            self._pi.stop()
        self._when_stopped.append((action, reply))

    def _remove(self, archive: bool, reply: Reply[None]) -> None:
        self._keeper.remove(archive)
        self._keeper.close()
        reply(None)
        self._mailbox.close(NotFound("This conversation has been cleared or deleted."))

    @property
    def _busy(self) -> bool:
        return self._turns.open or self._pi.running

    @property
    def _wanted(self) -> bool:
        return bool(self._launch and (self._turns.open or self._wakers or self._calls))

    def _advance(self) -> None:
        """Do whatever has become possible, then tell the disk, and only then the editors."""
        pi, turns, keeper, audience = self._pi, self._turns, self._keeper, self._audience
        while pi.phase == "parked" and self._when_stopped:
            action, reply = self._when_stopped.pop(0)
            try:
                action()
                reply(None)
            except OSError as error:
                reply.fail(Refused(str(error)))
        if self._mailbox.closed:
            return
        turns.begin_next()
        if pi.phase == "parked" and self._launch and self._wanted:
            pi.orders.post(o.Start(self._launch, turns.journal.choices, self._fresh))
            pi.phase = "starting"
        if pi.ready:
            self._give_orders()
        keeper.lock.record(pi.mark, turns.journal.turn if turns.open else "")
        keeper.save_if_possible()
        audience.publish(
            self._translator.transcript, self._state(), {prompt.id for prompt in turns.journal.unsent}
        )
        if pi.phase == "parked" and not turns.open:
            keeper.lock.release()
        if audience.editors or not (self._busy or audience.questions or keeper.stored.disposable):
            audience.end_vigil()
            if self._left and not audience.editors and pi.phase == "parked" and self._mailbox.empty:
                self._mailbox.close()
        else:
            audience.keep_vigil()

    def _give_orders(self) -> None:
        pi, turns = self._pi, self._turns
        for call in self._calls:
            pi.orders.post(o.Request(call.command, call.fields, call.reply))
        pi.calls = [reply for reply in pi.calls if not reply.done] + [call.reply for call in self._calls]
        for reply in self._wakers:
            reply(self._keeper.info)
        self._calls, self._wakers = [], []
        for prompt in turns.journal.active:
            if prompt.id not in turns.submitted:
                turns.submitted.add(prompt.id)
                pi.orders.post(o.Submit(turns.journal.turn, prompt, prompt.id in self._translator.arrived))
        if self._busy == (pi.phase == "idle"):
            pi.phase = "contacting" if self._busy else "idle"

    def _state(self) -> State:
        pi, audience = self._pi, self._audience
        return State(
            "parked" if pi.phase == "stopping" else pi.phase,
            self._busy,
            self._keeper.info,
            self._turns.queue,
            self._turns.journal.ended,
            tuple([question.dialog for question in audience.questions.values()]),
            pi.statuses,
            pi.widgets,
            self._turns.journal.choices,
            tuple([editor.name for editor in audience.editors.values()]),
        )
