"""Records one conversation's changes as its tools run. One step at a time, each in a thread."""

import os
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import trio

from actors import places, store
from actors.checkpoints import files, inference
from actors.checkpoints.files import File, Uncovered
from actors.checkpoints.history import Baseline, Change, Checkpoint, History, folder_of, note_save
from actors.checkpoints.worktree import Status, WorkTree
from actors.errors import Refused
from actors.launch import Launch

T = TypeVar("T")
OVERTAKEN = "The file changed while this edit waited. Read it again."
SHELL = "what shell commands changed"


class Recorder:
    def __init__(self, id: str, launch: Launch) -> None:
        self._id, self._launch = id, launch
        self._history: History | None = None
        self._tree: WorkTree | None = None
        self._earlier: Baseline | None = None  # spares reading again the files that have not changed
        self._lock = trio.StrictFIFOLock()
        self._shells: set[str] = set()  # running calls
        self._writing: set[str] = set()  # paths whose change is on record, and may land at any moment
        self._blind = ""  # why this turn's shell commands are not covered
        self.turn, self._prompt = uuid.uuid4().hex, ""

    def begin(self, turn: str, prompt: str) -> None:
        if turn != self.turn:
            self.turn, self._prompt, self._blind = turn, prompt[:200], ""

    async def use(self, step: Callable[[History], T]) -> T:
        def run() -> T:
            try:
                self._history = self._history or History(self._id)
                self._history.finish_restoring()
                return step(self._history)
            except OSError as error:
                self._history = self._earlier = None  # only what reached the disk counts
                raise Refused(f"The checkpoint failed: {error}. Free some space, or mend that.") from None

        async with self._lock:
            return await trio.to_thread.run_sync(run)

    async def before_write(self, path: str, old: str | None, text: str) -> None:
        """Saved as if the write had happened, so that a crash during it loses nothing."""

        def step(history: History) -> None:
            baseline = history.index.baseline
            try:
                if baseline and self._tree and (name := inference.relative(baseline, path)):
                    inference.infer(history, self._tree, baseline, Status(), {name})
                before = files.read(path)
                if (before.data.decode(errors="replace") if before else None) != old:
                    raise Refused(OVERTAKEN)
                if before and before.data != (old or "").encode() and "\ufffd" in text:
                    raise Refused("The file is not UTF-8, so this would spoil its other text. Use the shell.")
                after = File(text.encode(), before.mode if before else 0o100666 & ~self._launch.umask)
                change = Change(path, history.keep(before), history.keep(after), time.time())
                history.checkpoint(self.turn, self._prompt).changes.append(change)
                self._writing.add(path)
            except Uncovered as why:
                history.checkpoint(self.turn, self._prompt).uncovered[path] = str(why)
            history.save()

        await self.use(step)

    async def after_write(self, path: str, made: str | None, dropped: bool = False) -> None:
        """The write may have failed, or an editor may have saved another text.

        If it was `dropped`, what the file now holds is someone else's work.
        """

        def step(history: History) -> None:
            self._writing.discard(path)
            note_save(path, by=None if dropped else history)
            baseline, point = history.index.baseline, self._own(history)
            changes = point.changes if point else []
            with suppress(Uncovered, ValueError):
                last = max(
                    n for n, change in enumerate(changes) if change.path == path and not change.inferred
                )
                after = changes[last].before if dropped else history.keep(files.read(path))
                changes[last] = replace(changes[last], after=after, made=made)
                if baseline and (name := inference.relative(baseline, path)):
                    baseline.signatures[name], baseline.kept[name] = None, changes[last].after
                history.save()

        await self.use(step)

    async def before_shell(self, call: str) -> None:
        self._shells.add(call)
        if len(self._shells) == 1 and not self._blind:
            await self.use(lambda history: self._look(history, again=True))

    async def after_shell(self, call: str) -> None:
        """pi need not wait for this: the next step does."""
        if call in self._shells:
            self._shells.remove(call)
            if not self._shells:
                await self.use(lambda history: self._look(history, again=False))

    async def end_turn(self) -> None:
        """Also closes a look that a crash left open."""

        def step(history: History) -> None:
            self._look(history, again=False)
            self._writing.clear()
            point = self._own(history)
            if point and self._blind:
                point.uncovered[SHELL] = self._blind
                history.save()
            if point:
                history.prune(self._earlier)

        self._shells.clear()
        if self._history or os.path.exists(folder_of(self._id)):
            await self.use(step)

    def _own(self, history: History) -> Checkpoint | None:
        return next((point for point in history.index.checkpoints[-1:] if point.turn == self.turn), None)

    def _look(self, history: History, again: bool) -> None:
        """Account for what changed since the last look; if `again`, begin another."""
        old, history.index.baseline = history.index.baseline, None
        if not (old or again):
            return
        try:
            tree = self._tree = self._tree or WorkTree(self._launch)
            status = tree.status()
            ours = (
                os.path.realpath(folder) + "/" for folder in (places.state_dir(), store.folder(self._launch))
            )
            private = tuple(os.path.relpath(folder, tree.root) + "/" for folder in ours)
            status.untracked = {name for name in status.untracked if not name.startswith(private)}
            if old and old.root == tree.root:
                names = status.tracked | status.untracked | old.signatures.keys()
                names |= tree.between(old.head, status.head)
                names -= {inference.relative(old, path) for path in self._writing}
                inference.infer(history, tree, old, status, names)
            if again:
                new = Baseline(self.turn, self._prompt, tree.root, status.head, status.ignored)
                history.index.baseline = self._earlier = inference.look(history, new, status, self._earlier)
        except Uncovered as why:
            self._blind, self._tree = str(why), None
        if old or history.index.baseline:
            history.save()
