"""Installing the plugin, its options and mappings, and its help."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from actors.errors import Refused
from bridges.vim.editor import RUNTIME, launch
from bridges.vim.options import Options
from bridges.vim.setup import setup
from tests.support.home import alive, bash, require
from tests.support.vim import CHAT, HELP, NORMAL, THINKING

ON_RUNTIMEPATH = f"set runtimepath+={RUNTIME}\n"


@pytest.fixture
def plain(start, program):
    """The editor alone, with the plugin added as a plugin manager does."""
    return lambda vimrc="", **options: start(command=[program], vimrc=ON_RUNTIMEPATH + vimrc, **options)


def test_setup_installs_a_package_once_and_removes_it(start, program, folder, monkeypatch):
    env = {"HOME": str(folder / "a home")}
    monkeypatch.setattr("os.environ", env | {"PATH": os.environ["PATH"]})
    assert setup(program, remove=False).startswith("Installed")
    assert "already installed" in setup(program, remove=False)
    as_lazy_nvim_does = "set packpath=$VIMRUNTIME" if program == "nvim" else ""
    vim = start(command=[program], env=env, vimrc=as_lazy_nvim_does)
    assert vim.eval("[PiChatStatusText(), exists('*piact#open')]") == ["pi chat", 0]
    vim.keys("\\pi", "hi", "Enter")
    vim.says("Echo: hi")
    vim.keys(*NORMAL, f":{HELP} piact-options", "Enter")
    assert vim.eval("expand('%:t')") == "piact.txt"
    vim.quit()
    subprocess.run([vim.home.bin / "piact", "stop"], env=vim.env, capture_output=True, check=True)
    assert setup(program, remove=True).startswith("Removed")
    assert "not installed" in setup(program, remove=True)
    assert not list(Path(env["HOME"]).rglob("piact.vim"))


def test_setup_leaves_a_file_that_is_not_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    theirs = tmp_path / ".vim/pack/piact/start/piact/plugin/piact.vim"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    for remove in (False, True):
        with pytest.raises(Refused, match="did not write"):
            setup("vim", remove)
    assert theirs.read_text() == "mine"


def test_a_missing_editor_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match=r"Cannot run `nvim`.*Install Neovim 0\.10"):
        launch("nvim", [])


def test_piopen_quiet_keeps_the_focus_and_user_events_fire(plain):
    events = "let g:seen = []\nautocmd User Pi[OTRC]* call add(g:seen, expand('<amatch>'))\n"
    vim = plain(events + "autocmd VimEnter * PiOpen quiet")
    vim.finish(bash("echo new > main.txt"))
    assert vim.eval("[winnr(), winnr('$'), mode()]") == [1, 3, "n"] and len(vim.requests()) == 2
    vim.becomes("len(g:seen)", 4)
    seen = vim.eval("g:seen", after="PiClose")
    assert seen[:2] == ["PiOpened", "PiTurnStart"] and sorted(seen[2:]) == [
        "PiClosed",
        "PiReloaded",
        "PiTurnEnd",
    ]


def test_the_users_mappings_win(plain):
    vim = plain("nnoremap <leader>pi <Nop>\nautocmd FileType piact imap <buffer> <C-j> <Plug>(piact-submit)")
    assert vim.eval("maparg('<leader>pi', 'n')") == "<Nop>"
    vim.keys(":PiOpen", "Enter", "mine", "C-j")
    vim.says("Echo: mine")


def test_the_layout_options_are_obeyed(plain):
    options = {"split": "'split'", "width": 0.5, "thinking_height": 4, "map": "',a'", "markdown": "v:false"}
    vim = plain("".join(f"let g:pi_chat_{name} = {value}\n" for name, value in options.items()))
    vim.keys(",a")
    vim.finish({"text": "**bold**", **bash("true")})
    assert vim.eval("[winwidth(2), winheight(2), winheight(3), maparg('<leader>pi')]") == [200, 25, 4, ""]
    assert vim.syntax_of("**bold") == "" and "⚠" not in vim.chat()


def test_each_bad_option_is_named_and_the_chat_works(start):
    bad = {"width": "'wide'", "split": "[]", "args": "'--model x'", "tool_output": -1, "wdith": 3}
    vim = start(vimrc="".join(f"let g:pi_chat_{name} = {value}\n" for name, value in bad.items()))
    vim.ex("let g:pi_chat_map = {'a': {-> 1}}")
    vim.finish()
    assert set(re.findall(r"⚠ Ignored g:pi_chat_(\w+)", vim.chat())) == {*bad, "map"}


def test_a_small_terminal_with_no_locale_still_has_a_labelled_chat(start):
    vim = start(size=(80, 24), env={"LANG": "C", "PIACT_LABEL": "stand-in, not real"})
    vim.finish()
    assert vim.lines()[0] == "pi chat (stand-in, not real)"
    vim.shows("pi chat  · stand-in, not real")


def test_a_missing_piact_is_explained_and_the_prompt_kept(plain):
    vim = plain("let g:piact_command = '/no/piact'")
    vim.ex("PiOpen my prompt")
    vim.says("⛔ Cannot run '/no/piact'")
    assert vim.draft() == "my prompt"
    vim.ex("unlet g:piact_command")
    vim.keys("Enter")
    vim.says("Echo: my prompt")


def test_a_plugin_of_another_version_and_a_leftover_vim_pi_chat_are_reported(start, program, folder):
    copy = shutil.copytree(RUNTIME, folder / "copy")
    job = copy / "autoload/piact/job.vim"
    job.write_text(re.sub(r"let s:VERSION = \d+", "let s:VERSION = 0", job.read_text()))
    (copy / "plugin/pi_chat.vim").write_text("")
    vim = start(command=[program], vimrc=f"set runtimepath+={copy}")
    vim.ex("PiOpen my prompt")
    vim.says("⛔ The plugin (protocol 0) does not match piact")
    assert vim.draft() == "my prompt" and "vim-pi-chat is still installed" in vim.eval("execute('messages')")


@pytest.mark.parametrize("program", ["nvim"])
def test_checkhealth_passes_and_pickers_go_through_vim_ui_select(vim):
    vim.ex("lua vim.ui.select = function(items, _, done) done(items[2], 2) end")
    vim.ex("PiModel")
    vim.says("Model: stand-in/echo-2")
    vim.keys(*NORMAL, ":checkhealth piact", "Enter")
    vim.shows("OK vim-pi-chat is not installed")
    assert re.search(r"OK piact \d", vim.screen()) and "ERROR" not in vim.screen()


def test_the_help_has_a_current_tag_for_every_command_option_and_map(tmp_path):
    doc = shutil.copytree(Path(RUNTIME, "doc"), tmp_path / "doc")
    subprocess.run([require("vim"), "-esNu", "NONE", "-i", "NONE", f"+helptags {doc}", "+q"], check=True)
    tags = Path(RUNTIME, "doc/tags").read_text()
    assert (doc / "tags").read_text() == tags
    source = "".join(file.read_text() for file in Path(RUNTIME).rglob("*.vim"))
    names = {f":{name}" for name in re.findall(r"^command! .*?\b(Pi\w+)", source, re.M)}
    names |= {f"g:pi_chat_{name}" for name in Options.model_fields}
    names |= set(re.findall(r"<Plug>\(piact-\w+\)", source))
    assert names - {line.split("\t")[0] for line in tags.splitlines()} == set()


def test_a_restored_session_has_its_panels_once_and_alive(start, program):
    vim = start()
    vim.finish(words="the walrus")
    vim.keys("my draft", *NORMAL, ":mksession | source Session.vim", "Enter")
    vim.becomes(f"getbufline(bufnr('{CHAT}'), '$')", ["❯ my draft"])
    assert vim.windows() == ["main.txt", CHAT, THINKING]
    vim.quit()
    for command in (["piact", program], [program, "--cmd", ON_RUNTIMEPATH]):
        vim = start(None, command=[*command, "-S", "Session.vim"])
        vim.shows("the walrus")
        assert vim.windows() == ["main.txt", CHAT, THINKING]
        vim.quit()


def test_another_projects_session_brings_its_own_conversation(start, folder):
    (folder / "other").mkdir()
    vim = start("other/b.txt")
    vim.finish(words="the walrus")
    vim.ex("mksession")
    vim.quit()
    vim = start()
    vim.finish(words="the carpenter")
    vim.keys(*NORMAL, ":source Session.vim", "Enter")
    vim.shows("the walrus")
    assert "carpenter" not in vim.screen()


def test_a_chat_below_leaves_room_for_the_file(start):
    vim = start(size=(80, 24), vimrc="let g:pi_chat_split = 'split'")
    assert vim.eval("map([1, 2, 3], '[winheight(v:val), winwidth(v:val)]')") == [[9, 80], [12, 53], [12, 26]]


def test_the_files_share_what_the_chat_leaves_and_the_chat_follows_a_resize(start, program):
    vim = start(command=["piact", program, "-O", "b.txt"], size=(150, 40))
    vim.becomes("map([1, 2, 3], 'winwidth(v:val)')", [44, 44, 60])
    vim.tmux("resize-window", "-x", "80", "-y", "20")
    vim.becomes("[winwidth(3), winheight(4)]", [40, 6])


def test_a_refused_quit_keeps_the_panels(start):
    vim = start(vimrc="set confirm")
    vim.go_to_code()
    for answer in "cy":
        assert vim.windows() == ["main.txt", CHAT, THINKING]
        vim.keys("x", ":q", "Enter")
        vim.confirm("Save changes", answer)
    vim.until(lambda: not alive(vim.pid), "the editor exits")


def test_unusual_settings_and_a_standalone_hub_change_nothing(start, program):
    settings = "set ignorecase nomagic gdefault selection=exclusive autochdir splitright noequalalways"
    settings += " textwidth=10 autoindent number scrolloff=99 foldmethod=indent report=0 nomodifiable"
    settings += " cpoptions+=$nJIl cpoptions-=B shell=/bin/false switchbuf=usetab,vsplit virtualedit=all"
    vim = start(command=["piact", program, "--standalone", "-R"], vimrc=settings)
    vim.shows("❯")
    vim.keys("  a prompt of many words", "C-j", "more", "Enter")
    vim.says("❯   a prompt of many words\n  more\n\nEcho:")
    vim.send({"text": "```sh\nexit\n```\n", "dialog": {"method": "input", "title": "Name?"}})
    vim.says("┏ Name?")
    vim.keys("C-a", "me", "Enter")
    vim.says('Answer: "me"')
    assert vim.syntax_of("exit") == "shStatement"
