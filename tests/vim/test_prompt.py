"""Typing at the prompt, and the guard on the transcript above it."""

import re

import pytest

from bridges.vim.conversations import id_for
from tests.support.acp import Editor
from tests.support.home import bash, script
from tests.support.vim import NORMAL, extension, held


def test_ctrl_j_adds_a_line_and_enter_sends_them_all(vim):
    vim.keys("one", "C-j", "  two", "Enter")
    vim.says("❯ one\n    two\n\nEcho: one\n  two")


def test_a_paste_never_sends_whether_or_not_the_terminal_marks_it(vim):
    for marked in (True, False):
        vim.paste("a\n\tb\n\nc\n", marked)
        vim.until(lambda: vim.draft() == "a\n\tb\n\nc\n", "the paste is in the prompt")
        vim.ex("call deletebufline('', line('$') - 4, '$')")
    assert not vim.requests() and vim.draft() == ""


def test_up_and_down_walk_through_earlier_prompts_even_after_a_quit(start):
    vim = start()
    for text in ("first", "second"):
        vim.send(words=text)
        vim.says(f"Echo: {text}")
    vim.quit()
    vim = start()
    vim.says("Echo: second")
    vim.type("draft")
    for key, draft in (
        ("Up", "second"),
        ("Up", "first"),
        ("Up", "first"),
        ("Down", "second"),
        ("Down", "draft"),
    ):
        vim.keys(key)
        assert vim.draft() == draft


def test_steering_is_shown_and_reaches_the_model_before_its_next_tool(start, fake_home):
    vim = start(home=fake_home, vimrc="let g:pi_chat_streaming_behavior = 'steer'")
    vim.send(held(), bash("touch second"))
    vim.says("⚙ bash")
    vim.send({"text": "stopped"}, words="STOP")
    vim.says("↳ steering: STOP")
    Editor(vim.home).awaits_steering(id_for(str(vim.file)))
    (vim.folder / "go").touch()
    vim.says("\nstopped")
    assert not (vim.folder / "second").exists()


def test_an_abort_puts_unsent_prompts_back_after_the_draft(vim):
    vim.send(held())
    vim.says("⚙ bash")
    vim.ex("PiSend stale one\nPiSend stale two")
    vim.says("↳ queued: stale two")
    vim.keys("typing", "C-c")
    vim.until(lambda: vim.draft() == "typing\nstale one\nstale two", "they come back")
    vim.finish()
    assert "stale" not in vim.model_saw()


def test_a_prompt_comes_back_with_its_range_and_is_explained_after_a_quit(start):
    vim = start()
    vim.send(held())
    vim.says("⚙ bash")
    vim.go_to_code()
    vim.ex("2,3PiSend rewrite\n1PiSend rewrite")
    vim.says("↳ queued: rewrite")
    vim.ex("PiAbort")
    both = f'rewrite @"{vim.file}:2-3"\nrewrite @"{vim.file}:1"'
    vim.until(lambda: vim.draft() == both, "they come back")
    vim.quit()
    start().says("ℹ The text at the prompt was never sent.")


def test_clearing_gives_back_the_prompts_that_waited(vim):
    vim.send(held())
    vim.says("⚙ bash")
    vim.ex("PiSend one\nPiSend two\nPiClear")
    vim.says("pi chat: new session")
    assert vim.draft() == "one\ntwo"


def test_the_end_of_a_paragraph_taller_than_the_window_shows(start):
    vim = start(size=(80, 24))
    vim.send({"text": "word " * 200 + "THEEND"})
    vim.until(lambda: re.search(r"THEEND *\n.*\n.*❯ *\n", vim.screen()), "it stands above the prompt")


def test_typing_at_the_prompt_during_a_stream_loses_no_key(vim):
    vim.send({"count": 600, "delay": 0.002, **held()})
    vim.says("w1 ")
    for word in ["the", "quick", "brown", "fox", "jumps", "over", "the", "lazy", "dog"]:
        vim.keys(word, "x", "BSpace", "Space")
    vim.says("w599")
    assert vim.draft() == "the quick brown fox jumps over the lazy dog "
    assert " ".join(f"w{n}" for n in range(600)) in " ".join(vim.chat().split())


def test_a_selection_in_the_draft_stays_on_its_text(vim):
    vim.send(held(), bash("touch done"))
    vim.says("⚙ bash")
    vim.keys("abc def", *NORMAL, "Fdve")
    vim.becomes("mode()", "v")
    (vim.folder / "go").touch()
    vim.until(lambda: len(vim.requests()) == 3, "the turn goes on")
    vim.keys("y")
    assert vim.eval('@"') == "def"
    vim.says("Done.")


def test_every_edit_of_the_transcript_is_undone_and_the_draft_kept(vim):
    vim.finish(bash("seq 3"))
    vim.keys("my draft", *NORMAL)
    before = vim.lines()
    edits = (
        "ggdG",
        "ggdd",
        "Gdgg",
        "ggx",
        "ggyyp",
        "ggJ",
        "Gkdd",
        "ggrZ",
        "gg>G",
        "u",
        ":%s/e/E/g\r",
        ":sort\r",
    )
    for keys in (*edits, "ggo\x1b", "ggcw\x1b", "GO\x1b"):
        vim.type(keys)
        vim.until(lambda: vim.lines() in (before, [*before[:-1], "❯ ", "my draft"]), f"{keys!r} is undone")


def test_the_mark_cannot_be_deleted_and_insert_mode_starts_behind_it(vim):
    vim.keys("ab", *["BSpace"] * 6, "C-w", "C-u", "c", "Left", "Left")
    vim.becomes("col('.')", 5)
    vim.keys("Left", "Left", "b", *NORMAL, "0", "i", "a", *NORMAL, "gg", "A", "d")
    assert vim.lines()[-2:] == ["", "❯ abcd"]
    vim.keys(*NORMAL, "cc", "new")
    vim.until(lambda: vim.lines()[-2:] == ["", "❯ new"], "the mark is back")


@pytest.mark.parametrize("command", ["bwipeout!", "bdelete!", "edit!"])
def test_a_chat_buffer_that_is_thrown_away_loses_nothing(vim, command):
    vim.send(held())
    vim.says("⚙ bash")
    vim.keys("my draft", *NORMAL, f":{command}", "Enter")
    (vim.folder / "go").touch()
    vim.ex("PiOpen")
    vim.says("  ✓ bash\n    │ (no output)\n\nDone.\n\n❯ my draft")
    vim.keys("Enter")
    vim.says("Echo: my draft")


def test_a_chat_stays_where_it_was_scrolled_until_the_next_prompt(vim):
    vim.keys(*NORMAL, "gg")
    vim.finish({"count": 1200, **bash("true")})
    assert vim.eval("[line('.'), line('w0')]") == [1, 1]
    vim.go_to_code()
    vim.ex("edit other.txt")
    vim.says("context file:")
    assert vim.eval("line('w0', win_getid(2))") == 1
    vim.send({"count": 1300})
    vim.shows("w1299")


def test_tab_completes_mentions_and_commands_and_enter_sends_the_word(start):
    vim = start(vimrc="if exists('+autocomplete') | set autocomplete | endif")
    (vim.folder / "a note.md").write_text("the note's text")
    vim.shows("stand-in/echo")
    vim.keys("/sess", "Tab")
    assert vim.draft() == "/session"
    vim.keys("Enter")
    vim.says("ℹ Conversation: pchat-")
    vim.keys("@buf", "Tab", " @a", "Tab")
    assert vim.draft() == '@buffer @"a note.md"'
    vim.keys("Enter")
    vim.says("Echo: @buffer")
    assert "the note's text" in vim.model_saw()


def test_an_extension_sets_statuses_a_widget_and_the_prompt(vim):
    for key, text in (("b", "100%{1+1}"), ("a", "\x1b[31mred\x1b[0m")):
        vim.send(extension(method="setStatus", statusKey=key, statusText=text))
    vim.send(extension(method="setWidget", widgetKey="w", widgetLines=["todo 1", "todo 2"]))
    vim.send(extension(method="set_editor_text", text="offered\r\ntext"))
    vim.says("▏todo 1\n▏todo 2\n\n❯ offered\ntext")
    vim.shows("pi chat  · red · 100%{1+1}")
    vim.send(extension(method="setWidget", widgetKey="w"))
    vim.until(lambda: "▏" not in vim.chat(), "the widget goes")


def test_autosave_sends_nothing_and_answers_nothing(start):
    vim = start(vimrc="autocmd BufLeave,TextChanged,TextChangedI * silent! wall")
    vim.send({"dialog": {"method": "editor", "title": "Message", "prefill": "text"}})
    vim.says("┏ Message")
    vim.keys("half typed", "C-a")
    vim.keys(*NORMAL, "A!", *NORMAL, "C-w", "t")
    assert vim.draft() == "half typed" and "┏ Message" in vim.chat() and len(vim.requests()) == 1
    assert [file.name for file in vim.folder.iterdir()] == ["main.txt"]


def test_a_prompt_sent_before_pi_is_up_is_delivered_once(start, shared_home, folder):
    slow = f"sh -c 'until [ -e {folder}/go ]; do sleep 0.02; done; exec pi \"$@\"' -"
    vim = start(env={"PIACT_PI_COMMAND": slow})
    vim.type(script({"text": "Ω"}))
    vim.keys("Enter")
    vim.shows("starting pi")
    (folder / "go").touch()
    vim.says("\nΩ\n\n❯")
    assert len(vim.requests()) == 1


def test_a_stream_disturbs_no_mode_of_the_code_window(vim):
    def while_it_streams(*keys):
        vim.keys(*keys)
        seen = re.findall(r"w\d+", vim.screen())[-1:]
        vim.until(lambda: re.findall(r"w\d+", vim.screen())[-1:] != seen, "the stream goes on")

    vim.go_to_code()
    vim.send({"count": 100_000, "delay": 0.003})
    for keys in (["ia"], ["b"], ["c", *NORMAL, "j0v"], ["l"], ["d", "j0", "2d"], ["l"]):
        while_it_streams(*keys)
    vim.keys(":let g:a")  # Neovim draws no window while the command line is open
    size = len(vim.lines())
    vim.until(lambda: len(vim.lines()) > size, "the stream goes on")
    vim.keys(" = 1", "Enter", "q:", "ilet g:b = 2")
    vim.shows("let g:b = 2")
    assert "Close the command-line window" in vim.eval("execute(['PiThinking', 'PiClose'])")
    while_it_streams("Enter")
    assert vim.eval("[getline(1, 3), g:a, g:b]") == [["abcone", "o", "ree"], 1, 2]
    vim.keys("uuu")
    assert vim.eval("getline(1, 3)") == ["one", "two", "three"]
