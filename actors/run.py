"""One attempt at a turn on one pi: a nursery of its prompts, tool calls, dialogs and watchdog."""

import re
import uuid
from collections.abc import Awaitable, Callable

import trio

from actors import describe, slash, wire
from actors import messages as m
from actors.errors import LOG_IN, Refused
from actors.live import Live
from actors.orders import Submit
from actors.pi import Died
from actors.view import Json, Prompt

GRACE = 1.5  # seconds that pi has to obey a cancel
HEARTBEAT = 5.0
LONG_SILENCE = 300.0


class Run:
    def __init__(self, live: Live, nursery: trio.Nursery) -> None:
        self.aborted = False
        self.over = trio.Event()
        self.tools: dict[str, trio.Nursery] = {}  # each running call's own
        self.nursery = nursery
        self._live, self._pi = live, live.pi
        self.open = 0  # prompts that have not finished
        self._expected: dict[str, Json] = {}  # by prompt id: the stamp and context that our extension adds
        self._in_order = trio.StrictFIFOLock()  # pi takes overlapping prompts in any order
        self._commands: list[trio.CancelScope] = []
        self._resumed = False
        self._settled = trio.Event()
        self._heard = trio.current_time()
        nursery.start_soon(self._watch, name="watchdog")

    async def stay_open(self) -> None:
        """The nursery's body. However it ends, no one starts a task in it afterwards."""
        try:
            await trio.sleep_forever()
        finally:
            self.over.set()

    def submit(self, order: Submit) -> None:
        self._live.recorder.begin(order.turn, order.prompt.text)
        self._hold(lambda: self._submit(order))

    def follow(self) -> None:
        """See through a run that an extension started."""
        self._pi.operate("expect", prompts=[])
        self._live.recorder.begin(uuid.uuid4().hex, "an extension's turn")
        self._hold(self._settle)

    async def observe(self, record: wire.Record) -> None:
        self._heard = trio.current_time()
        match record:
            case wire.ToolEvent(type="tool_execution_start", tool_call_id=call):
                await self.nursery.start(self._tool_call, call, name="tool call")
            case wire.ToolEvent(type="tool_execution_end", tool_call_id=call) if call in self.tools:
                self.tools.pop(call).cancel_scope.cancel()
            case wire.RunEvent(type="agent_settled"):
                self._announce_settled()

    def abort(self) -> None:
        if not self.aborted:
            self.aborted = True
            self._stop_pi()
            for scope in self._commands:
                scope.deadline = trio.current_time() + GRACE / 2
            self.nursery.start_soon(self._insist)

    def _stop_pi(self) -> None:
        self._pi.send("clear_queue")
        self._pi.send("abort")

    async def _insist(self) -> None:
        await trio.sleep(GRACE)
        raise Died("pi did not stop when asked, so it was ended.")

    def _hold(self, work: Callable[[], Awaitable[m.Finished | None]]) -> None:
        """Keep the run open for this work. It closes with the last, before that reports `Finished`."""

        async def hold() -> None:
            result = await work()
            await describe.again(self._live)
            self.open -= 1
            if not self.open:
                self.over.set()
                self.nursery.cancel_scope.cancel()
            if result:
                with trio.move_on_after(GRACE, shield=True):
                    await self._live.conversation.tell(result)

        self.open += 1
        self.nursery.start_soon(hold, name="prompt")

    async def _submit(self, order: Submit) -> m.Finished:
        prompt, settled = order.prompt, self._settled
        built_in, answer = slash.find(prompt.text), ""
        try:
            if built_in:
                await self._announce(prompt, command=True)
                answer = await self._command(built_in, prompt)
            else:
                async with self._in_order:
                    await self._send(order)
            if self.aborted:
                self._stop_pi()  # an abort that overtook the prompt stopped nothing
            if built_in and not built_in.alone:
                return m.Finished(prompt.id, answer=answer)
            await self._settle()
            renew = bool(built_in and built_in.renews)
            return m.Finished(prompt.id, ran=settled.is_set(), renew=renew, answer=answer)
        except Refused as error:
            text = str(error)
            advice = f"\n\n{LOG_IN} Then send the prompt again." if text.startswith("No API key") else ""
            return m.Finished(prompt.id, text + advice)
        finally:
            self._expected.pop(prompt.id, None)

    async def _announce(self, prompt: Prompt, command: bool) -> None:
        """The round trip proves that pi lives, so a prompt is never charged with an earlier death."""
        await self._pi.operate("expect", prompts=list(self._expected.values())).wait()
        if not self.aborted:
            await self._live.conversation.ask(lambda reply: m.Sending(prompt.id, command, reply))
        if self.aborted:
            raise Refused("Cancelled.")

    async def _command(self, built_in: slash.BuiltIn, prompt: Prompt) -> str:
        with trio.CancelScope() as scope:
            self._commands.append(scope)
            return await built_in.run(self._live, slash.parse(prompt.text)[1])
        return ""

    async def _send(self, order: Submit) -> None:
        prompt = order.prompt
        if order.resume:
            await self._announce(prompt, command=False)
            if not self._resumed:
                self._resumed = True
                await self._pi.operate("continue").wait()
            return
        name = slash.parse(prompt.text)[0]
        sources = [c.source for c in self._live.info.commands if c.name == name]
        if name == "piact":
            raise Refused("/piact is for piact's own use. /help lists the commands here.")
        if not sources and slash.ONLY_IN_PI.fullmatch(name):
            raise Refused(
                f"/{name} works only in pi's own terminal. Start, resume and fork conversations from your "
                "editor; /help lists the commands here."
            )
        command = "extension" in sources
        # Only a space ends a command's name for pi, which would give "/name\nmore" to the model.
        text = re.sub(r"\s", " ", prompt.text, count=1) if sources else prompt.text
        if not command:
            parts = list(prompt.attachments)
            for supply in slash.CONTEXTS:
                parts += await supply(self._live, prompt)
            attached = [(part.name, part.uri) for part in parts if part.name]
            tag = {"id": prompt.id, "text": prompt.text, "attached": attached}
            context = [f"\n{part.text}" for part in parts]  # pi's terminal shows them with no gap
            self._expected[prompt.id] = {"tag": tag, "context": context}
        await self._announce(prompt, command)
        if prompt.images and not self._live.info.sees_images:
            await self._live.say(
                "This model takes no images, so pi leaves yours out. /model changes it.", "warning"
            )
        images = [
            {"type": "image", "data": image.data, "mimeType": image.mime_type} for image in prompt.images
        ]
        while True:
            try:
                await self._pi.call("prompt", message=text, images=images, streamingBehavior="steer")
                return
            except Refused as error:
                if "compaction is in progress" not in str(error) or self.aborted:
                    raise
                await trio.sleep(0.1)  # an extension's compaction: no event says when prompts are taken again

    async def _settle(self) -> None:
        while True:
            settled = self._settled
            state = await self._pi.call("get_state")
            # An extension can hold up a cancelled compaction, and pi takes no prompt until that ends.
            if not state["isStreaming"] and not (self.aborted and state.get("isCompacting")):
                if state.get("pendingMessageCount"):  # an extension's abort leaves them for the next turn
                    self._pi.send("clear_queue")
                return await self._live.warn_if_refused(self._live.recorder.end_turn())
            await settled.wait()

    def _announce_settled(self) -> None:
        self._settled.set()
        self._settled = trio.Event()

    async def _tool_call(self, call: str, task_status: trio.TaskStatus[None]) -> None:
        """What a tool asks ends with it: pi drops such a question without a word."""
        async with trio.open_nursery() as self.tools[call]:
            task_status.started()
            try:
                await trio.sleep_forever()
            finally:
                self.tools.pop(call, None)
        await self._live.warn_if_refused(self._live.recorder.after_shell(call))

    async def _watch(self) -> None:
        patience, warned = self._live.config.frozen_after, 0.0
        while True:
            await trio.sleep(min(HEARTBEAT, patience))
            with trio.move_on_after(patience) as deadline:
                await self._pi.call("get_state")
            if deadline.cancelled_caught:
                raise Died(f"pi answered nothing for {patience:g} s, so it was ended.")
            if trio.current_time() - self._heard > LONG_SILENCE and warned != self._heard:
                warned = self._heard
                await self._live.say(
                    "Nothing new for five minutes. The turn goes on until you cancel it.", "warning"
                )
