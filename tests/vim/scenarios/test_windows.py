"""Closing, hiding and quitting."""

from tests.support.home import alive, bash, pid_in
from tests.support.vim import CHAT, HELP, NORMAL, SLEEP, THINKING, held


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
    vim.keys("C-w", "l", ":1close", "Enter", ":e b.txt", "Enter")
    vim.until(lambda: vim.windows() == ["b.txt", CHAT, THINKING], "the file gets a window")


def test_quitx_in_the_last_file_window_writes_and_exits(vim):
    vim.go_to_code()
    vim.keys("dd")
    vim.quit(":x")
    assert vim.file.read_text() == "two\nthree\n"


def test_quitkeep_other_quits_leave_the_rest(vim):
    vim.go_to_code()
    vim.keys(":split", "Enter", ":q", "Enter", f":{HELP}", "Enter", ":q", "Enter")
    assert vim.windows() == ["main.txt", CHAT, THINKING]
    vim.keys("C-w", "l", ":q", "Enter")
    vim.until(lambda: vim.windows() == ["main.txt"], "the thinking panel goes with the chat")
    vim.keys(":PiOpen quiet", "Enter", ":only", "Enter")
    assert vim.windows() == ["main.txt"]


def test_quitoff_the_panels_stay(start):
    vim = start(vimrc="let g:pi_chat_quit_with_last_window = 0")
    vim.go_to_code()
    vim.keys(":q", "Enter")
    assert vim.windows() == [CHAT, THINKING]
