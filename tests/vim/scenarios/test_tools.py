"""What a tool call shows, and the reloads that follow it."""

from tests.support.home import bash, edit, write
from tests.support.vim import NORMAL, parallel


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
    vim.finish(bash("echo fine"), bash("echo broken; exit 3"), bash("seq 20; echo why; exit 1"))
    assert "│ fine" not in vim.chat() and "  ✗ bash failed\n    │ broken" in vim.chat()
    assert "│ 20\n    │ why\n" in vim.chat()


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
    vim.send(parallel(slow, bash("echo quick > main.txt")))
    vim.becomes("getbufline('main.txt', 1)", ["quick"])
    (vim.folder / "go").touch()
    vim.becomes("getbufline('b.txt', 1)", ["slow"])
