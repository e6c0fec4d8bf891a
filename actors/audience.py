"""The editors on one conversation: what each has seen, what is asked of them, and whether any is left."""

from collections.abc import Container

import trio

from actors import messages as m
from actors import processes
from actors.journal import MAX_PROMPTS
from actors.mailbox import Mailbox
from actors.transcript import Transcript
from actors.view import Draft, State, View, Write

UNATTENDED = 600.0  # seconds that a turn gets where no editor is known to be alive
LOOK_EVERY = 0.5


class Audience:
    def __init__(self, mailbox: Mailbox[m.Message], nursery: trio.Nursery) -> None:
        self.editors: dict[str, m.Editor] = {}
        self.questions: dict[str, m.Question] = {}
        self.writes: dict[str, m.Saving] = {}
        self.saver = ""  # the editor that sent the turn's prompt, if it saves files
        self._mailbox, self._nursery = mailbox, nursery
        self._watches: dict[str, m.Watch] = {}
        self._away: set[tuple[int, int] | None] = set()  # editors that left without quitting
        self._vigil: trio.CancelScope | None = None
        self._shown: object = None  # the state and the writes, as last published
        self._senders: dict[str, str] = {}  # of recent prompts, by id
        self._last_sender = ""
        self._handed: dict[str, set[str | None]] = {}  # the unsent prompts in each editor's last view
        self.returned: set[str | None] = set()  # those that an editor is known to have been shown

    def join(self, editor: m.Editor) -> None:
        self.editors[editor.id] = editor
        self._away.discard(editor.process)
        self.end_vigil()

    def watch(self, watch: m.Watch) -> None:
        self.join(watch.editor)
        self._watches[watch.editor.id] = watch
        self.returned |= self._handed.pop(watch.editor.id, set())

    def note_prompt(self, editor: m.Editor, id: str) -> None:
        self._senders = dict(list(self._senders.items())[-2 * MAX_PROMPTS :]) | {id: editor.id}
        self._last_sender = editor.id
        self.returned.clear()
        if not self.writes:
            self.saver = editor.id if editor.saves else ""

    def leave(self, editor: m.Editor, quit: bool) -> bool:
        """Returns whether the last editor has quit."""
        self.editors.pop(editor.id, None)
        self._watches.pop(editor.id, None)
        self._handed.pop(editor.id, None)
        if editor.id == self.saver:
            self.saver = ""
            while self.writes:
                self.writes.popitem()[1].reply(None)
        if quit:
            self._away.discard(editor.process)  # it may have come back only to quit
        else:
            self._away.add(editor.process)
        return not self.editors and not self._away

    def keep_vigil(self) -> None:
        """Send `Abandoned` unless an editor comes back."""

        async def vigil(scope: trio.CancelScope) -> None:
            with scope:
                known = [process for process in self._away if process]
                all_known = self._away and None not in self._away
                until = trio.current_time() + (0 if all_known else UNATTENDED)
                while trio.current_time() < until or any(processes.is_alive(*process) for process in known):
                    await trio.sleep(LOOK_EVERY)  # no portable call waits for a process that is not our child
                await self._mailbox.tell(m.Abandoned())

        if not self._vigil:
            self._vigil = trio.CancelScope()
            self._nursery.start_soon(vigil, self._vigil)

    def end_vigil(self) -> None:
        if self._vigil:
            self._vigil.cancel()
            self._vigil = None

    def dismiss(self) -> None:
        """Close every question. A late answer then finds none."""
        self.questions.clear()
        self.writes.clear()

    def publish(self, transcript: Transcript, state: State, unsent: Container[str | None]) -> None:
        """Answer each editor that waits and has not seen the latest."""
        if (shown := (state, tuple(self.writes))) != self._shown:
            self._shown = shown
            transcript.revision += 1
        cursor = m.Cursor(transcript.identity, transcript.revision)
        for id, watch in [(id, watch) for id, watch in self._watches.items() if watch.since != cursor]:
            del self._watches[id]
            saving = self.writes.values() if id == self.saver else ()
            writes = tuple(Write(write.id, write.diff) for write in saving)
            since = watch.since
            if since and (since.transcript is not transcript.identity or since.revision < transcript.oldest):
                since = None
            items = tuple(
                item
                for item in (transcript.since(since.revision) if since else transcript.items.values())
                if not isinstance(item, Draft)
                or ((since or item.unsent in unsent) and self._is_for(id, item))
            )
            self._handed[id] = {item.unsent for item in items if isinstance(item, Draft)}
            watch.reply((cursor, View(since is None, items, state, writes)))
        if self._watches.keys() >= self.editors.keys():  # each has seen it all, and waits for more
            transcript.forget_changes()

    def _is_for(self, editor: str, draft: Draft) -> bool:
        """In every input box, a prompt could be sent twice. If its sender has gone, anyone may have it."""
        sender = self._senders.setdefault(draft.unsent or draft.key, self._last_sender)
        return sender == editor or sender not in self.editors
