"""The user's files: what is sent of them, how they reload, and how to get to them from the chat."""

import base64

import pytest

from tests.support.home import bash, edit, script, write
from tests.support.vim import HELP, NORMAL, held, parallel

ODD = 'é 100% #1 | it\'s "x" `touch ran`.txt'


def test_shown_and_hidden_buffers_reload_with_cursor_and_undo(vim):
    (vim.folder / "b").write_text("old\n")
    vim.go_to_code()
    vim.ex("hide edit b | hide buffer main.txt | 3")
    vim.send(bash("printf 'new\\n2\\n3\\n' | tee main.txt b"))
    vim.until(lambda: vim.screen().startswith("new"), "the screen changes with no key pressed")
    assert vim.eval("[line('.'), getbufline('^b$', 1), &autoread]") == [3, ["new"], 0]
    vim.keys("u")
    assert vim.eval("getline(1)") == "one"


@pytest.mark.parametrize(
    ("keys", "sign", "key"),
    [
        (":2s/two/MINE/c\r", "replace with", "y"),
        (":2s/.*/", ":2s/.*/", "MINE\r"),
        ("2GV", "VISUAL LINE", "cMINE\x1b"),
    ],
)
def test_a_reload_waits_for_a_command_that_holds_line_numbers(vim, keys, sign, key):
    vim.go_to_code()
    vim.send(held(), bash("printf 'new\\none\\ntwo\\nthree\\n' > main.txt"), bash("touch done"))
    vim.type(keys)
    vim.shows(sign)
    (vim.folder / "go").touch()
    vim.until((vim.folder / "done").exists, "the turn goes on")
    vim.type(key)
    vim.says("⚠ main.txt changed on disk, but has unsaved changes")
    assert vim.lines("main.txt") == ["one", "MINE", "three"]


def test_a_reload_gets_past_ignored_events_and_a_waiting_autocommand(start):
    vim = start(vimrc="autocmd User Wait while !filereadable('done') | sleep 10m | endwhile")
    vim.ex("set eventignore=FileChangedShell")
    vim.send(held(), bash("echo new > main.txt"), bash("touch done"))
    vim.ex("call writefile([], 'go') | doautocmd User Wait")
    vim.becomes("[getbufline(1, 1), &eventignore]", [["new"], "FileChangedShell"])


def test_vims_own_check_asks_nothing_while_pi_works(vim):
    vim.send(held())
    vim.says("⚙ bash")
    vim.ex("call writefile(['newer'], 'main.txt') | checktime 1")
    vim.says("ℹ reloaded main.txt")
    (vim.folder / "go").touch()
    vim.says("Done.")
    vim.becomes("[getbufline(1, 1), exists('#FileChangedShell')]", [["newer"], 0])


@pytest.mark.parametrize("program", ["nvim"])
def test_new_diagnostics_show_while_the_user_types_in_the_chat(start):
    vim = start(vimrc="lua vim.diagnostic.config({virtual_text = true})")
    vim.becomes("mode()", "i")
    vim.ex("lua vim.diagnostic.set(vim.api.nvim_create_namespace('t'), 1, {{lnum=0, col=0, message='odd'}})")
    vim.shows("■ odd")


def test_an_edit_that_meets_unsaved_work_loses_neither_text(vim):
    vim.go_to_code()
    vim.send(held(), write("main.txt", "theirs\n"))
    vim.keys("i", "mine ")
    vim.becomes("&modified", 1)
    (vim.folder / "go").touch()
    vim.says("⚠ main.txt changed on disk, but has unsaved changes")
    vim.says("Done.")
    assert vim.eval("[getline(1), mode()]") == ["mine one", "i"] and vim.file.read_text() == "theirs\n"


def test_new_files_appear_and_a_deleted_one_keeps_its_buffer(start):
    vim = start("new.txt")
    vim.go_to_code()
    vim.ex("split hidden.txt | hide edit main.txt")
    vim.finish(parallel(write("new.txt", "made\n"), write("hidden.txt", "too\n"), bash("rm main.txt")))
    vim.says("⚠ main.txt was deleted on disk")
    vim.becomes(
        "getbufline('new.txt', 1) + getbufline('hidden.txt', 1) + [getline(1)]", ["made", "too", "one"]
    )
    vim.finish(write("new.txt", "again\n"))
    vim.becomes("getbufline('new.txt', 1)", ["again"])
    assert vim.chat().count("was deleted") == 1


def test_crlf_latin1_and_linked_files_reload_as_they_are(start, folder):
    (folder / "dos.txt").write_bytes(b"a\r\nb\r\n")
    (folder / "latin.txt").write_bytes(b"caf\xe9\n")
    (folder / "link.txt").symlink_to("main.txt")
    vim = start("link.txt")
    vim.go_to_code()
    vim.ex("split dos.txt | split latin.txt")
    vim.finish(
        parallel(
            edit("dos.txt", "a", "A"), bash(r"printf 'th\351\n' > latin.txt"), edit("main.txt", "one", "1")
        )
    )
    vim.becomes(
        "getbufline('dos.txt', 1) + getbufline('latin.txt', 1) + getbufline('link.txt', 1)", ["A", "thé", "1"]
    )
    assert "    -1 a\n    +1 A\n" in vim.chat()
    vim.finish(words="@buffer @dos.txt")
    assert "\nthé\n" in vim.model_saw() and "\nA\nb\n" in vim.model_saw()


def test_an_odd_file_name_stays_a_name(start, folder):
    (folder / ODD).write_text("one\ntwo\n")
    vim = start(ODD)
    vim.finish(edit(ODD, "two", "TWO"))
    vim.becomes("getbufline(1, 2)", ["TWO"])
    assert str(folder / ODD) in vim.model_saw()
    vim.go_to_code()
    vim.ex("edit main.txt | bwipeout 1")
    vim.point_at("+2 TWO")
    vim.keys("Enter")
    vim.becomes("[expand('%:t'), line('.')]", [ODD, 2])
    vim.ex("PiChanges")
    vim.becomes("map(getqflist(), 'fnamemodify(bufname(v:val.bufnr), \":t\")')", [ODD])
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("edit b.txt | PiOpen", "b.txt"),
        ("edit b.txt | wincmd l", "b.txt"),
        ("split b.txt | wincmd j | wincmd k | PiOpen", "b.txt"),
        ("edit b.txt | PiFile main.txt", "main.txt"),
    ],
)
def test_a_move_that_is_chained_with_a_command_decides_the_context_file(vim, command, name):
    vim.go_to_code()
    vim.ex(command)
    vim.finish()
    assert f"The file I am working on is: {vim.folder}/{name} " in vim.model_saw()


def test_a_shell_command_right_behind_a_prompt_leaves_no_question_and_no_stale_buffer(vim):
    vim.go_to_code()
    wait = "!until grep -q new main.txt; do sleep 0.02; done"
    vim.ex(f"PiSend {script(write('main.txt', 'newer'))}\nsilent {wait}\nredraw! | checktime")
    vim.becomes("getline(1)", "newer")


def test_special_buffers_are_never_the_context_file(start):
    vim = start(None)
    vim.go_to_code()
    for command in (
        HELP,
        "copen",
        "silent new scheme://x",
        "new | set buftype=nofile | silent file x",
    ):
        vim.ex(command)
    vim.finish()
    assert "The file I am" not in vim.model_saw() and "switched" not in vim.model_saw()


def test_unsaved_changes_are_asked_about_and_cancel_keeps_the_prompt(vim):
    vim.go_to_code()
    vim.shows("stand-in/echo")
    vim.keys("x", ":PiSend /session", "Enter")
    vim.shows("ℹ Conversation:")  # with no question, since the model is not told
    vim.keys(":PiOpen", "Enter", "look")
    for key, sent, on_disk in (("c", 0, "one"), ("n", 1, "one"), ("y", 2, "ne")):
        vim.keys(*["again"] * (key == "y"), "Enter")
        vim.confirm("main.txt has unsaved changes", key)
        vim.until(lambda: vim.chat().count("Echo:") == sent, "the prompt is answered")  # noqa: B023
        assert vim.draft() == ("" if sent else "look") and vim.file.read_text().split()[0] == on_disk


def test_autosave_writes_even_a_hidden_context_file_and_tracking_can_be_off(start):
    vim = start(vimrc="let g:pi_chat_autosave_context = 1 | let g:pi_chat_track_files = 0")
    vim.go_to_code()
    vim.keys("x", ":hide edit other.txt", "Enter")
    vim.finish()
    assert vim.file.read_text().startswith("ne") and "other.txt" not in vim.model_saw()


def test_a_range_and_each_mention_reach_the_model(start, folder):
    (folder / "dot.png").write_bytes(png := b"\x89PNG\r\n\x1a\n" + bytes(20))
    vim = start(vimrc="let g:pi_chat_context_file = 0")
    vim.go_to_code()
    vim.keys("jVj", ":PiSend explain", "Enter")
    vim.says("❯ explain\n  ⧉ main.txt:2-3\n\nEcho:")
    assert vim.model_saw(last=True) == f"explain\n\n{vim.file}:2-3\n```text\ntwo\nthree\n```"
    vim.ex("call setqflist([{'bufnr': 1, 'lnum': 1, 'text': 'in the list'}])")
    if vim.program == "nvim":
        vim.ex(
            "lua vim.diagnostic.set(vim.api.nvim_create_namespace('t'), 1, {{lnum=2, col=0, message='bad'}})"
        )
    else:
        vim.ex("call setloclist(0, [{'bufnr': 1, 'lnum': 3, 'type': 'E', 'text': 'bad'}])")
    vim.keys("ggv", "Escape", "x")
    vim.finish(words="@selection, @buffer @quickfix (@diagnostics) @dot.png @main.txt:2 @decorator")
    saw = vim.model_saw(last=True)
    parts = (
        ":1\n```text\nne\n```",
        "\nne\ntwo\nthree\n",
        ":1: in the list",
        ":3: error: bad",
        ":2\n```\ntwo\n```",
    )
    assert [part for part in (*parts, base64.b64encode(png).decode()) if part not in saw] == []


def test_a_selection_may_be_in_a_buffer_that_is_no_file(vim):
    vim.go_to_code()
    vim.keys("V", *NORMAL)
    vim.ex("new | setlocal buftype=nofile | call setline(1, 'FAILED')")
    vim.keys("V", *NORMAL, ":PiOpen", "Enter", "@selection", "Enter")
    vim.says("Echo: @selection")
    assert "FAILED" in vim.model_saw()


def test_an_empty_mention_is_refused_and_the_prompt_comes_back(vim):
    vim.keys("fix @quickfix", "Enter")
    vim.says("⛔ @quickfix is empty")
    assert vim.draft() == "fix @quickfix" and not vim.requests()


def test_enter_jumps_from_a_tool_a_diff_and_a_path(vim):
    (vim.folder / "a b.py").write_text("".join(f"line {n}\n" for n in range(1, 31)))
    vim.finish(edit("a b.py", "line 20\n", "new\nnewer\n"), {"text": "See `main.txt:3:2`.", **bash("true")})
    for text, place in (
        ("⚙ edit", ["a b.py", 20, 1]),
        ("See `main", ["main.txt", 3, 2]),
        (" 22 line 22", ["a b.py", 23, 1]),
    ):
        vim.point_at(text)
        vim.keys("Enter")
        vim.becomes("[bufname(), line('.'), col('.')]", place)
    assert vim.eval("winnr()") == 1 and len(vim.windows()) == 3


def test_a_jump_makes_a_window_if_need_be_and_spares_a_diff(vim):
    (vim.folder / "b.txt").write_text("b\n")
    vim.finish(write("c.txt", "c\n"))
    vim.go_to_code()
    vim.ex("diffsplit b.txt")
    vim.point_at("⚙ write")
    vim.keys("Enter")
    vim.becomes("[expand('%:t'), &diff]", ["c.txt", 0])
    assert vim.eval("[getwinvar(bufwinnr('b.txt'), '&diff'), getwinvar(bufwinnr('main.txt'), '&diff')]") == [
        1,
        1,
    ]
    vim.point_at("⚙ write")
    vim.keys(":only", "Enter", "Enter")
    vim.until(lambda: vim.windows()[1:] == ["__PiChat__"], "a window is made")
    assert vim.eval("expand('%:t')") == "c.txt"


def test_the_files_that_pi_changed_fill_the_quickfix_list(vim):
    vim.finish(edit("main.txt", "three", "3"), write("sub/new.txt", "x\n"), edit("main.txt", "absent", ""))
    vim.ex("PiChanges")
    vim.becomes(
        "map(getqflist(), '[bufname(v:val.bufnr), v:val.lnum]')", [["main.txt", 3], ["sub/new.txt", 1]]
    )
    assert vim.eval("[&buftype, mode()]") == ["quickfix", "n"]


def test_tool_output_streams_and_one_key_unfolds_it(vim):
    vim.send(bash("seq 101 120; until [ -e go ]; do sleep 0.02; done"))
    vim.says("    │ … 15 earlier lines\n    │ 116\n")
    (vim.folder / "go").touch()
    vim.says("    │ 105\n    │ … 15 more lines\n\nDone.")
    vim.point_at("more lines")
    vim.keys("Tab")
    vim.says("".join(f"    │ {n}\n" for n in range(101, 121)))
    vim.keys("za")
    vim.says("… 15 more lines")


def test_output_that_the_real_pi_cut_is_one_key_away_too(start, home):
    vim = start(home=home, vimrc="set modeline")
    vim.finish(bash("echo 'vim: set tabstop=3:'; seq 2 5000"))
    vim.point_at("more lines")
    vim.keys("Tab")
    vim.becomes("[line('$'), getline(2), &tabstop]", [5000, "2", 8])
    vim.keys("q", *NORMAL)
    assert len(vim.windows()) == 3


def test_any_text_of_the_model_or_a_tool_stays_text(start):
    vim = start(vimrc="set modeline")
    text = "a\x00b \x1b]0;TITLE\x07 %{1+1} \ud83d\r\n```2html\nx\n```\nvim: set tabstop=3 :"
    vim.finish(
        {
            "think": text,
            "text": text,
            **bash(r"printf 'x\0y\033[31mred'; head -c 1000000 /dev/zero | tr '\0' z"),
        }
    )
    vim.keys(*NORMAL, ":doautocmd BufEnter", "Enter")
    assert "\na␀b ␛]0;TITLE␇ %{1+1} " in vim.chat()
    assert vim.eval("&tabstop") == 8 and len(vim.windows()) == 3
    assert "TITLE" not in vim.tmux("display-message", "-p", "#{pane_title}")


def test_a_line_of_a_megabyte_goes_both_ways_whole(vim):
    vim.ex("execute 'PiSend' repeat('é', 500000)")
    vim.until(lambda: vim.chat().count("é") == 1_000_000, "the echo is whole")
    assert max(map(len, vim.lines())) < 2100
