"""Turns, and how they are aborted or fail."""

import os
import re
import signal
from contextlib import suppress

from tests.support.home import alive, bash, edit, pid_in
from tests.support.vim import CHAT, NORMAL, SLEEP, THINKING, held


def test_multi_two_typed_prompts_are_both_answered(vim):
    for text in ("first", "second"):
        vim.type(text)
        vim.keys("Enter")
        vim.says(f"❯ {text}\n\nEcho: {text}")
    assert vim.windows() == ["main.txt", CHAT, THINKING]


def test_working_shows_during_a_turn_and_not_after(vim):
    assert vim.status() == "pi chat"
    vim.send(held())
    vim.says("⏳ pi is working…")
    vim.until(lambda: re.search(r"[⠋-⠿] pi is working [1-9]\d*s", vim.screen()), "the status line counts")
    (vim.folder / "go").touch()
    vim.becomes("PiChatStatusText()", "pi chat")
    assert "⏳" not in vim.chat()


def test_pisend_sends_from_the_code_window_and_alone_goes_to_the_prompt(vim):
    vim.go_to_code()
    vim.ex("PiSend 'it | is \"text\" %'")
    vim.says('❯ it | is "text" %\n')
    assert vim.eval("winnr()") == 1
    vim.keys(":PiSend", "Enter")
    assert vim.eval("[bufname(), mode()]") == [CHAT, "i"]


def test_queue_a_prompt_typed_during_a_turn_waits_and_is_shown(vim):
    vim.send(held())
    vim.says("⚙ bash")
    vim.type("later")
    vim.keys("Enter")
    vim.says("↳ queued: later")
    assert vim.chat().count("⏳") == 1
    (vim.folder / "go").touch()
    vim.says("Done.\n\n❯ later\n\nEcho: later")
    assert "↳" not in vim.chat()


def test_nldelta_a_delta_that_starts_a_line_repeats_nothing(vim):
    vim.send({"text": "first", "last": "\nsecond", "delay": 0.06})
    vim.says("second\n\n❯")
    assert vim.lines()[-5:] == ["", "first", "second", "", "❯ "]


def test_blankgap_there_are_never_two_blank_lines(vim):
    vim.finish({"text": "\n\n\na\n\n\n\nb\n\n\n", **bash("true")}, {"text": "\n\n", **bash("true")})
    assert "a\n\nb" in vim.chat() and "\n\n\n" not in vim.chat()


def test_cursorprompt_the_cursor_ends_behind_the_mark(vim):
    vim.type("hi")
    vim.keys("Enter")
    vim.says("Echo: hi")
    assert vim.eval("[line('$') - line('.'), col('.'), mode()]") == [0, 5, "i"]


def test_stash_a_draft_survives_pisend_and_parking(vim):
    vim.keys("half", "C-j", "typed")
    vim.finish()
    vim.keys(*NORMAL, ":q", "Enter")
    vim.ex("PiOpen")
    assert vim.draft() == "half\ntyped"
    assert vim.lines("main.txt") == ["one", "two", "three"]


def test_modelstatus_the_status_line_names_the_model(vim):
    vim.shows("stand-in/echo")
    assert vim.eval("PiChatStatusModel()") == " stand-in/echo "


def test_stall_a_long_run_is_warned_of_once_and_goes_on(start):
    vim = start(vimrc="let g:pi_chat_run_timeout = 1")
    vim.send(held())
    vim.says("⏱ pi run exceeded 1s - may be stuck; :PiClose to force-stop")
    assert vim.status().endswith("(long run: :PiClose to stop)")
    (vim.folder / "go").touch()
    vim.says("Done.")
    assert vim.chat().count("⏱") == 1


def test_abort_ends_the_turn_and_its_tool(vim):
    vim.send(SLEEP)
    tool = pid_in(vim.folder / "tool.pid")
    vim.keys("C-c")
    vim.until(lambda: not alive(tool), "the tool ends")
    vim.becomes("PiChatStatusText()", "aborted")
    assert "⏳" not in vim.chat()


def test_abortresume_the_next_prompt_is_answered(vim):
    vim.send({"text": "begun", "hang": 300})
    vim.says("\nbegun")
    vim.ex("PiAbort")
    vim.finish()
    assert vim.status() == "pi chat"


def test_abortreplay_the_real_pi_is_aborted_in_a_tool_and_answers_again(start, home):
    vim = start(home=home)
    vim.send(SLEEP)
    pid_in(vim.folder / "tool.pid")
    vim.ex("PiAbort")
    vim.says("✗ bash failed")
    vim.finish(edit("main.txt", "two", "TWO"))
    assert "    -2 two\n    +2 TWO\n     3 three\n  ✓ edit" in vim.chat()
    vim.becomes("getbufline(1, 2)", ["TWO"])


def test_abortdeath_pi_dies_during_an_abort_and_the_chat_goes_on(vim):
    pi = vim.pi()
    vim.send({"text": "begun", "hang": 300})
    vim.says("\nbegun")
    os.kill(pi, signal.SIGSTOP)
    vim.type("queued")
    vim.keys("Enter")
    vim.says("↳ queued")
    vim.ex("PiAbort | PiFile next.txt")
    vim.says("next.txt")  # so the abort has arrived
    with suppress(ProcessLookupError):  # on a slow machine, the hub has lost patience first
        os.kill(pi, signal.SIGKILL)
    vim.becomes("PiChatStatusText()", "aborted")
    vim.until(lambda: vim.draft() == "queued", "the prompt comes back")
    assert "⏳" not in vim.chat()
    assert vim.pi() != pi


def test_crash_the_turn_heals_with_one_notice(vim):
    vim.finish({"text": "begun", "crash": True, "once": True, **bash("true")})
    assert vim.chat().count("⚠") == 1 and "Continuing the turn" in vim.chat()


def test_reject_a_refused_prompt_shows_why_and_the_chat_is_idle(vim):
    vim.send({"status": 400})
    vim.says("scripted provider failure")
    vim.becomes("PiChatStatusText()", "pi chat")
    assert "⏳" not in vim.chat()
