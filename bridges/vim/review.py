""":PiReview. A rejection changes the file and its checkpoint together, so /diff and /undo stay right."""

import os
import uuid
from dataclasses import dataclass, replace
from functools import partial

import trio

from actors.checkpoints import files
from actors.checkpoints.files import File
from actors.checkpoints.history import Change, History, joined, note_save
from actors.client import Window
from actors.errors import Refused
from actors.live import Live
from actors.slash.review import NOTHING
from actors.text import fenced
from actors.view import Json
from bridges import labels
from bridges.text import brief, counted
from bridges.vim.hunks import Hunks
from bridges.vim.panel import Panel
from bridges.vim.protocol import Request

MOST_TOLD = 20_000  # characters of a diff, to the model
STALE = "That turn's changes were undone or reviewed meanwhile. Run :PiReview again."


@dataclass(frozen=True, slots=True)
class Progress:
    file: int
    hunks: Hunks
    kept: int = 0
    rejected: int = 0


class Review:
    """Of the last turn that changed files. A file's changes show as one, and the last of them is amended."""

    def __init__(self, window: Window) -> None:
        """Blocks."""
        history = History(window.stored.id)
        if not (points := history.undoable):
            raise Refused(NOTHING)
        self._window, self._history, recorded = window, history, points[-1].changes
        self._changes = joined(recorded)
        lasts = {(change.path, change.after): change for change in recorded}
        self._lasts = [lasts[change.path, change.after] for change in self._changes]
        self._steps = [Progress(0, self._load(0))]

    @property
    def summary(self) -> str:
        now = self._steps[-1]
        return f"Review: kept {counted(now.kept, 'hunk')}, rejected {now.rejected}."

    def screen(self) -> Json:
        """For the plugin. Empty once every hunk has its verdict. Blocks."""
        now = self._steps[-1]
        if not now.hunks.open:
            return {}
        path = self._changes[now.file].path
        about = now.hunks.whole or counted(len(now.hunks.open), "hunk")
        title = f"{brief(self._name(path))} ({about}) · file {now.file + 1} of {len(self._changes)}"
        return {"path": path, "title": title, "sides": now.hunks.shown()}

    async def judge(self, keep: bool, hunk: object) -> None:
        """`hunk` counts the open ones from 0. None is all of this file's."""
        now = self._steps[-1]
        chosen = now.hunks.open[hunk : hunk + 1] if isinstance(hunk, int) else now.hunks.open
        file, hunks = now.file, now.hunks.judged(chosen, keep)
        if not keep:
            await self._window.use(partial(self._amend, file, hunks.after))
        if not hunks.open and file + 1 < len(self._changes):
            file, hunks = file + 1, await trio.to_thread.run_sync(self._load, file + 1)
        kept, rejected = (len(chosen), 0) if keep else (0, len(chosen))
        self._steps.append(Progress(file, hunks, now.kept + kept, now.rejected + rejected))

    async def go_back(self) -> None:
        if len(self._steps) == 1:
            raise Refused("There is no verdict to take back.")
        earlier, now = self._steps[-2:]
        if earlier.rejected < now.rejected:
            await self._window.use(partial(self._amend, earlier.file, earlier.hunks.after))
        self._steps.pop()

    def _name(self, path: str) -> str:
        return labels.short_path(path, os.path.realpath(self._window.stored.cwd))

    def _load(self, file: int) -> Hunks:
        change = self._changes[file]
        try:
            return Hunks.of(self._history.load(change.before), self._history.load(change.after))
        except FileNotFoundError:
            raise Refused(STALE) from None

    async def _amend(self, file: int, wanted: File | None, live: Live) -> None:
        last, made = self._lasts[file], self._changes[file].made

        def step(history: History) -> str:
            points = (point for point in history.index.checkpoints if point.redo is None)
            if not (changes := next((point.changes for point in points if last in point.changes), None)):
                raise Refused(STALE)
            amended = replace(last, after=history.keep(wanted))
            plan = history.plan([Change(last.path, last.after, amended.after, made=made)])
            changes[changes.index(last)] = amended
            history.restore(plan)
            note_save(last.path)
            self._lasts[file] = amended
            return files.unified(self._name(last.path), history.load(last.after), wanted)

        diff = fenced((await live.recorder.use(step))[:MOST_TOLD], "diff")
        await live.pi.operate(
            "note", text=f"The user reviewed your changes, and made this one:\n{diff}"
        ).wait()


class Reviewer:
    """Answers the requests of one chat's review."""

    def __init__(self, window: Window, panel: Panel) -> None:
        self._window, self._panel = window, panel
        self._review: Review | None = None
        self._step = ""  # names what is on screen, so that no verdict lands on a hunk that was not seen
        self._in_turn = trio.StrictFIFOLock()

    async def handle(self, request: Request) -> None:
        async with self._in_turn:
            await self._handle(request)

    async def _handle(self, request: Request) -> None:
        if self._panel.state.busy:
            return self._panel.call("say", "pi is still working. Wait for it, or :PiAbort.")
        first = request.do == "review" or not self._step  # `u` can follow the verdict that closed the tab
        try:
            if request.do == "review":
                self._review = await trio.to_thread.run_sync(Review, self._window)
            elif self._review is None:
                self._panel.call("review", {})
                raise Refused("piact restarted, and has forgotten which hunks you kept. Run :PiReview again.")
            elif request.do == "unjudge":
                await self._review.go_back()
            elif request.id == self._step:
                await self._review.judge(request.do == "keep", request.value)
            else:
                return
        except Refused as error:
            return self._panel.call("say", brief(str(error).replace(self._folder + "/", ""), 1000))
        await self._show(self._review, first)

    @property
    def _folder(self) -> str:
        return os.path.realpath(self._window.stored.cwd)

    async def _show(self, review: Review, first: bool) -> None:
        screen = await trio.to_thread.run_sync(review.screen)
        self._step = uuid.uuid4().hex if screen else ""
        self._panel.call("review", screen and screen | {"step": self._step, "first": first})
        self._panel.call("reload")
        if not screen:
            self._panel.note(review.summary)
