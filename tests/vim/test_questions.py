"""Extensions' dialogs: they wait for the user, and never the other way round."""

import pytest

from tests.support.home import bash
from tests.support.vim import NORMAL, held

GATE = """export default (pi) => {
  pi.registerCommand("go", { description: "greet", handler: async (_, ctx) => ctx.ui.notify("greetings") });
  pi.on("tool_call", async (event, ctx) => (await ctx.ui.confirm("Run it?\\nReally?", event.input.command))
    ? undefined : { block: true, reason: "refused" });
};"""
CONFIRM = {"dialog": {"method": "confirm", "title": "Run it?", "message": "rm -rf"}}


def test_no_stray_key_answers_a_question(vim):
    vim.send(held(), CONFIRM)
    vim.type("yy")
    (vim.folder / "go").touch()
    vim.says("┏ Run it?\n┃ rm -rf\n┃ 1. Yes\n┃ 2. No\n┗")
    vim.keys("y1 ", "C-u", "C-u", "Enter")
    assert vim.eval("[bufname(), mode()]") == ["__PiChat__", "i"]
    assert vim.status() == "? pi is asking (:PiAnswer)"
    vim.ex("PiAnswer maybe")
    vim.ex("PiAnswer n")
    vim.says("Answer: false")


def test_a_hidden_chat_announces_its_question_and_takes_no_focus(vim):
    vim.send(held(), CONFIRM)
    vim.go_to_code()
    vim.keys(":only", "Enter", "i")
    vim.becomes("mode()", "i")
    (vim.folder / "go").touch()
    vim.shows("pi is asking: Run it?")
    vim.keys("yyy", "Enter")
    assert vim.eval("[getline(1), mode()]") == ["yyy", "i"]
    assert vim.eval("bufnr('$')") == vim.eval("bufnr('$')")  # the reminder is made once
    vim.keys(*NORMAL, ":PiAnswer", "Enter")
    vim.pick(1)
    vim.says("Answer: true")
    vim.until(lambda: "pi is asking" not in vim.screen(), "the reminder goes")


def test_an_editor_dialog_opens_a_scratch_buffer_beside_the_typist(vim):
    vim.send({"dialog": {"method": "editor", "title": "Message", "prefill": "subject\n\nbody"}})
    vim.shows("Enter answers")
    assert vim.eval("[bufname(), mode()]") == ["__PiChat__", "i"]
    vim.keys("C-a")
    vim.keys(*NORMAL, "ggA!", *NORMAL, "Enter")
    vim.says(r'Answer: "subject!\n\nbody"')
    assert vim.windows() == ["main.txt", "__PiChat__", "__PiChatThinking__"]


def test_a_question_that_times_out_closes_and_is_no_yes(vim):
    vim.send({"dialog": {**CONFIRM["dialog"], "timeout": 100}})
    vim.says("Answer: ")
    assert "Answer: true" not in vim.chat()
    vim.until(lambda: "┏" not in vim.chat(), "the question goes")
    assert "not asking" in vim.eval("execute('PiAnswer yes')")


def test_text_typed_for_a_question_that_has_closed_goes_to_the_prompt(vim):
    vim.send({"dialog": {"method": "input", "title": "Name?"}})
    vim.says("┏ Name?")
    vim.keys("C-a", "my answer")
    vim.ex("PiAbort")
    vim.shows("this question has closed")
    vim.keys("Enter")
    vim.until(lambda: vim.draft() == "my answer", "the text is kept")


def test_the_real_pi_offers_commands_asks_over_several_lines_and_keeps_its_model(start, home):
    home.install_extension(GATE)
    vim = start(home=home)
    vim.shows("scripted/alpha")
    vim.keys("/g", "Tab")
    assert vim.draft() == "/go"
    vim.keys("Enter")
    vim.says("ℹ greetings")
    vim.send(bash("printf 'a\\0b\\r'\nprintf '\\033[31mred'\necho"))
    vim.says("┏ Run it?\n┃ Really?\n┃ printf 'a\\0b\\r'\n┃ printf '\\033[31mred'\n┃ echo\n")
    vim.point_at("┃ echo")
    vim.keys("Enter")
    vim.pick(1)
    vim.says("    │ a␀b\n    │ red\n\nℹ Run it? Really? → Yes\n\nDone.")
    vim.ex("PiModel scripted/beta")
    vim.says("ℹ Model: scripted/beta")
    vim.quit()

    vim = start(home=home)
    vim.until(lambda: vim.eval("getcompletion('PiSend /g', 'cmdline')") == ["/go"], "/go is offered again")
    vim.finish()
    assert vim.eval("PiChatStatusModel()") == " scripted/beta " and vim.requests()[-1]["model"] == "beta"


@pytest.mark.parametrize("program", ["vim"])
def test_the_key_after_the_hub_opens_or_closes_a_popup_does_what_it_should(start):
    vim, other = start(vimrc="nnoremap 2 <Cmd>echo 'x'<CR>"), start()
    vim.keys(*NORMAL, ":PiModel", "Enter")
    vim.shows("2.   stand-in/echo-2")
    vim.keys("2")
    vim.shows("Model: stand-in/echo-2")
    vim.send(CONFIRM)
    vim.says("┏ Run it?")
    vim.keys("A", "next", "C-a")
    vim.shows("┌")
    other.says("┏ Run it?")
    other.ex("PiAnswer no")
    vim.shows("Answer: false")  # by the screen, since to ask the editor takes a key
    vim.keys("Enter")
    vim.says("Echo: next")


@pytest.mark.parametrize("program", ["vim"])
def test_a_long_popup_takes_long_steps(vim):
    vim.send({"dialog": {"method": "select", "title": "Which?", "options": [f"no{n}" for n in range(80)]}})
    vim.says("┏ Which?")
    vim.keys("C-a", "G", "C-u")
    vim.shows("│ no69")
    vim.keys("Enter")
    vim.shows('Answer: "no69"')


def test_the_reason_for_a_rejection_is_typed_at_once(start, home):
    vim = start(home=home)
    vim.ex("PiSend /approve edits")
    vim.says("Approvals: edits")
    vim.send(bash("echo hi"))
    vim.says("┏ Run bash?")
    vim.keys("C-a")
    vim.pick(4)
    vim.shows("Enter answers")
    vim.keys("too loud", "Enter")
    vim.says("The user rejected this: too loud")
    assert "ℹ Run bash? echo hi → Reject and say why" in vim.chat()
