"""Choosing, sharing and keeping conversations, and what happens when a process dies."""

import json
import os
import re
import signal
import subprocess

from bridges.vim.conversations import id_for
from bridges.vim.editor import RUNTIME
from tests.support.home import alive, bash, pid_in
from tests.support.vim import NORMAL, SLEEP, held, store


def test_the_model_and_the_effort_are_completed_picked_and_shown(vim):
    vim.becomes("getcompletion('PiModel 2', 'cmdline')", ["stand-in/echo-2"])
    assert vim.eval("getcompletion('PiEffort hi', 'cmdline')") == ["high"]
    vim.ex("PiEffort high")
    vim.says("ℹ Thinking: high")
    vim.ex("PiModel")
    vim.pick(2)
    vim.finish()
    assert vim.requests()[-1]["model"] == "echo-2"
    vim.shows("0.1%/2M $0.00  stand-in/echo-2")


def test_conversations_are_named_forked_started_and_picked(vim):
    vim.finish(words="the walrus")
    vim.ex("PiSessions name Tusks")
    vim.says("Named the conversation Tusks")
    vim.ex("PiSessions fork")
    vim.says("pi chat: forked")
    vim.finish(words="the carpenter")
    assert "walrus" in vim.model_saw() and "carpenter" not in vim.stored()[id_for(str(vim.file))]
    vim.ex("PiSessions new")
    vim.says("pi chat: new session")
    vim.ex("PiSessions search oysters")
    vim.says("holds 'oysters'")
    vim.ex("PiSend /new")
    vim.until(lambda: "oysters" not in vim.chat(), "pi's own command starts one too")
    vim.ex("PiSessions")
    vim.shows("Tusks")
    vim.pick(2)
    vim.says("❯ the walrus")
    assert "carpenter" not in vim.chat()


def test_a_working_conversation_is_not_forked_and_is_left_with_a_warning(vim):
    vim.send(held())
    vim.says("⚙ bash")
    vim.ex("PiSessions fork")
    vim.says("a copy would have half a turn")
    vim.ex("PiSessions new")
    vim.says("⚠ pi is still working in the conversation that you left")
    (vim.folder / "go").touch()
    vim.keys(*NORMAL)
    assert "No chat is open in this tab" in vim.eval("execute(['tabnew', 'PiReview'])")


def test_the_companion_opens_alone_and_has_one_conversation(start, program, home):
    vim = start(home=home, command=[program], vimrc=f"set runtimepath+={RUNTIME}")
    vim.ex("PiCompanion the walrus")
    vim.shows("Echo: the walrus")
    vim.ex("PiSessions")
    vim.shows("The companion has one conversation")
    vim.ex("PiClear")
    vim.becomes("getline(1)", "pi companion: new session")
    assert not re.search("walrus|Archived", vim.screen())


def test_each_tab_has_a_chat_of_its_own(vim):
    vim.send(held())
    vim.keys("draft one", *NORMAL, ":tabedit b.txt", "Enter", ":PiOpen in two", "Enter")
    vim.until(lambda: "Echo: in two" in vim.lines("__PiChat2__"), "the second answers while the first works")
    assert "in two" not in vim.chat()
    vim.keys(*NORMAL, "gT", ":tabclose", "Enter")
    vim.shows("pi is still working. :sbuffer __PiChat__ shows it.")
    vim.keys(":tabedit main.txt", "Enter", ":PiOpen", "Enter")
    assert vim.eval("[bufname(), getline('$')]") == ["__PiChat__", "❯ draft one"]
    vim.go_to_code()
    vim.keys(":q", "Enter")
    assert vim.eval("tabpagenr('$')") == 1


def test_two_editors_share_a_live_turn_and_are_told_so(start):
    vim, nvim = start(program="vim"), start()
    for editor in (vim, nvim):
        editor.says("This conversation is shared")
    vim.send(held())
    nvim.says("⚙ bash")
    vim.quit()
    (vim.folder / "go").touch()
    nvim.says("Done.")
    other = start()
    other.says("Done.")
    other.ex("PiClear")
    nvim.until(lambda: "Done." not in nvim.chat(), "it is cleared here too")
    nvim.finish()
    other.says("\nΩ")


def test_after_cd_the_chat_names_its_folder_and_paths_still_resolve(vim):
    other = vim.folder / "worktree"
    other.mkdir()
    (other / "b.txt").write_text("in b\n")
    vim.finish(words="before")
    vim.go_to_code()
    vim.ex("cd worktree | edit b.txt")
    vim.finish(bash("pwd"), words="@b.txt")
    assert vim.lines()[1] == f"  in ~/project/{vim.folder.name}" and f"│ {vim.folder}\n" in vim.chat()
    assert f"{other}/b.txt:1\n```\nin b\n" in vim.model_saw()
    store(vim.home, other, "elsewhere", ("user", "in the worktree"))
    vim.ex("PiSessions")
    vim.shows("in the worktree")
    assert re.search(r"\d \* before", vim.screen())
    vim.pick(None)
    vim.ex("cd - | edit main.txt | PiClose | PiOpen")
    vim.says("❯ before")
    assert "❯ @b.txt" in vim.chat()


def test_the_history_shown_is_capped_and_a_thousand_turns_all_show(start, shared_home, folder):
    turns = [message for n in range(1000) for message in (("user", f"q{n}"), ("assistant", f"a{n}"))]
    store(shared_home, folder, id_for(str(folder / "main.txt")), *turns)
    vim = start()
    vim.shows("a999")
    assert "1,950 earlier messages" in vim.chat() and "a974" not in vim.chat() and "❯ q975" in vim.chat()
    vim.ex("let g:pi_chat_resume_max_messages = 0 | PiClose | PiOpen")
    vim.says("".join(f"❯ q{n}\n\na{n}\n\n" for n in range(1000)))


def test_resume_and_the_folder_fallback_can_be_off_and_the_store_moved(start, shared_home, folder):
    store(shared_home, folder, id_for(str(folder)), ("user", "of the folder"))
    vim = start(vimrc="let g:pi_chat_session_fallback_dir = 0 | let g:pi_chat_session_dir = 'store'")
    vim.finish(words="of the file")
    assert "of the folder" not in vim.model_saw() and len(list(folder.glob("store/*_pchat-*.jsonl"))) == 1
    vim.ex("PiClose | PiOpen")
    vim.says("❯ of the file")
    vim.ex("let g:pi_chat_session_resume = 0 | PiClose | PiOpen")
    vim.finish()
    assert "of the" not in vim.model_saw()


def test_the_master_prompt_adds_to_the_users_own_and_arguments_reach_the_real_pi(start, home, folder):
    (home.agent_dir / "APPEND_SYSTEM.md").write_text("USER RULE")
    (folder / "rules.md").write_bytes(b"\xef\xbb\xbfFILE\r\nRULE")
    options = "let g:pi_chat_master_prompt = 'rules.md' | let g:pi_chat_args = ['--model', 'scripted/beta']"
    vim = start(home=home, vimrc=options)
    vim.finish()
    assert f"ℹ master prompt: {folder}/rules.md" in vim.chat() and vim.requests()[-1]["model"] == "beta"
    assert "USER RULE" in vim.model_saw() and "\nFILE\nRULE" in vim.model_saw()
    vim.ex("let g:pi_chat_master_prompt = 'INLINE RULE' | PiRestart")
    vim.finish()
    assert "INLINE RULE" in vim.model_saw()
    vim.ex("let g:pi_chat_master_prompt = '~/gone.md' | PiRestart")
    vim.says("⛔ Cannot read g:pi_chat_master_prompt")


def test_quitting_stops_the_work(vim):
    vim.send(SLEEP)
    tool = pid_in(vim.folder / "tool.pid")
    vim.go_to_code()
    vim.quit(":q")
    vim.until(lambda: not alive(tool), "the tool ends")


def test_a_killed_hub_or_relay_costs_nothing_and_a_stopped_hub_comes_back(start, fake_home):
    def piact(*args):
        return subprocess.run([fake_home.bin / "piact", *args], env=vim.env, capture_output=True).stdout

    vim = start(home=fake_home)
    vim.send(held(), {"text": "healed"}, words="first")
    vim.says("⚙ bash")
    vim.send(words="second")
    vim.says("↳ queued: second")
    vim.type("my draft")
    os.kill(json.loads(piact("ps", "--json"))["hub"]["pid"], signal.SIGKILL)
    vim.says("Echo: second")
    assert [vim.chat().count(text) for text in ("❯ first", "\nhealed", "❯ second")] == [1, 1, 1]

    vim.send(held("again"), {"text": "still here"})
    vim.says("⚙ bash until [ -e again")
    (relay,) = vim.relays()
    relay.kill()
    (vim.folder / "again").touch()
    vim.says("\nstill here")

    piact("stop")
    vim.becomes("PiChatStatusText()", "agent stopped")
    vim.finish()
    assert vim.draft() == "my draft"


def test_a_pi_that_cannot_start_is_explained_and_the_prompt_kept(start, folder):
    vim = start(env={"PIACT_PI_COMMAND": str(folder / "mended")})
    vim.says("⛔ Could not start pi")
    vim.keys("my prompt", "Enter")
    vim.until(lambda: vim.chat().count("⛔") == 2 and vim.draft() == "my prompt", "the prompt comes back")
    (folder / "mended").write_text('#!/bin/sh\nexec pi "$@"\n')
    (folder / "mended").chmod(0o755)
    vim.keys("Enter")
    vim.says("Echo: my prompt")
    vim.becomes("PiChatStatusText()", "pi chat")


def test_closing_a_chat_ends_a_pi_that_is_still_starting(start, folder):
    slow = "sh -c 'echo $$ > pi.pid; until [ -e go ]; do sleep 0.02; done; exec pi \"$@\"' -"
    vim = start(env={"PIACT_PI_COMMAND": slow})
    pi = pid_in(folder / "pi.pid")
    vim.ex("PiClose")
    (folder / "go").touch()
    vim.until(lambda: not alive(pi), "pi ends")


def test_pi_works_in_vims_folder_if_that_has_a_pi_folder_or_an_option_says_so(start, folder):
    (folder / "sub").mkdir()
    vim = start("sub/a.txt", vimrc="let g:pi_chat_per_file = 0")
    vim.finish(bash("pwd"))
    assert f"│ {folder}\n" in vim.chat() and vim.stored().keys() == {id_for(str(folder))}
    (folder / ".pi").mkdir()
    vim.ex("unlet g:pi_chat_per_file | PiClose | PiOpen")
    vim.finish()
    assert vim.stored().keys() == {id_for(str(folder)), id_for(str(folder / "sub/a.txt"))}


def test_the_next_pi_has_the_editors_environment_of_the_time(start):
    def value():
        vim.finish(bash("echo =$FOO="))
        return re.findall(r"│ =(.*)=", vim.chat())[-1]

    vim = start(env={"FOO": "old"})
    pi = vim.pi()
    vim.quit()
    vim.until(lambda: not alive(pi), "pi ends")
    vim = start(env={"FOO": "new"})
    vim.says("Ω")
    assert value() == "new"
    vim.ex("let $FOO = 'newer' | PiRestart")
    vim.says("pi restarted")
    assert value() == "newer"
    vim.ex("unlet $FOO | PiRestart")
    vim.until(lambda: vim.chat().count("pi restarted") == 2, "pi restarts again")
    assert value() == ""
