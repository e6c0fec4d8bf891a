"""/diff, /undo, /redo and /rewind, as a user runs them."""

import base64
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import vim
from tests.support.acp import AcpError, Editor
from tests.support.home import DEADLINE, bash, edit, script, wait_for, write

TEXT = "".join(f"line {n}\n" for n in range(1, 11))
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
OPENS_ON_STEERING = """import { writeFileSync } from "node:fs";
export default (pi) => pi.on("input", (event) => {
  if (event.streamingBehavior && event.text.includes("late")) writeFileSync(`${process.env.HOME}/go`, "");
});"""


def chat(home):
    editor = Editor(home)
    return editor, editor.new_session()


def command(editor, session, text, *presses):
    editor.forget()
    turn = editor.prompt(session, text)
    for name in presses:
        editor.choose(editor.question(), name)
    return editor.said(turn)


def git(home, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    return subprocess.run(
        ["git", *identity, *arguments], cwd=home.project, env=home.env, check=True, capture_output=True
    ).stdout


def contents(folder):
    return {
        path.relative_to(folder): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.read_bytes(),
        )
        for path in folder.rglob("*")
        if not path.is_dir() and ".git" not in path.relative_to(folder).parts
    }


def repository(home):
    for name, data in {
        "clean": b"clean\n",
        "gone": b"x\r\ny",
        "dirty": b"1\n",
        "run": b"",
        ".gitignore": b"built/\n",
    }.items():
        (home.project / name).write_bytes(data)
    (home.project / "link").symlink_to("clean")
    git(home, "init")
    git(home, "add", ".")
    git(home, "commit", "-m", "first")
    (home.project / "dirty").write_text("2\n")
    (home.project / os.fsdecode(b"odd \xff")).write_bytes(b"\0\1")


def test_turns_are_undone_one_by_one_after_a_restart_and_the_users_edit_stays(home):
    (path := home.project / "a.txt").write_text(TEXT)
    editor, session = chat(home)
    editor.turn(session, script(edit("a.txt", "line 2\n", "two\n")))
    editor.turn(session, script(write("new/deep/b.txt", "b"), edit("a.txt", "line 5", "five")))
    last, whole = command(editor, session, "/diff"), command(editor, session, "/diff all")
    assert "\n\n```diff\n--- " in last and "\n line 4\n-line 5\n+five\n" in last
    assert "+five" in last and "+two" not in last and "+five" in whole and "+two" in whole
    subprocess.run(["piact", "stop"], env=home.env, check=True)
    path.write_text(path.read_text().replace("line 9", "mine"))
    asked = len(home.model.requests())
    assert "removed" in command(editor, session, "/undo")
    assert not (home.project / "new").exists()
    command(editor, session, "/undo")
    assert path.read_text() == TEXT.replace("line 9", "mine")
    assert "No turn has changed" in command(editor, session, "/undo")
    command(editor, session, "/redo")
    assert path.read_text() == TEXT.replace("line 9", "mine").replace("line 2", "two")
    command(editor, session, "/redo")
    assert "five" in path.read_text() and (home.project / "new/deep/b.txt").read_text() == "b"
    assert len(home.model.requests()) == asked
    editor.turn(session, "next")
    assert "took back your file changes" in home.model_saw()


def test_a_conflict_changes_nothing_and_names_the_line(fake_home):
    (path := fake_home.project / "a.txt").write_text(TEXT)
    editor, session = chat(fake_home)
    editor.turn(session, script(write("b.txt", "b"), edit("a.txt", "line 5", "five"), bash("true")))
    path.write_text(path.read_text().replace("five", "FIVE"))
    before = contents(fake_home.project)
    with pytest.raises(AcpError, match=r"a\.txt:5"):
        editor.turn(session, "/undo")
    assert contents(fake_home.project) == before
    assert "no git work tree" in command(editor, session, "/diff")


def test_a_shells_changes_come_back_after_a_question_and_git_is_untouched(home):
    repository(home)
    before = contents(home.project)
    editor, session = chat(home)
    inside = contents(home.project / ".git")
    work = "echo more >> clean; rm gone odd*; echo 3 > dirty; chmod +x run; ln -sf dirty link; echo n > made"
    editor.turn(session, script({"tools": bash(work)["tools"] + write("exact", "e")["tools"]}))
    after = contents(home.project)
    assert "Nothing was changed" in command(editor, session, "/undo", "Change nothing")
    assert contents(home.project) == after
    command(editor, session, "/undo", "Revert these too")
    assert contents(home.project) == before
    command(editor, session, "/redo")
    assert contents(home.project) == after
    assert contents(home.project / ".git") == inside


def test_changes_that_a_shell_commits_are_covered_and_files_that_git_ignored_are_never_removed(fake_home):
    repository(fake_home)
    (fake_home.project / "built").mkdir()
    (fake_home.project / "built/precious").write_text("kept")
    before = contents(fake_home.project)
    editor, session = chat(fake_home)
    commit = "git -c user.name=t -c user.email=t@example.invalid commit -qam second"
    editor.turn(session, script(bash(f"echo more >> clean; : > .gitignore; {commit}")))
    assert "committed stays" in command(editor, session, "/undo", "Revert these too")
    assert contents(fake_home.project) == before


def test_the_files_that_vim_keeps_beside_a_file_are_no_change_of_a_shell_commands(fake_home):
    repository(fake_home)
    (fake_home.project / ".dirty.swp").write_text("open in Vim")
    editor, session = chat(fake_home)
    editor.turn(session, script(bash("rm .dirty.swp; mkdir a; touch .swp a/.b.swo .c.un~ .d.svg e.swp")))
    assert re.findall(r"\+\+\+ (.*)", command(editor, session, "/diff")) == [".d.svg", "e.swp"]


def test_another_conversations_save_during_a_shell_command_is_left_out(fake_home):
    repository(fake_home)
    editor, session = chat(fake_home)
    on, go = fake_home.root / "on", fake_home.root / "go"
    turn = editor.prompt(
        session, script(bash(f"echo x > made; touch {on}; until [ -e {go} ]; do sleep 0.02; done"))
    )
    wait_for(on.exists, "the command runs")
    editor.turn(editor.new_session(), script(write("clean", "theirs\n")))
    go.touch()
    turn.result(DEADLINE)
    assert "another conversation" in command(editor, session, "/undo", "Revert these too")
    assert (fake_home.project / "clean").read_text() == "theirs\n"
    assert not (fake_home.project / "made").exists()


def test_a_shell_command_that_the_hubs_death_cut_short_is_covered(fake_home):
    repository(fake_home)
    before = contents(fake_home.project)
    editor, session = chat(fake_home)
    turn = editor.prompt(session, script(bash("echo x > clean; touch ../on; sleep 300")))
    wait_for((fake_home.root / "on").exists, "the command runs")
    status = json.loads(subprocess.check_output(["piact", "ps", "--json"], env=fake_home.env))
    os.kill(status["hub"]["pid"], signal.SIGKILL)
    turn.result(DEADLINE)
    command(editor, session, "/undo", "Revert these too")
    assert contents(fake_home.project) == before


def test_a_write_whose_checkpoint_cannot_be_saved_is_refused_and_the_file_stays_whole(fake_home):
    (path := fake_home.project / "a.txt").write_text(TEXT * 3000)
    editor = Editor(fake_home, command=("sh", "-c", "ulimit -f 200; exec piact acp"))  # as a full disk does
    editor.turn(editor.new_session(), script(write("a.txt", "short")))
    assert "The checkpoint failed" in json.dumps(editor.cards())
    assert path.read_text() == TEXT * 3000


@pytest.mark.parametrize("scope", ["both", "conversation", "files"])
def test_rewind_goes_back_and_keeps_the_abandoned_branch_in_pis_file(home, scope):
    editor, session = chat(home)
    for word in ("FIRST", "SECOND", "THIRD"):
        editor.turn(session, f"{word} " + script(write("a.txt", word.lower())))
    said = command(editor, session, f"/rewind 2 {scope}")
    assert "SECOND" in said
    assert (home.project / "a.txt").read_text() == ("third" if scope == "conversation" else "first")
    subprocess.run(["piact", "stop"], env=home.env, check=True)
    editor.turn(session, "next")
    assert "FIRST" in home.model_saw() and ("THIRD" in home.model_saw()) == (scope == "files")
    assert "THIRD" in home.session_files()[0].read_text()


def test_rewind_asks_for_what_was_not_given_and_names_a_bad_count(fake_home):
    editor, session = chat(fake_home)
    editor.turn(session, "only")
    assert "from 1 to 1" in command(editor, session, "/rewind 7")
    assert "Went back" in command(editor, session, "/rewind", "1. “only”", "The conversation only")
    editor.turn(session, "again")
    assert "only" not in fake_home.model_saw()


def test_deleting_a_conversation_erases_its_checkpoints(fake_home):
    editor, session = chat(fake_home)
    editor.turn(session, script(write("a.txt", "text")))
    checkpoints = fake_home.hub_log.with_name("checkpoints")
    assert list(checkpoints.iterdir())
    editor.call("session/delete", sessionId=session)
    assert not list(checkpoints.iterdir())


def test_undo_spares_a_file_that_was_renamed_only_in_letter_case(fake_home):
    (fake_home.project / "readme").write_text("only copy")
    git(fake_home, "init")
    editor, session = chat(fake_home)
    # Where case counts, a hard link gives one file both names, as a disk that ignores case does.
    editor.turn(session, script(write("other", ""), bash("ln readme README || mv readme README")))
    assert "ignores letter case" in command(editor, session, "/undo")
    assert (fake_home.project / "README").read_text() == "only copy"


def test_an_edit_that_would_spoil_a_latin_1_file_is_refused_and_a_whole_rewrite_is_not(home):
    (path := home.project / "a.txt").write_bytes(b"caf\xe9\nold\n")
    editor, session = chat(home)
    editor.turn(session, script(edit("a.txt", "old", "new")))
    assert path.read_bytes() == b"caf\xe9\nold\n" and "not UTF-8" in home.model_saw()
    editor.turn(session, script(write("a.txt", "café\n")))
    assert path.read_text() == "café\n"


def test_rewind_gives_a_prompts_images_back_as_files_that_outlive_later_turns(home):
    editor, session = chat(home)
    editor.turn(session, "look", {"type": "image", "mimeType": "image/png", "data": PIXEL})
    (path,) = re.findall(r"`(/\S+\.png)`", command(editor, session, "/rewind 1 conversation"))
    assert "no turn to continue" in command(editor, session, "/retry")  # only pi's system message is left
    editor.turn(session, script(write("a.txt", "a")))
    assert Path(path).read_bytes() == base64.b64decode(PIXEL)


def test_rewinding_a_steering_prompt_keeps_what_the_model_did_before_it_read_that(home):
    git(home, "init")
    home.install_extension(OPENS_ON_STEERING)
    editor, session = chat(home)
    held = bash("touch early ~/on; until [ -e ~/go ]; do sleep 0.02; done")
    turn = editor.prompt(session, script(held))
    wait_for((home.root / "on").exists, "the command runs")
    editor.turn(session, script(write("late", "")))
    turn.result(DEADLINE)
    command(editor, session, "/rewind 1 both")
    assert sorted(os.listdir(home.project)) == [".git", "early"]


def test_redo_brings_back_changes_that_a_save_had_overwritten(fake_home):
    (path := fake_home.project / "a.txt").write_text(TEXT)
    editor, session = chat(fake_home)
    editor.turn(session, script(edit("a.txt", "line 5", "five")))
    assert "takes no arguments" in command(editor, session, "/redo b.txt")
    path.write_text(mine := TEXT.replace("line 9", "mine"))
    assert "no file needed a change" in command(editor, session, "/undo")
    command(editor, session, "/redo")
    assert path.read_text() == mine.replace("line 5", "five")


def test_a_turn_that_changed_only_what_is_not_covered_says_so(fake_home):
    git(fake_home, "init")
    editor, session = chat(fake_home)
    editor.turn(session, script(bash("dd if=/dev/null of=big bs=1048576 seek=33")))
    for name in ("/diff", "/undo"):
        assert "big: over 32 MB" in command(editor, session, name)


def test_autocompact_says_when_the_projects_own_setting_beats_it(home):
    (home.project / ".pi").mkdir()
    (home.project / ".pi/settings.json").write_text('{"compaction": {"enabled": true}}')
    (home.agent_dir / "trust.json").write_text(json.dumps({str(home.project): True}))
    assert "beats it" in command(*chat(home), "/autocompact off")


def test_reload_reads_changed_instructions_and_extensions(home):
    editor, session = chat(home)
    editor.turn(session, "FIRST")
    (home.project / "AGENTS.md").write_text("NEW-RULE")
    home.install_extension('export default (pi) => pi.registerCommand("added", { handler() {} });')
    editor.turn(session, "/reload")
    editor.turn(session, "next")
    assert "NEW-RULE" in home.model_saw() and "FIRST" in home.model_saw() and "added" in editor.commands()


def test_a_repository_of_dotfiles_does_not_make_the_whole_home_a_part_of_each_turn(fake_home):
    git(fake_home, "init", fake_home.root)
    (fake_home.root / "key").write_text("PRIVATE")
    editor, session = chat(fake_home)
    editor.turn(session, script(write("a.txt", "a"), bash("touch ~/unrelated")))
    assert not any(b"PRIVATE" in kept.read_bytes() for kept in fake_home.hub_log.parent.glob("check*/*/*"))
    assert "your home folder" in command(editor, session, "/undo")


def test_a_file_that_another_saved_is_left_out_even_if_the_command_changes_it_afterwards(fake_home):
    repository(fake_home)
    editor, session = chat(fake_home)
    work = "touch ~/on; until [ -e ~/go ]; do sleep 0.02; done; echo x >> clean"
    turn = editor.prompt(session, script(bash(work)))
    wait_for((fake_home.root / "on").exists, "the command runs")
    editor.turn(editor.new_session(), script(write("clean", "theirs\n")))
    (fake_home.root / "go").touch()
    turn.result(DEADLINE)
    assert "clean: saved by" in command(editor, session, "/diff")


def test_undo_rest_gets_past_a_conflict_and_removes_a_new_file_that_a_reject_emptied(fake_home):
    (path := fake_home.project / "a.txt").write_text(TEXT)
    editor, session = chat(fake_home)
    editor.turn(session, script(write("earlier", "e")))
    editor.turn(session, script(write("new", "n"), edit("a.txt", "line 5", "five")))
    (fake_home.project / "new").write_text("")
    path.write_text(mine := TEXT.replace("line 5", "mine"))
    assert "/undo rest" in command(editor, session, "/undo")
    assert "left a.txt" in command(editor, session, "/undo rest")
    command(editor, session, "/undo")
    assert os.listdir(fake_home.project) == ["a.txt"] and path.read_text() == mine


def test_the_changelog_is_shown_without_its_markup(home):
    said = command(*chat(home), "/changelog")
    assert "Fixed" in said and "The rest is in" in said and "###" not in said and "](" not in said


def test_a_fork_can_take_back_the_turns_that_it_shows(fake_home):
    editor, session = chat(fake_home)
    editor.turn(session, script(write("made", "text")))
    fork = editor.call("session/fork", sessionId=session, cwd=str(fake_home.project), mcpServers=[])
    editor.turn(fork["sessionId"], "/undo")
    assert not (fake_home.project / "made").exists()
    assert "+text" in editor.said(editor.prompt(session, "/diff"))


def test_session_answers_during_a_turn_where_prompts_queue(fake_home):
    editor = vim.Editor(fake_home, "vim", fake_home.project)
    editor.ex("PiOpen")
    editor.ex("PiSend first")
    editor.says("Echo: first")
    editor.ex(f"PiSend {script(bash('sleep 300'))}")
    editor.ex("PiSend /session")
    editor.says("Context: ")
