"""Keeps a conversation in step with the disk: its lock, its journal, and pi's file."""

import os
import shutil
import time
from contextlib import suppress

import trio

from actors import describe, interruption, journal, reading, slash, store
from actors.audience import UNATTENDED
from actors.checkpoints import history
from actors.errors import NotFound, Refused
from actors.journal import Journal
from actors.lock import Lock
from actors.store import Stored
from actors.translate import Translator
from actors.turns import Turns
from actors.view import Info

BEHIND = 1  # the modification time of a journal whose last save failed
BRANCHED = (
    "Another pi has gone on from an earlier point of this conversation, so the turns after it are now on "
    "another branch. /tree in pi's terminal has them."
)


class Keeper:
    def __init__(self, stored: Stored, lock: Lock) -> None:
        self.stored, self.lock = stored, lock
        self.turns = Turns(Journal(stored=stored, used=True), Translator())
        self.info = Info(commands=slash.listed())
        self._saved = self.turns.journal.model_copy()
        self._size = 0

    async def open(self) -> None:
        found = journal.read(self.stored.id)
        never_began = found and found.stored == self.stored and not found.used
        if not never_began and not self.stored.path.exists():
            raise NotFound("This conversation has been deleted.")
        if found and found.owed:
            with suppress(Refused):  # then its turn is a living owner's
                await self.own()
        elif found:
            self._take(found)
        await self.refresh(surely=True)

    async def own(self) -> None:
        """Take the lock, and with it any turn that an earlier owner left open."""
        if self.lock.held:
            return
        await self.lock.acquire()
        if found := journal.read(self.stored.id):
            self._take(found)
        if found and found.owed:
            files = [path for path in (self.stored.path, journal.path_of(self.stored.id)) if path.exists()]
            times = [path.stat().st_mtime for path in files]
            await self.read_after_crash()
            if BEHIND in times or time.time() - max(times) > UNATTENDED:
                self.turns.fail("This turn was interrupted, and was not continued. /retry does that.")
            self.turns.recover("piact restarted.")

    def _take(self, found: Journal) -> None:
        found.stored = self.stored
        self.turns.journal, self._saved = found, found.model_copy()

    async def refresh(self, surely: bool = False) -> bool:
        """Read pi's file if it has changed. Returns whether it held anything new."""

        def read() -> tuple[Translator, Info]:
            entries = reading.branch(self.stored)
            return Translator(entries), describe.stored(entries, self.info)

        if (size := store.size(self.stored)) == self._size and not surely:
            return False
        translator, self.info = await trio.to_thread.run_sync(read)
        self._size = size
        left_behind = not surely and self.turns.translator.arrived - translator.arrived
        news = self.turns.translator.adopt(translator)
        if left_behind:
            self.turns.translator.transcript.say(BRANCHED, "warning")
        self.turns.show_unsent()
        return news

    async def read_after_crash(self) -> None:
        prompts = {prompt.id for prompt in self.turns.journal.active}
        outputs = self.turns.translator.outputs()
        with suppress(OSError):  # a full disk; pi then fills in a result of its own
            await trio.to_thread.run_sync(interruption.record, self.stored, prompts, outputs)
        await self.refresh(surely=True)

    def caught_up(self) -> None:
        """All that the file now holds came from our own pi."""
        self._size = store.size(self.stored)

    @property
    def saved(self) -> bool:
        """The journal's fields are replaced, never changed in place, so a shallow copy shows a change."""
        return self.turns.journal.__dict__ == self._saved.__dict__

    def save(self) -> None:
        if not self.lock.held or self.saved:
            return
        try:
            self.turns.journal.save()
        except OSError as error:
            path = journal.path_of(self.stored.id)
            with suppress(OSError):  # needs no space, and keeps the next owner from running what has ended
                os.utime(path, (BEHIND, BEHIND))
            raise Refused(f"Cannot save the prompt in {path.parent}: {error.strerror}.") from None
        self._saved = self.turns.journal.model_copy()

    def save_if_possible(self) -> None:
        with suppress(Refused):  # tried again after each message; the user hears of it with the next prompt
            self.save()

    async def remove(self, archive: bool) -> None:
        checkpoints = history.folder_of(self.stored.id)

        def move_or_erase() -> None:
            if archive and self.turns.translator.arrived and not self.stored.disposable:
                id = store.archive(self.stored)
                with suppress(FileNotFoundError):
                    checkpoints.rename(history.folder_of(id))
            if checkpoints.exists():
                shutil.rmtree(checkpoints)

        await trio.to_thread.run_sync(move_or_erase)
        self.stored.path.unlink(missing_ok=True)
        journal.path_of(self.stored.id).unlink(missing_ok=True)


def tidy(stored: Stored) -> None:
    """Remove the file of a conversation that never began, so that pi does not list it. Its id stays good."""
    with suppress(Refused, OSError):
        found = journal.read(stored.id)
        unowned = not journal.path_of(stored.id, "locks").exists()
        if found and not found.used and not found.active and unowned:
            empty = ("session", "model_change", "thinking_level_change")
            with stored.path.open("rb") as file:  # a fork may be long, so stop at its first message
                if all(entry.type in empty for entry in reading.entries(file)):
                    stored.path.unlink()
