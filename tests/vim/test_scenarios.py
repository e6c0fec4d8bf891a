"""vim-pi-chat's own scenarios. Each test's name starts with the scenario's."""

import os
import re
import signal

from bridges.vim.conversations import id_for
from tests.support.home import alive, bash, edit, pid_in, write
from tests.support.vim import NORMAL, extension, held, parallel, store

CHAT, THINKING = "__PiChat__", "__PiChatThinking__"
SLEEP = bash("echo $$ > tool.pid; exec sleep 300")


# Turns.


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


# Aborts and failures.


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
    vim.ex("PiAbort")
    vim.until(lambda: vim.draft() == "queued", "the abort has arrived")
    os.kill(pi, signal.SIGKILL)
    vim.becomes("PiChatStatusText()", "aborted")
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


# Tools.


def test_tools_a_call_shows_its_command_and_its_end(vim):
    vim.finish(bash("echo hi"))
    assert "  ⚙ bash echo hi\n  ✓ bash\n    │ hi\n" in vim.chat()


def test_fail_a_failed_tool_is_marked(vim):
    vim.finish(edit("main.txt", "absent", "x"))
    assert "  ⚙ edit main.txt\n  ✗ edit failed\n    │ Could not find" in vim.chat()


def test_toolout_five_lines_show_and_a_read_shows_none(vim):
    vim.finish(bash("seq 8"), {"tools": [{"name": "read", "args": {"path": "main.txt"}}]})
    assert "".join(f"    │ {n}\n" for n in range(1, 6)) + "    │ … 3 more lines\n" in vim.chat()
    assert "  ✓ read\n\n" in vim.chat()


def test_tooloutfail_with_output_off_only_a_failure_shows_any(start):
    vim = start(vimrc="let g:pi_chat_tool_output = 0")
    vim.finish(bash("echo fine"), bash("echo broken; exit 3"))
    assert "│ fine" not in vim.chat() and "  ✗ bash failed\n    │ broken" in vim.chat()


def test_diffedit_an_edit_shows_its_diff_in_colour(vim):
    vim.finish(edit("main.txt", "two", "TWO"))
    assert "     1 one\n    -2 two\n    +2 TWO\n     3 three\n  ✓ edit" in vim.chat()
    assert (vim.syntax_of("-2 two"), vim.syntax_of("+2 TWO")) == ("PiactDiffRemoved", "PiactDiffAdded")


def test_diffwrite_a_write_is_compared_with_the_disk_up_to_the_cap(start):
    vim = start(vimrc="let g:pi_chat_tool_diff_max = 4")
    vim.finish(write("main.txt", "one\n2\nthree\nfour\nfive\n"))
    assert "     1 one\n    -2 two\n    +2 2\n     3 three\n    … 2 more lines\n  ✓ write" in vim.chat()


def test_diffoff_no_diff_shows(start):
    vim = start(vimrc="let g:pi_chat_tool_diff = 0")
    vim.finish(edit("main.txt", "two", "TWO"))
    assert "  ⚙ edit main.txt\n  ✓ edit\n" in vim.chat()


# Reloads.


def test_reload_a_shrunk_file_leaves_no_tail_and_no_warning(vim):
    vim.finish(write("main.txt", "short\n"))
    vim.becomes("getbufline(1, 1, '$')", ["short"])
    vim.finish()
    assert "reloaded" not in vim.chat()  # the diff has said so
    vim.go_to_code()
    assert vim.eval("&modified") == 0
    vim.keys("A!", *NORMAL, ":w", "Enter")
    vim.until(lambda: vim.file.read_text() == "short!\n", "the write goes through unasked")


def test_diskchg_a_shell_command_reloads_too(vim):
    vim.finish(bash("echo new > main.txt"))
    vim.says("ℹ reloaded main.txt (changed on disk)")
    assert vim.lines("main.txt") == ["new"]


def test_paralleltools_each_call_reloads_as_it_ends(vim):
    (vim.folder / "b.txt").write_text("old\n")
    vim.go_to_code()
    vim.ex("split b.txt")
    slow = bash("until [ -e go ]; do sleep 0.02; done; echo slow > b.txt")
    vim.send(parallel(slow, edit("main.txt", "one", "quick")))
    vim.becomes("getbufline('main.txt', 1)", ["quick"])
    (vim.folder / "go").touch()
    vim.becomes("getbufline('b.txt', 1)", ["slow"])


# Thinking.


def test_think_shows_inline_when_asked(start):
    vim = start(vimrc="let g:pi_chat_show_thinking = 1")
    vim.finish({"think": "pondering", **bash("true")})
    assert "┊ pondering" in vim.lines()


def test_thinkoff_keeps_it_out_of_the_chat(vim):
    vim.finish({"think": "pondering", **bash("true")})
    assert not [line for line in vim.lines() if "pondering" in line and not line.startswith("❯")]
    assert "pondering" in vim.lines(THINKING)


def test_thinkpanel_is_read_only_scrolled_and_gathers_while_hidden(vim):
    assert vim.eval(f"[winheight(bufwinnr('{THINKING}')), winwidth(bufwinnr('{THINKING}'))]") == [15, 200]
    vim.ex("PiThinking")
    assert THINKING not in vim.windows()
    vim.finish({"think": "".join(f"thought {n}\n" for n in range(60)), **bash("true")}, words="why")
    vim.ex("PiThinking")
    vim.until(lambda: re.search(r"^thought 59$", vim.screen(), re.M), "the newest thought shows")
    assert vim.lines(THINKING)[0].startswith("──── why")
    assert vim.eval(f"getbufvar('{THINKING}', '&modifiable')") == 0


def test_leak_with_the_thinking_panel_focused_each_text_goes_to_its_own(vim):
    vim.keys(*NORMAL, "C-w", "b")
    vim.finish({"think": "private", "text": "public", **bash("true")})
    assert vim.eval("bufname()") == THINKING
    assert {"private", "public"} & set(vim.lines()) == {"public"}
    assert {"private", "public"} & set(vim.lines(THINKING)) == {"private"}


def test_markdown_is_highlighted_and_fenced_code_in_its_language(vim):
    text = "# Head\n**bold** *slant* `code` [a](b)\n- item\n> quote\n```py\nimport os\n```\nafter\n```\nopen"
    vim.finish({"text": text, **bash("true")})
    found = [
        vim.syntax_of(part) for part in ("# Head", "bold**", "*slant", "code`", "[a]", "- item", "> quo")
    ]
    assert found == [
        f"Piact{name}" for name in ("Heading", "Bold", "Italic", "Code", "Link", "List", "Quote")
    ]
    vim.shows("bold *slant* code [a](b)")
    assert [vim.syntax_of(part) for part in ("import os", "after", "Ω")] == ["pythonInclude", "", ""]


# Extensions.


def test_notify_shows_with_its_level(vim):
    for level, mark in (("info", "ℹ"), ("warning", "⚠"), ("error", "⛔")):
        vim.send(extension(method="notify", message=f"an {level}", notifyType=level))
        vim.says(f"{mark} an {level}")


def test_notifycursor_a_late_notice_leaves_the_cursor_in_the_draft(vim):
    vim.send(held(), extension(method="notify", message="late"))
    vim.keys("abcd", "Left", "Left")
    vim.becomes("col('.')", 7)
    (vim.folder / "go").touch()
    vim.says("ℹ late")
    vim.type("-")
    assert vim.draft() == "ab-cd"


def test_dialogs_are_answered_refused_and_cancelled(vim):
    def ask(method, **fields):
        vim.send({"dialog": {"method": method, "title": "Well?", **fields}})
        vim.says("┏ Well?")
        vim.keys("C-a")

    def answered(value):
        vim.until(lambda: re.search(rf"\nAnswer: {re.escape(value)}\n[^❯⏳]*❯ $", vim.chat()), value)

    ask("confirm", message="Sure")
    vim.pick(2)
    answered("false")
    ask("confirm", message="Sure")
    vim.pick(None)
    vim.says("Well? → cancelled")
    ask("select", options=["red", "green"])
    vim.pick(2)
    answered('"green"')
    ask("input", placeholder="a hint")
    assert vim.eval("getline(1, '$')") == [""] and "(a hint)" in vim.chat()
    vim.keys("Enter")
    answered('""')
    ask("input")
    vim.keys("no", "Escape")
    answered("null")


# The context file.


def test_pifile_the_model_is_told_of_the_file_and_the_chat_is_not(start, folder):
    vim = start("sub/new.txt")
    vim.finish(bash("pwd"))
    hint = "(not saved to disk yet; create it when I ask for new content)."
    assert f"The file I am working on is: {folder}/sub/new.txt {hint}" in vim.model_saw()
    assert "The file I am" not in vim.chat() and f"│ {folder}\n" in vim.chat()


def test_pifilecmd_sets_and_shows_the_context_file(vim):
    vim.keys(*NORMAL, r":PiFile a\ b\%.txt", "Enter")
    vim.says(f"ℹ context file: {vim.folder}/a b%.txt")
    assert f"context file: {vim.folder}/a b%.txt" in vim.eval("execute('PiFile')")
    vim.go_to_code()
    vim.finish()
    assert f"{vim.folder}/a b%.txt" in vim.model_saw()


def test_trackfile_a_switch_costs_no_turn_and_is_told_once(vim):
    vim.finish()
    vim.go_to_code()
    for name in ("b.txt", "c.txt"):
        vim.ex(f"edit {name}")
        vim.says(f"context file: {vim.folder}/{name}")
    assert len(vim.requests()) == 1
    vim.finish()
    assert f"I switched the file I am working on to: {vim.folder}/c.txt" in vim.model_saw(last=True)
    assert "b.txt" not in vim.model_saw()
    vim.finish()
    assert f"The file I am working on is: {vim.folder}/c.txt" in vim.model_saw(last=True)


# Conversations.


def test_sessionid_each_file_has_its_own_stable_id(vim):
    vim.finish()
    vim.go_to_code()
    vim.ex("PiClose | edit b.txt | PiOpen")
    vim.finish()
    assert vim.stored().keys() == {id_for(str(vim.file)), id_for(str(vim.folder / "b.txt"))}


def test_resume_the_conversation_is_back_after_a_quit(start):
    vim = start()
    vim.finish(words="the walrus")
    vim.quit()
    vim = start()
    vim.says("↻ resumed this file's pi session")
    assert "❯ the walrus" in vim.chat()
    vim.finish()
    assert "the walrus" in vim.model_saw()


def test_resumefmt_context_lines_and_dead_branches_are_hidden(start, shared_home, folder):
    lead = (
        "The file I am working on is: /a (b).txt (read it with your read tool; edit it in place when asked)."
    )
    switch = "I switched the file I am working on to: /c.txt (read it if you need its contents)."
    messages = [("user", f"{lead}\nkept"), ("assistant", "yes"), ("user", "dead"), ("user", switch, 1)]
    store(shared_home, folder, id_for(str(folder / "main.txt")), *messages)
    vim = start()
    vim.says("❯ kept\n\nyes\n\nℹ pi-chat: context file switched: /c.txt\n")
    assert "dead" not in vim.chat() and "working on" not in vim.chat()


def test_resumethink_past_thinking_returns(start, shared_home, folder):
    thought = [{"type": "thinking", "thinking": "old thought"}, {"type": "text", "text": "old answer"}]
    store(shared_home, folder, id_for(str(folder / "main.txt")), ("user", "why"), ("assistant", thought))
    vim = start()
    vim.says("old answer")
    assert vim.lines(THINKING) == ["──── why", "", "old thought"]


def test_nosession_nothing_is_kept(start, shared_home):
    vim = start(vimrc="let g:pi_chat_no_session = 1")
    vim.finish()
    disposable = shared_home.root / ".local/state/piact/disposable"
    assert not vim.stored() and list(disposable.iterdir())
    vim.ex("PiClose")
    vim.until(lambda: not list(disposable.iterdir()), "the conversation is erased")


def test_restart_a_new_pi_has_the_same_conversation(vim):
    pi = vim.pi()
    vim.ex("PiRestart")
    vim.says("pi restarted")
    assert not alive(pi) and vim.pi() != pi
    assert vim.chat().count("⚙ bash") == 2 and len(vim.stored()) == 1


def test_clear_keeps_the_id_and_archives_the_past_for_the_picker(vim):
    vim.finish(words="the walrus")
    vim.ex("PiClear")
    vim.says("pi chat: new session")
    vim.finish()
    assert "walrus" not in vim.model_saw() + vim.stored()[id_for(str(vim.file))]
    vim.ex("PiSessions search WALRUS")
    vim.pick(1)
    vim.says("❯ the walrus")


def test_clearwipe_the_old_lines_are_gone_from_both_panels(vim):
    vim.finish({"think": "old", **bash("seq 9")})
    vim.ex("PiClear")
    vim.becomes(f"getbufline('{CHAT}', 1)", ["pi chat: new session"])
    assert len(vim.lines()) == 5 and vim.lines(THINKING) == [""]


def test_cleardir_an_inherited_conversation_is_spared(start, shared_home, folder):
    inherited = store(shared_home, folder, id_for(str(folder)), ("user", "of the folder"))
    vim = start()
    vim.says("↻ resumed this folder's pi session")
    vim.ex("PiClear")
    vim.says("pi chat: new session")
    vim.finish()
    assert "of the folder" in inherited.read_text() and "Ω" not in inherited.read_text()
    assert "Ω" in vim.stored()[id_for(str(vim.file))]


# Windows.


def test_close_stops_the_turn_and_pi(vim):
    pi = vim.pi()
    vim.send(SLEEP)
    tool = pid_in(vim.folder / "tool.pid")
    vim.ex("PiClose")
    vim.until(lambda: not alive(tool) and not alive(pi), "the tool and pi end")
    assert vim.windows() == ["main.txt"] and vim.eval("mode()") == "n"


def test_closethink_both_buffers_are_destroyed(vim):
    vim.finish({"think": "old", **bash("true")})
    vim.ex("PiThinking | PiClose")
    assert vim.eval("map(getbufinfo(), 'bufname(v:val.bufnr)')") == ["main.txt"]


def test_park_a_hidden_chat_finishes_its_turn_then_frees_its_pi(vim):
    pi = vim.pi()
    vim.send(held())
    vim.says("⏳")
    vim.keys(*NORMAL, ":q", "Enter")
    vim.shows("pi is still working")
    (vim.folder / "go").touch()
    vim.until(lambda: not alive(pi), "pi ends")
    vim.becomes("PiChatStatusText()", "agent stopped")
    vim.keys(f":vert sbuffer {CHAT}", "Enter")
    vim.shows("Done.")
    vim.becomes("PiChatStatusText()", "pi chat")
    assert vim.pi() != pi


def test_panelguard_a_file_opened_in_a_panel_goes_to_the_file_window(vim):
    (vim.folder / "b.txt").write_text("1\n2\n3\n")
    vim.keys(*NORMAL, ":e +3 b.txt", "Enter")
    vim.until(lambda: vim.windows() == ["b.txt", CHAT, THINKING], "the chat is back")
    assert vim.eval("[winnr(), line('.'), &wrap && &linebreak]") == [1, 3, 0]
    vim.keys("C-w", "b", ":b main.txt", "Enter")
    vim.until(lambda: vim.windows() == ["main.txt", CHAT, THINKING], "the thinking panel is back")


def test_quitx_in_the_last_file_window_writes_and_exits(vim):
    vim.go_to_code()
    vim.keys("dd")
    vim.quit(":x")
    assert vim.file.read_text() == "two\nthree\n"


def test_quitkeep_other_quits_leave_the_rest(vim):
    vim.go_to_code()
    vim.keys(":split", "Enter", ":q", "Enter", ":help", "Enter", ":q", "Enter")
    assert vim.windows() == ["main.txt", CHAT, THINKING]
    vim.keys("C-w", "l", ":q", "Enter")
    assert vim.windows() == ["main.txt", THINKING]
    vim.keys("C-w", "t", ":only", "Enter")
    assert vim.windows() == ["main.txt"]


def test_quitoff_the_panels_stay(start):
    vim = start(vimrc="let g:pi_chat_quit_with_last_window = 0")
    vim.go_to_code()
    vim.keys(":q", "Enter")
    assert vim.windows() == [CHAT, THINKING]
