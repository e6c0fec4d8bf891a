"""The context file, and its conversation."""

from bridges.vim.conversations import id_for
from tests.support.home import alive, bash
from tests.support.vim import CHAT, NORMAL, THINKING, store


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
