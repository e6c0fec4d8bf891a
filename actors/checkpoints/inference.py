"""Infers what a shell command changed, from a git work tree before and after it. These functions block."""

import os
import stat
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from actors.checkpoints import files
from actors.checkpoints.files import File, Uncovered
from actors.checkpoints.history import Baseline, Change, History, signature, was_saved
from actors.checkpoints.worktree import Status, WorkTree

MAX_FILES = 5000  # that one look keeps; of the rest it notices only that they changed
MAX_BYTES = 200 << 20
CLOCK_TICK = 20_000_000  # nanoseconds within which a second change can leave a file's times as they were


def look(history: History, baseline: Baseline, status: Status, earlier: Baseline | None) -> Baseline:
    """Fill a baseline with each file that differs from the commit."""
    room = MAX_BYTES
    for name in [*status.tracked, *sorted(status.untracked)]:
        path = f"{baseline.root}/{name}"
        baseline.signatures[name] = mark = signature(path)
        if earlier and mark and earlier.signatures.get(name) == mark and name in earlier.kept:
            baseline.kept[name] = earlier.kept[name]
            room -= mark.size
        elif len(baseline.kept) < MAX_FILES and (size := mark.size if mark else 0) <= room:
            with suppress(Uncovered):
                baseline.kept[name] = history.keep(files.read(path))
                room -= size
                if mark and time.time_ns() - mark.changed_ns < CLOCK_TICK:
                    baseline.signatures[name] = None
    return baseline


def infer(history: History, tree: WorkTree, baseline: Baseline, status: Status, names: set[str]) -> None:
    """Add to the baseline's turn what has become of those files."""
    changes: list[Change] = []
    uncovered: dict[str, str] = {}
    room = MAX_BYTES
    clean = {name for name in names - baseline.signatures.keys() if not _is_ignored(name, baseline.ignored)}
    new = clean & (status.untracked - status.tracked) if status.head == baseline.head else set()
    committed = tree.checked_out(baseline.head, sorted(clean - new)[:MAX_FILES])
    marks = {name: signature(f"{baseline.root}/{name}") for name in sorted(names)}
    spellings = Counter((name.casefold(), mark) for name, mark in marks.items())
    for name, mark in marks.items():
        path = f"{baseline.root}/{name}"
        if mark and mark == baseline.signatures.get(name):
            continue
        try:
            if name not in baseline.signatures and name not in clean:
                continue  # git ignored it before, so its old text is unknown
            if name not in baseline.kept and name not in committed and name not in new:
                raise Uncovered("too much had changed to keep its old text")
            if len(changes) >= MAX_FILES or (room := room - (mark.size if mark else 0)) < 0:
                raise Uncovered("too much changed at once")
            now = files.read(path)
            if name in baseline.kept:
                before = baseline.kept[name]
            else:
                before = history.keep(_old(committed.get(name), now))
            after = history.keep(now)
            if before == after:
                continue
            if mark and spellings[name.casefold(), mark] > 1:  # removing the new name would remove the old
                raise Uncovered("renamed on a disk that ignores letter case")
            if was_saved(path, baseline.at, but_by=history):
                raise Uncovered("saved by an editor or another conversation meanwhile")
            changes.append(Change(path, before, after, baseline.at, inferred=True))
        except Uncovered as why:
            uncovered[path] = str(why)
    if changes or uncovered:
        point = history.checkpoint(baseline.turn, baseline.prompt)
        point.changes += changes
        point.uncovered |= uncovered


def _is_ignored(name: str, ignored: list[str]) -> bool:
    return any(name == entry or (entry.endswith("/") and name.startswith(entry)) for entry in ignored)


def _old(committed: File | Uncovered | None, now: File | None) -> File | None:
    """Of a file's mode git knows only whether it is executable, so the rest is taken to be unchanged."""
    if isinstance(committed, Uncovered):
        raise committed
    if not (committed and now and stat.S_ISREG(committed.mode) and stat.S_ISREG(now.mode)):
        return committed
    if (committed.mode ^ now.mode) & stat.S_IXUSR:
        return replace(committed, mode=now.mode & ~0o111 | committed.mode & 0o111)
    return replace(committed, mode=now.mode)


def relative(baseline: Baseline, path: str) -> str | None:
    return os.path.relpath(path, baseline.root) if path.startswith(baseline.root + "/") else None
