import errno
import os
import shutil
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from actors.checkpoints import files, history
from actors.checkpoints.files import File
from actors.checkpoints.history import Change, History, inverse
from actors.checkpoints.recorder import Recorder
from actors.errors import Refused
from actors.launch import Launch

pytestmark = pytest.mark.usefixtures("state")

lines = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"c\n", b"\n", b"d", b"\xff\n", b"e\r"]), max_size=8).map(
    b"".join
)
modes = st.sampled_from([0o100644, 0o100755, 0o100600])
states = (
    st.none() | st.builds(File, lines | st.binary(max_size=8), modes) | st.just(File(b"to", stat.S_IFLNK))
)
trees = st.fixed_dictionaries(dict.fromkeys(["a", "sub/b"], states))


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


class Folder:
    def __enter__(self):
        self.root = os.path.realpath(tempfile.mkdtemp())
        self.history = History(self.root)
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.root)

    def put(self, tree):
        files.replace_all({f"{self.root}/{name}": file for name, file in tree.items()})

    def get(self, names):
        return {name: files.read(f"{self.root}/{name}") for name in names}

    def changes(self, before, after):
        keep = self.history.keep
        return [Change(f"{self.root}/{name}", keep(before[name]), keep(after[name])) for name in before]

    def apply(self, changes):
        self.history.restore(plan := self.history.plan(changes))
        return plan


@given(trees, trees)
def test_undo_brings_every_kind_of_file_back_byte_for_byte(before, after):
    with Folder() as folder:
        folder.put(after)
        folder.apply(inverse(folder.changes(before, after)))
        assert folder.get(before) == before


@settings(max_examples=200)
@given(trees, trees, trees, st.booleans())
def test_undo_then_redo_is_the_identity_and_a_conflict_changes_nothing(before, after, edited, both):
    now = edited if both else after | {"a": edited["a"]}
    with Folder() as folder:
        folder.put(now)
        try:
            undone = folder.apply(inverse(folder.changes(before, after)))
        except Refused as conflict:
            assert folder.root in str(conflict)
        else:
            folder.apply(inverse(undone))
        assert folder.get(now) == now


edits = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=3)


def edited(text, script, author):
    text = list(text)
    for number, (at, removed, added) in enumerate(script):
        text[at : at + removed] = [b"%s %d.%d\n" % (author, number, n) for n in range(added)]
    return text


@settings(max_examples=400)
@given(edits, edits)
def test_undo_never_loses_a_later_edit(by_pi, by_user):
    before = [b"line %d\n" % n for n in range(30)]
    after = edited(before, by_pi, b"pi")
    now = edited(after, by_user, b"user")
    try:
        merged = files.merge(*(File(b"".join(text), 0o100644) for text in (now, after, before)))
    except files.Conflict as conflict:
        assert 1 <= int(str(conflict)[1:]) <= len(now) + 1
        return
    result = merged.data.splitlines(keepends=True)
    assert [line for line in result if line.startswith(b"user")] == [
        line for line in now if line.startswith(b"user")
    ]
    assert not (set(after) - set(now)) & set(result), "a line that the user removed came back"
    assert not any(line.startswith(b"pi") for line in result)


BEFORE = {name: File(b"old\n", 0o100644) for name in "abc"}
AFTER = {name: File(b"new\n", 0o100644) for name in "abc"}


class Crash(BaseException):
    pass


@pytest.mark.parametrize("renames", range(5))
def test_an_undo_that_a_crash_cuts_short_is_whole_or_absent_afterwards(monkeypatch, renames):
    with Folder() as folder:
        folder.put(AFTER)
        plan, left, rename = (
            folder.history.plan(inverse(folder.changes(BEFORE, AFTER))),
            [renames],
            Path.replace,
        )

        def failing(path, target):
            if not left[0]:
                raise Crash
            left[0] -= 1
            return rename(path, target)

        with monkeypatch.context() as patch, pytest.raises(Crash):
            patch.setattr(Path, "replace", failing)
            folder.history.restore(plan)
        History(folder.root).finish_restoring()
        assert folder.get("abc") == (BEFORE if renames else AFTER)
        assert sorted(os.listdir(folder.root)) == list("abc")


def test_a_disk_that_fills_during_an_undo_changes_no_file_then_or_later(monkeypatch):
    def full(descriptor, mode):
        if len(os.listdir(folder.root)) > 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    with Folder() as folder:
        folder.put(AFTER)
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fchmod", full)
            folder.apply(inverse(folder.changes(BEFORE, AFTER)))
        History(folder.root).finish_restoring()
        assert folder.get("abc") == AFTER
        assert sorted(os.listdir(folder.root)) == list("abc")


def test_checkpoints_are_pruned_by_age_and_by_size_but_the_newest_stays(monkeypatch):
    with Folder() as folder:
        kept = folder.history
        for n, age in enumerate([history.MAX_AGE + 1, 0, 0, 0]):
            change = Change("/f", None, kept.keep(File(b"%d" % n * 100, 0)), time.time() - age)
            kept.checkpoint(str(n), "").changes.append(change)
        for limit, turns in ((10_000, "123"), (250, "23"), (1, "3")):
            monkeypatch.setattr(history, "MAX_BYTES", limit)
            kept.prune(None)
            assert [point.turn for point in History(folder.root).index.checkpoints] == list(turns)
            assert len(os.listdir(kept.folder)) == len(turns) + 1
        assert {path.stat().st_mode & 0o077 for path in [kept.folder, *kept.folder.iterdir()]} == {0}
        os.utime(kept.folder, (0, 0))
        history.sweep()
        assert not kept.folder.exists()


texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"\n", b"c", *(b"%d\n" % n for n in range(9))])).map(
    b"".join
)


@given(texts, texts)
@settings(max_examples=40)
def test_git_can_apply_a_diff_of_ours(old, new):
    assume(old != new)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "f")).write_bytes(old)
        diff = files.unified("f", files.File(old, 0), files.File(new, 0))
        subprocess.run(["git", "apply", "-p0"], input=diff.encode(), cwd=folder, check=True)
        assert path.read_bytes() == new


def test_a_line_that_ends_in_a_lone_cr_is_a_whole_line_of_a_diff():
    diff = files.unified("f", File(b"a\rb\r", 0), File(b"a\rc\r", 0))
    assert diff.splitlines()[2:] == ["@@ -1,2 +1,2 @@", " a", "-b", "+c"]


async def test_a_write_that_lands_as_a_shell_command_ends_is_recorded_once(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    recorder, path = Recorder(str(tmp_path), Launch(str(tmp_path), dict(os.environ))), tmp_path / "a"
    await recorder.before_shell("call")
    await recorder.before_write(str(path), None, "text")
    path.write_text("text")
    await recorder.after_shell("call")
    await recorder.after_write(str(path), None)
    assert [change.inferred for change in History(str(tmp_path)).undoable[0].changes] == [False]
