"""The conversation actor. It outlives each pi, and waits for neither pi nor an editor."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, assert_never

import trio

from actors import messages as m
from actors import orders as o
from actors.audience import Audience
from actors.errors import NotFound, Refused
from actors.keeper import Keeper
from actors.launch import Launch
from actors.lock import Lock
from actors.mailbox import Mailbox, Reply
from actors.store import Stored
from actors.tether import Tether
from actors.view import Draft, State, View

REMOVED = "This conversation has been cleared or deleted."
Action = Callable[[], Awaitable[None]]


async def converse(stored: Stored, lock: Lock, mailbox: Mailbox[m.Message]) -> None:
    """Returns when no one needs the conversation any more."""
    lock.release()  # held through a crash, until the pi that it records had been ended
    keeper = Keeper(stored, lock)
    try:
        await keeper.open()
    except (Refused, OSError) as error:
        return mailbox.close(_refusal(error))
    async with trio.open_nursery() as nursery:
        await Conversation(keeper, mailbox, Audience(mailbox, nursery)).run()
        nursery.cancel_scope.cancel()


def _refusal(error: Refused | OSError) -> Refused:
    return error if isinstance(error, Refused) else Refused(str(error))


class Conversation:
    def __init__(self, keeper: Keeper, mailbox: Mailbox[m.Message], audience: Audience) -> None:
        self._keeper, self._mailbox, self._audience = keeper, mailbox, audience
        self._turns, self._translator = keeper.turns, keeper.turns.translator
        self._tether = Tether(keeper.turns)
        self._when_stopped: list[tuple[Action | None, Reply[Any]]] = []
        self._when_idle: list[Reply[None]] = []
        self._left = False  # an editor has come and gone
        self._removing = False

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
                    reply.fail(_refusal(error))
                else:
                    self._tether.fail(str(error))
            await self._after_stop()
            if not self._mailbox.closed:
                self._advance()

    async def _from_editor(self, message: m.FromEditor) -> None:
        audience = self._audience
        match message:
            case m.Watch(launch=launch, since=since):
                self._tether.launch = self._tether.launch or launch
                if since is None:
                    await self._refresh()
                audience.watch(message)
            case m.Send() if self._removing:
                raise NotFound(REMOVED)
            case m.Send(editor, launch, prompt, reply):
                audience.join(editor)
                await self._prepare(launch)
                before = self._turns.journal.model_copy()
                self._turns.accept(prompt, audience.returned)
                try:
                    self._keeper.save()
                except Refused:
                    self._turns.journal = before
                    raise
                audience.note_prompt(editor, prompt.id)
                reply(None)
            case m.Wake(editor, launch, reply, fresh):
                audience.join(editor)
                await self._prepare(launch)
                self._tether.fresh |= fresh
                self._tether.wakers.append(reply)
            case m.Call(launch):
                await self._prepare(launch)
                self._tether.calls.append(message)
            case m.Cancel(reply, wait):
                self._cancel()
                if wait:
                    self._when_idle.append(reply)
                else:
                    reply(None)
            case m.Answer(id, value, reply):
                reply(self._answer(id, value))
            case m.Park(force=False, reply=reply):
                self._tether.pi.stop(force=False)
                reply(None)
            case m.Park(reply=reply):
                self._stop_then(None, reply)
            case m.Remove(archive, removed):
                await self._keeper.own()
                await self._refresh()
                self._removing = True
                self._stop_then(lambda: self._remove(archive, removed), removed)
            case m.Leave(editor, quit, reply):
                self._left = True
                if audience.leave(editor, quit):
                    self._abandon()
                reply(None)
            case m.Abandoned():
                if not audience.editors:
                    self._abandon()
            case m.Peek(reply):
                reply(View(True, tuple(self._translator.transcript.items.values()), self._state()))
            case m.Status(reply):
                reply((self._state(), self._tether.pi.pid))
            case unknown:
                assert_never(unknown)

    async def _from_driver(self, message: m.FromDriver) -> None:
        pi, audience = self._tether.pi, self._audience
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
                    pi.phase, self._tether.fresh = "idle", False
            case m.Sending(prompt, command, reply):
                self._turns.sending(prompt, command)
                self._keeper.save()
                reply(None)
            case m.Finished():
                self._turns.finish(message)
                self._tether.losses = 0
                if message.renew:
                    pi.stop()
                    self._tether.wakers.append(Reply())  # starts the next pi, though no one waits
            case m.Lost():
                pi.lost = message
            case m.Say(text, level, key):
                self._translator.transcript.say(text, level, key)
            case m.Show(item):
                self._translator.transcript.put(item)
            case m.Question(dialog, reply) if self._turns.open and self._turns.journal.cancelled:
                pass  # it crossed the cancel, which will close it
            case m.Question(dialog):
                dialog = replace(dialog, tool=self._translator.key_of(dialog.tool))
                audience.questions[dialog.id] = replace(message, dialog=dialog)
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
        self._tether.launch = launch
        await self._keeper.own()
        await self._refresh()

    async def _refresh(self) -> None:
        """Pick up turns that a terminal's pi has added. Ours would not know of them."""
        pi = self._tether.pi
        if not self._tether.busy and pi.phase != "starting" and await self._keeper.refresh():
            pi.stop()

    async def _attach(self, orders: Mailbox[o.Order]) -> None:
        self._audience.dismiss()
        old = self._tether.pi
        if lost := self._tether.attach(orders):
            if self._turns.submitted and self._turns.open:
                await self._keeper.read_after_crash()
                self._turns.recover(lost.reason)
            elif old.running and old.lost:  # in a turn that an extension began
                self._translator.transcript.say(lost.reason, "error")
            self._translator.end_tools()
            if lost.final:
                self._tether.fail(lost.reason)

    def _cancel(self) -> None:
        self._turns.cancel()
        self._audience.dismiss()
        if self._tether.pi.ready:
            self._tether.pi.orders.post(o.Abort())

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

    def _stop_then(self, action: Action | None, reply: Reply[Any]) -> None:
        self._cancel()
        self._tether.pi.stop()
        self._when_stopped.append((action, reply))

    async def _remove(self, archive: bool, reply: Reply[list[Draft]]) -> None:
        self._removing = False
        await self._keeper.remove(archive)
        self._keeper.lock.release()
        reply([draft for draft in self._turns.drafts() if draft.unsent not in self._audience.returned])
        self._mailbox.close(NotFound(REMOVED))

    async def _after_stop(self) -> None:
        while self._tether.pi.phase == "parked" and self._when_stopped:
            action, reply = self._when_stopped.pop(0)
            try:
                if action:
                    await action()
                reply(None)
            except OSError as error:
                reply.fail(_refusal(error))

    def _advance(self) -> None:
        """Do whatever has become possible, then tell the disk, and only then the editors."""
        pi, turns, keeper, audience = self._tether.pi, self._turns, self._keeper, self._audience
        turns.begin_next()
        self._tether.advance(keeper.info)
        keeper.lock.record(pi.mark, turns.journal.turn if turns.open else "")
        keeper.save_if_possible()
        audience.publish(
            self._translator.transcript, self._state(), {prompt.id for prompt in turns.journal.unsent}
        )
        while self._when_idle and not self._tether.busy:
            self._when_idle.pop()(None)
        if pi.phase == "parked" and not turns.open and keeper.saved:
            keeper.lock.release()
        if audience.editors or not (self._tether.busy or audience.questions or keeper.stored.disposable):
            audience.end_vigil()
            if self._left and not audience.editors and not keeper.lock.held and self._mailbox.empty:
                self._mailbox.close()
        else:
            audience.keep_vigil()

    def _state(self) -> State:
        pi, audience = self._tether.pi, self._audience
        return State(
            "parked" if pi.phase == "stopping" else pi.phase,
            self._tether.busy,
            self._keeper.info,
            self._turns.queue,
            self._turns.journal.ended,
            tuple([question.dialog for question in audience.questions.values()]),
            pi.statuses,
            pi.widgets,
            self._turns.journal.choices,
            tuple([editor.name for editor in audience.editors.values()]),
        )
