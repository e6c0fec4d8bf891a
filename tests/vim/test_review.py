""":PiReview, and the commands that undo and approve."""

import subprocess

from hypothesis import given
from hypothesis import strategies as st

from actors.checkpoints.files import File
from bridges.vim.hunks import Hunks
from tests.support.acp import kill_hub
from tests.support.home import bash, edit, write
from tests.support.vim import NORMAL, held

TEXT = "".join(f"line {n}\n" for n in range(1, 21))
THREE = TEXT.replace("line 2\n", "TWO\n").replace("line 10\n", "").replace("line 18\n", "line 18\nMORE\n")
DIFFS = "map(range(1, winnr('$')), 'getwinvar(v:val, \"&diff\")')"
texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"\xe9\n", b"\n", b"c", b"\r"]), max_size=12).map(
    b"".join
)


def review(vim, title):
    vim.keys(*NORMAL, ":PiReview", "Enter")
    vim.shows(title)


def press(vim, keys, title):
    vim.keys(*keys.split())
    vim.shows(title)


def commit_all(vim):
    script = "git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm start"
    subprocess.run(script, shell=True, cwd=vim.folder, env=vim.env, check=True)


@given(texts, texts, st.booleans())
def test_one_verdict_on_every_hunk_gives_that_side_byte_for_byte(old, new, keep):
    hunks = Hunks.of(File(old, 0o100644), File(new, 0o100644))
    assert bool(hunks.open) == (old != new)
    while hunks.open:
        hunks = hunks.judged(hunks.open[-1:], keep)
    assert hunks.after.data == (new if keep else old)
    assert hunks.shown()[0] == hunks.shown()[1]


def test_a_change_of_line_endings_alone_is_visible():
    (old, _), (new, _) = Hunks.of(File(b"a\r\nb\n", 0o100644), File(b"a\nb", 0o100644)).shown()
    assert (old, new) == (["a␍␊", "b␊"], ["a␊", "b"])


def test_hunks_are_kept_and_rejected_and_a_later_undo_takes_back_the_rest(start, folder, home):
    def crlf(text):
        return text.replace("\n", "\r\n").encode()

    (folder / "main.txt").write_bytes(crlf(TEXT))
    vim = start(home=home)
    vim.finish(write("main.txt", crlf(THREE).decode()))
    vim.file.write_bytes(crlf(THREE.replace("line 6", "mine")))
    review(vim, "main.txt (3 hunks) · file 1 of 1")
    assert vim.eval(f"[{DIFFS}, getline('.')]") == [[1, 1], "TWO"]
    press(vim, "X", "(2 hunks)")
    press(vim, "X", "(1 hunk)")
    press(vim, "uu", "(3 hunks)")
    assert b"TWO" in vim.file.read_bytes()
    press(vim, "]c X", "(2 hunks)")
    press(vim, "X", "(1 hunk)")
    press(vim, "Enter", "Review: kept 1 hunk, rejected 2.")
    wanted = TEXT.replace("line 6", "mine")
    assert vim.file.read_bytes() == crlf(wanted.replace("line 2\n", "TWO\n"))
    vim.becomes("[tabpagenr('$'), getbufline('main.txt', 10)]", [1, ["line 10"]])
    vim.finish()
    assert "-MORE" in vim.model_saw()
    vim.ex("PiSend /undo")
    vim.becomes("getbufline('main.txt', 2)", ["line 2"])
    assert vim.file.read_bytes() == crlf(wanted)
    vim.ex("PiSend /redo")
    vim.becomes("getbufline('main.txt', 2)", ["TWO"])
    vim.ex("PiSend /diff")
    vim.says("+TWO")
    assert vim.syntax_of("+TWO") == "diffAdded" and "MORE" not in vim.chat().rpartition("❯ /diff")[2]


def test_created_deleted_and_binary_files_are_one_hunk_each(vim):
    odd = "new/é 100% #1 | it's.py"
    (vim.folder / "a.bin").write_bytes(b"\0old")
    (vim.folder / "gone").write_bytes(b"caf\xe9\r\nend")
    commit_all(vim)
    vim.finish(write(odd, "import os\n# vim: ts=3\n"), bash(r"printf '\0newer' > a.bin; rm gone"))
    review(vim, f"{odd} (created) · file 1 of 3")
    assert vim.eval("&tabstop") != 3
    press(vim, "X", "a.bin (binary)")
    press(vim, "gX", "gone (deleted)")
    press(vim, "X", "rejected 3.")
    assert not (vim.folder / "new").exists() and (vim.folder / "a.bin").read_bytes() == b"\0old"
    assert (vim.folder / "gone").read_bytes() == b"caf\xe9\r\nend"
    review(vim, "No turn has changed a file")


def test_a_rejection_never_costs_the_users_own_edits(vim):
    vim.finish(edit("main.txt", "two", "TWO"))
    vim.becomes("getbufline(1, 2)", ["TWO"])
    vim.go_to_code()
    vim.keys("2GA!")
    review(vim, "(1 hunk)")
    press(vim, "X", "This file has unsaved changes")
    vim.ex("wall")
    press(vim, "X", "later edits are in the way at: main.txt:2")
    vim.keys("q")
    assert vim.eval("[tabpagenr('$'), bufname(), getline(2)]") == [1, "main.txt", "TWO!"]
    assert vim.file.read_text() == "one\nTWO!\nthree\n"


def test_a_review_spares_a_diff_makes_its_own_windows_and_is_deaf_to_autosave(start):
    vim = start(vimrc="let &laststatus += has('nvim')\nautocmd BufLeave,TextChanged * silent! wall")
    vim.finish(edit("main.txt", "two", "TWO"))
    vim.go_to_code()
    vim.ex("diffsplit other.txt")
    review(vim, "(1 hunk)")
    vim.keys("C-w", "h", ":wall", "Enter", "gt", "gt", ":q", "Enter")
    vim.becomes(f"[tabpagenr('$'), {DIFFS}]", [1, [1, 1, 0, 0]])
    vim.ex("call win_gotoid(bufwinid('__PiChat__')) | only")
    review(vim, "(1 hunk)")
    press(vim, "g Enter", "kept 1 hunk, rejected 0.")
    assert vim.windows() == ["__PiChat__"] and vim.file.read_text() == "one\nTWO\nthree\n"


def test_a_review_outlives_a_split_and_a_quick_undo_but_no_verdict_lands_after_a_crash(start, fake_home):
    vim = start(home=fake_home)
    vim.file.write_text(TEXT)
    vim.finish(write("main.txt", THREE))
    review(vim, "(3 hunks)")
    press(vim, "C-w s C-w j C-w c ]c Enter", "(2 hunks)")
    vim.keys("gXu")
    vim.says("Review: kept 1 hunk, rejected 2.")
    vim.shows("(2 hunks)")
    kill_hub(fake_home)
    press(vim, "X", "has forgotten which hunks you kept")
    assert vim.eval("tabpagenr('$')") == 1 and vim.file.read_text() == THREE


def test_a_save_during_a_shell_command_is_not_undone(vim):
    commit_all(vim)
    vim.go_to_code()
    vim.send(bash("touch made; " + held()["tools"][0]["args"]["command"] + "; rm go"))
    vim.until((vim.folder / "made").exists, "the command runs")
    vim.keys("dd", ":w", "Enter")
    review(vim, "pi is still working")
    (vim.folder / "go").touch()
    vim.says("Done.")
    vim.ex("PiSend /undo")
    vim.says("by your own hand:\n┃ - made\n┃ 1. Revert these too")
    vim.ex("PiAnswer 1")
    vim.says("main.txt: saved by an editor")
    assert vim.file.read_text() == "two\nthree\n" and not (vim.folder / "made").exists()


def test_the_real_pi_asks_with_highlighted_code_and_a_rewind_gives_the_prompt_back(start, home):
    vim = start(home=home)
    vim.ex("PiSend /approve edits")
    vim.says("Approvals: edits")
    vim.send(edit("main.txt", "two", "TWO"), bash("exit # ```"), words="shout")
    vim.says("+TWO\n three\n```\n┃ 1. Allow once")
    assert vim.syntax_of("+TWO") == "diffAdded"
    vim.ex("PiAnswer 1")
    vim.says("┏ Run bash?\n````sh\nexit # ```\n````\n")
    assert vim.syntax_of("exit") == "shStatement"
    vim.ex("PiAnswer Reject")
    vim.says("Done.")
    assert vim.lines("main.txt") == ["one", "TWO", "three"]
    vim.ex("PiSend /rewind 1 both")
    vim.until(lambda: vim.draft().startswith("shout @@"), "the prompt is back")
    vim.becomes("getbufline('main.txt', 2)", ["two"])
    assert "⚙ edit" not in vim.chat()
