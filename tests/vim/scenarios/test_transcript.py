"""Thinking, Markdown, and what extensions say and ask."""

import re

from tests.support.home import bash
from tests.support.vim import NORMAL, THINKING, extension, held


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
        vim.says("┏ Well?")  # the new one, since a question goes with its answer
        vim.keys("C-a")

    def answered(value):
        vim.until(lambda: re.search(rf"\nAnswer: {re.escape(value)}\n[^❯⏳]*❯ $", vim.chat()), value)

    ask("confirm", message="Sure")
    vim.pick(2)
    answered("false")
    ask("confirm", message="Sure")
    vim.pick(None)
    assert "┏" not in vim.until(lambda: "→ cancelled" in (chat := vim.chat()) and chat, "it is cancelled")
    answered("null")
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
