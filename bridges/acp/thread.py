"""One conversation, as one editor has it open."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import trio

from actors import slash
from actors.client import Window
from actors.errors import Refused
from actors.view import Info, Json, Level, Outcome, Prompt, State, User, View
from bridges.acp import cards, workspace
from bridges.acp.memo import ThreadMemo
from bridges.acp.options import Options
from bridges.acp.peer import Peer
from bridges.acp.questions import Questions
from bridges.acp.remote import is_remote
from bridges.acp.render import Renderer
from bridges.acp.saving import Saver
from bridges.acp.status import STOP, Status

PATIENCE = 15  # seconds that a new thread waits for pi before it opens without
EARLY_CANCEL = 0.25  # seconds by which a cancel may overtake its prompt
ZEDS_EARLY_CANCEL = 30  # it takes a git checkpoint before it sends a prompt, and never cancels while idle
CROSSING = 1  # seconds after a prompt's end, in which a cancel may have been meant for that prompt
REPEAT_AFTER = 0.5  # seconds; Zed misses the commands that come while it opens a thread
BATCH = 100  # items of a replay: the editor reads some while we make more, and others get their turn
_CANCELLED, _DONE = Outcome("cancelled"), Outcome("done")


class Thread:
    def __init__(self, peer: Peer, window: Window, memo: ThreadMemo) -> None:
        editor, stored = peer.memo.editor, window.stored
        launch = replace(window.launch, cwd=stored.cwd)
        self.id, self.window, self.memo = stored.id, window, memo
        self.folders = memo.workspace.additional_directories or []
        self.state = State()
        self._peer = peer
        self.options = Options.read(launch)
        usage = editor.capability("_meta", "usage-update") is not False
        self.status = Status(stored, memo.shown, self.folders, self.options, usage)
        terminals, home = editor.has("_meta", "terminal_output"), launch.env.get("HOME", "~")
        first_line = 0 if editor.is_zed else 1  # the schema says 1
        looks = cards.Cards(
            stored.cwd, home, str(stored.path), terminals, first_line, not is_remote(peer.link)
        )
        self._renderer = Renderer(memo.shown, looks, own=f"{peer.link.hello.id}-")
        self.questions = Questions(peer, window, self._renderer, memo.asked)
        self._held: list[View] = []  # until the editor knows this thread's id
        self._saver = Saver(peer, window, self.say)
        self._open_prompts = 0
        self._cancelled_until = self._ended_at = -math.inf
        self._shown = trio.Event()
        self._scope = trio.CancelScope()
        self._ending: Outcome | None = None  # for the prompts that are open when the thread closes

    async def start_pi(self) -> Info | None:
        """None: pi is slow, or has a question that only an open thread can show."""
        failure = None
        with trio.move_on_after(PATIENCE):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._hold_until_asked, nursery.cancel_scope)
                try:
                    return await self.window.wake()
                except Refused as error:
                    failure = error
                finally:
                    nursery.cancel_scope.cancel()
        if failure:
            raise failure
        return None

    async def join(self, replay: bool) -> None:
        view = await self.window.next()
        if replay:
            self._peer.memo.threads[self.id] = self.memo  # should this hub die, the next shows the rest
            for start in range(0, len(view.items), BATCH):
                self._post(*self._renderer.replay(view.items[start : start + BATCH]))
                await self._peer.flush()
        self._note_title(view)
        self.status.note_choices(view.state)
        self.state = view.state
        running = () if replay else self._renderer.skip(view.items)
        self._held.append(replace(view, whole=False, items=running))

    async def rejoin(self) -> None:
        self._held.append(await self.window.next())

    async def run(self, wake: bool, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Show the conversation until the thread closes."""
        with self._scope:
            async with trio.open_nursery() as nursery:
                while self._held:
                    self._show(self._held.pop(0), nursery)
                if wake and self.state.busy:
                    self._renderer.interrupted()
                    self._post(self.status.joined())
                    self.repeat_commands()
                if wake or self.state.busy:
                    nursery.start_soon(self._wake)
                task_status.started()
                while True:
                    try:
                        view = await self.window.next()
                    except Refused as error:
                        self.say(str(error), "error")
                        return self.close(Outcome("failed", str(error)))
                    if self._show(view, nursery):
                        await self._peer.flush()

    def close(self, ending: Outcome = _CANCELLED) -> None:
        self._ending = self._ending or ending
        self._scope.cancel()
        self._shown.set()

    @property
    def closed(self) -> bool:
        return self._ending is not None

    async def send(self, line: int, prompt: Prompt, arrived: float) -> Callable[[], Outcome | None]:
        """Returns a check for how the prompt ended, to be given to `outcome`."""
        # Not if it comes again after a crash, or if a turn's chunks may have followed what the editor drew.
        if line > self.memo.asked.last_line and not self.state.busy:
            self._renderer.prompted()
        overtaken = arrived < self._cancelled_until
        self._cancelled_until = -math.inf
        if overtaken:
            self._post(self._renderer.say("This was not sent:", quoted=prompt.text))
            return lambda: _CANCELLED
        if self.memo.shown.joined and prompt.text.strip() == f"/{STOP.name}":
            await self.cancel(arrived)
            return lambda: None if self.state.busy else _DONE
        earlier = set(self.state.ended)
        match await self.questions.take_message(line, prompt.text, arrived):
            case None:
                waits = self.questions.in_chat and not slash.find(prompt.text)
                await self.window.send(replace(prompt, steer=not waits))
                return lambda: self.state.ended.get(prompt.id)
            case False:
                return lambda: _DONE

        def turn_ended() -> Outcome | None:  # an answer stands for the prompt that its question cut short
            ended = [outcome for id, outcome in self.state.ended.items() if id not in earlier]
            return None if self.state.busy else (ended or [_DONE])[-1]

        return turn_ended

    async def outcome(self, ended: Callable[[], Outcome | None]) -> Outcome:
        """A question in the chat ends the prompt early, since Zed holds the answer back until then."""
        self._open_prompts += 1
        try:
            while not (outcome := ended() or self._ending):
                if self.questions.in_chat:
                    self.questions.prompt_ended()
                    return _DONE
                await self._shown.wait()
            return outcome
        finally:
            self._open_prompts -= 1
            self._ended_at = trio.current_time()

    async def cancel(self, arrived: float) -> None:
        if not (self._open_prompts or self.state.busy):
            sure = self._peer.memo.editor.is_zed and arrived > self._ended_at + CROSSING
            self._cancelled_until = arrived + (ZEDS_EARLY_CANCEL if sure else EARLY_CANCEL)
        self.questions.cancel()
        await self.window.cancel()

    async def take_response(self, dialog: str, result: Json | None) -> None:
        await self.questions.take_response(dialog, result)
        self._wake_prompts()

    def say(self, text: str, level: Level = "info") -> None:
        self._post(self._renderer.say(text, level))

    def repeat_commands(self) -> None:
        self.status.repeat_commands()
        self._post(*self.status.changes(self.state, self.questions.in_chat))

    def warn_of_workspace(self) -> None:
        for warning in workspace.warnings(self.memo.workspace):
            self.say(warning, "warning")

    def _show(self, view: View, nursery: trio.Nursery) -> bool:
        """Returns whether there was anything to send."""
        both_stream = view.state.phase == "working" and view.state.ended == self.state.ended
        self.state = view.state
        self._note_title(view)
        render = self._renderer.catch_up if view.whole else self._renderer.changes
        updates = list(render(self._renderer.one_voice(view.items, both_stream)))
        self._post(*updates)
        self.questions.show(view.state.dialogs)
        around = list(self.status.changes(view.state, self.questions.in_chat))
        self._post(*around)
        self._saver.take(view.writes, view.state.busy, nursery)
        self._wake_prompts()
        return bool(updates or around)

    def _wake_prompts(self) -> None:
        if not self.closed:
            self._shown.set()
            self._shown = trio.Event()

    def _note_title(self, view: View) -> None:
        """As in pi's file, where a command that the model never sees leaves no message."""
        if not self.status.first_prompt:
            commands = {
                f"/{c.name}" for c in view.state.info.commands if c.source in ("builtin", "extension")
            }
            typed = (item.text for item in view.items if isinstance(item, User))
            self.status.first_prompt = next(
                (text for text in typed if text.partition(" ")[0] not in commands), ""
            )

    async def _hold_until_asked(self, waiting: trio.CancelScope) -> None:
        with suppress(Refused):
            while not (self._held and self._held[-1].state.dialogs):
                self._held.append(await self.window.next())
        waiting.cancel()

    async def _wake(self) -> None:
        try:
            await self.window.wake()
        except Refused as error:
            if not self.state.busy:  # a turn reports its own failure
                self.say(str(error), "error")
            return
        await trio.sleep(REPEAT_AFTER)
        self.repeat_commands()

    def _post(self, *updates: Json) -> None:
        self._peer.update(self.id, *updates)
