"""The state file that our plugin writes, in the real Vim and Neovim."""

import stat
from contextlib import suppress

import pytest

from actors.ide import state as files
from tests.support.home import wait_for
from tests.support.ide import folder_in, published
from tests.support.vim import NORMAL, Editor

LINTS = {
    "vim": "call setloclist(0, [{'bufnr': bufnr(), 'lnum': 2, 'type': 'W', 'text': 'odd'}])",
    "nvim": "lua vim.diagnostic.set(vim.api.nvim_create_namespace('t'), 0,"
    " {{lnum=1, col=0, severity=2, message='odd'}})",
}


def modes(folder):
    with suppress(FileNotFoundError):  # the file is being replaced
        return [stat.S_IMODE(one.stat().st_mode) for one in (folder, *folder.iterdir())]


@pytest.mark.parametrize("program", ["vim", "nvim"])
def test_the_plugin_keeps_a_private_state_file_true(fake_home, program):
    project, folder = fake_home.project, folder_in(fake_home)
    (project / "a b.py").write_text("one\ntwo é\nthree\n")
    (project / "tls.pem").write_text("KEY=hunter2\n")
    (project / "big.txt").write_text("x\n" * 50_000)
    vim = Editor(fake_home, program, project, "a b.py", vimrc="set hidden")

    def selects(keys, text):
        vim.keys(*keys)
        found = published(folder, lambda buffer: (buffer.get("selection") or {}).get("text") == text)
        ends = found["active_buffer"]["selection"]
        return [(ends[end]["line"], ends[end]["column"]) for end in ("start", "end")]

    published(folder, lambda buffer: buffer["name"] == "a b.py")  # with the cursor in the chat
    vim.go_to_code()
    assert selects(["gg0l", "v", "j$h"], "ne\ntwo é") == [(1, 2), (2, 5)]
    assert selects(["Escape", "G", "V", "k", "Escape"], "two é\nthree") == [(2, 1), (3, 5)]
    selects(["gg0", "v", "l", "C-w", "l"], "on")  # and on into the chat, which is no file
    (project / "a b.py").write_text("uno\ntwo é\nthree\n")
    vim.finish()
    published(folder, lambda buffer: not buffer["selection"])  # its text has gone
    wait_for(lambda: modes(folder) == [0o700, 0o600], "there is one file, and it is private")

    vim.go_to_code()
    vim.ex(LINTS[program])
    vim.keys("G0x")
    found = published(folder, lambda buffer: buffer["modified"] and buffer["diagnostics"])
    assert {name: found[name] for name in ("app", "cwd", "argv")} == {
        "app": program,
        "cwd": str(project),
        "argv": ["a b.py"],
    }
    assert found["active_buffer"] | {"selection": None} == {
        "file": str(project / "a b.py"),
        "name": "a b.py",
        "language": "python",
        "cursor": {"line": 3, "column": 1},
        "selection": None,
        "modified": True,
        "lines_total": 3,
        "diagnostics": [{"line": 2, "severity": "warning", "message": "odd"}],
    }
    wait_for(
        lambda: [editor.file for editor in files.live(folder)] == [str(project / "a b.py")], "it is listed"
    )

    vim.ex("edit big.txt")
    selects(["ggVG", "Escape"], "x\n" * 10_000)
    selects(["ggVjy"], "x\nx")
    vim.keys("Vjd")
    assert not published(folder, lambda buffer: buffer["modified"])["active_buffer"]["selection"]
    vim.keys("u")
    vim.ex("edit tls.pem")
    vim.keys("V")
    assert "hunter2" not in str(published(folder, lambda buffer: buffer.get("withheld_at")))
    vim.keys(*NORMAL)
    vim.ex("")
    vim.quit()
    wait_for(lambda: not list(folder.iterdir()), "the file is removed")
