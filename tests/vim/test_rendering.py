"""The pure parts: text, pages, diffs, context and jumps."""

import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
import trio.testing
from hypothesis import given
from hypothesis import strategies as st

from actors.errors import Refused
from actors.ide.secrets import is_secret
from actors.launch import Launch
from actors.mailbox import Mailbox
from actors.view import Attachment, Diff, State, Text, Tool, User, View
from bridges import diffs
from bridges.vim import context, jumps, protocol
from bridges.vim.conversations import id_for
from bridges.vim.display import Display
from bridges.vim.markdown import Markdown
from bridges.vim.options import Options
from bridges.vim.page import PATCH_LINES, Page
from bridges.vim.protocol import Gathered
from bridges.vim.reloads import Seen, track_reloads

PARTS = ["a", " ", "\n", "\n\n", "\r\n", "\r", "```", "````py", "~~~", "\0", "\x1b[1m", "\x1b", "é", "\ufeff"]
markdown = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)
rows = st.lists(st.sampled_from("abcd"), max_size=25)


def apply(page, lines):
    for start, removed, added in page.take_patches():
        assert start + max(removed, 0) <= len(lines) and len(added) < 2 * PATCH_LINES
        lines[start : len(lines) if removed < 0 else start + removed] = added
    return lines


@given(st.lists(st.tuples(st.sampled_from(["footer", *"wxyz"]), rows, st.booleans())))
def test_patches_bring_a_copy_to_the_pages_own_lines(changes):
    page, copy, blocks, footer = Page(), ["stale"], {"header": ["h"]}, []
    page.put("header", ["h"])
    for key, lines, paint in changes:
        if key == "footer":
            page.end_with(footer := lines)
        else:
            page.put(key, lines)
            blocks[key] = lines
        if paint:
            apply(page, copy)
    assert (
        apply(page, copy)
        == [line for block in blocks.values() if block for line in ("", *block)][1:] + footer
    )


def test_a_delta_in_a_long_chat_patches_one_line():
    display = Display(["header"], "/", Options(resume_max_messages=0))
    for item in display.load([User(f"u{n}", 0, "question") for n in range(5000)]):
        display.show(item)
    display.show(Text("answer", 0, "line\n" * 5000 + "wo"))
    size = len(apply(display.chat, []))
    display.show(Text("answer", 0, "line\n" * 5000 + "word"))
    assert display.chat.take_patches() == [(size - 1, 1, ["word"])]


@given(markdown, st.lists(st.integers(0, 100)))
def test_streamed_text_ends_as_if_it_had_come_whole(whole, cuts):
    streamed = Markdown()
    for cut in sorted(cuts):
        streamed.lay_out(whole[:cut])
    assert streamed.lay_out(whole) == Markdown().lay_out(whole)


@given(markdown)
def test_no_control_character_reaches_the_editor_and_every_fence_ends(whole):
    lines = Markdown().lay_out(whole)
    assert not re.search("[\0-\x08\n-\x1f]", "".join(lines))
    assert Markdown().lay_out("\n".join([*lines, "after"])) == [*lines, "after"]


@given(markdown.filter(lambda whole: "\r" not in whole))
def test_crlf_and_a_byte_order_mark_change_nothing(whole):
    assert Markdown().lay_out("\ufeff" + whole.replace("\n", "\r\n")) == Markdown().lay_out(whole)


@given(rows, rows, st.integers(1, 200))
def test_each_row_of_a_diff_leads_to_its_own_line(old, new, first):
    diff = Diff("f", "".join(f"{row}\n" for row in old), "".join(f"{row}\n" for row in new), first)
    shown = diffs.preview(Tool("k", 0, "write", {}, "done", diff=diff))
    signs = [row[0] for row in shown]
    assert signs.count("+") - signs.count("-") == len(new) - len(old) and bool(shown) == (old != new)
    for at, row in enumerate(shown, 1):
        if row[0] != "-" and not row.endswith("..."):
            assert new[diffs.line_after(shown[:at]) - first] == row[-1]


def test_the_id_is_vim_pi_chats_whatever_the_spelling(tmp_path):
    known = "pchat-16-0ccb88cca06cbbbc50d955db6b1b281be92d565df1290d01377bfb32e360193d"
    (tmp_path / "link").symlink_to("/srv/café")
    assert id_for("/srv/café/a.txt") == id_for(f"{tmp_path}/link/a.txt/") == known


@given(st.text("ab (é).", min_size=1), st.text("ab\n()").map(str.lstrip), st.booleans())
def test_a_context_line_comes_off_whole(name, typed, switched):
    line = context.file_line(f"/{name}", switched).text
    assert context.as_typed(f"{line}\n{typed}") == (typed, f"/{name}" if switched else "")


@pytest.mark.parametrize("data", [b"caf\xc3\xa9\n", b"\xef\xbb\xbfcaf\xc3\xa9\r\n", b"caf\xe9"])
def test_a_mentioned_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    quoted = Attachment(f"{tmp_path}/a:1\n```\ncafé\n```", f"{tmp_path}/a:1")
    assert context.mentioned("see @a, me@a and @a", Gathered(), [str(tmp_path)], is_secret) == [quoted]


def test_a_mention_cannot_break_out_of_its_fence_or_flood_the_model(tmp_path):
    for name, data in {"fence": b"```\n", "big": b"x\n" * 200_000, "binary": b"\0", "empty.png": b""}.items():
        (tmp_path / name).write_bytes(data)
    fence, *named, lines = context.mentioned(
        "@fence @big @binary @./ @big:7-8", Gathered(), [str(tmp_path)], is_secret
    )
    assert fence.text.endswith("\n````\n```\n````") and lines.text.endswith("big:7-8\n```\nx\nx\n```")
    assert [one.text.startswith("I mean") for one in named] == [True] * 3
    for mention, reason in (("@fence:5", "has no lines 5-5"), ("@empty.png", "is empty")):
        with pytest.raises(Refused, match=reason):
            context.mentioned(mention, Gathered(), [str(tmp_path)], is_secret)


def test_secrets_and_excluded_files_go_only_where_the_user_names_them(tmp_path):
    def sent(text, name, **gathered):
        chat = {"chat": 1, "editor": "", "session": "", "cwd": str(tmp_path), "hidden": False, "options": {}}
        request = protocol.Request(**chat, do="send", file=str(tmp_path / name), text=text, gathered=gathered)
        prompt = context.prompt("id", request, Options(), Launch(str(tmp_path), {}), switched=False)
        return "\n".join(attachment.text for attachment in prompt.attachments)

    (tmp_path / ".pi").mkdir()
    (tmp_path / ".pi/ide-context.local.ignore").write_text("private/\n")
    (tmp_path / ".env").write_text("KEY=1\n")
    assert sent("hi", "private/a") == "" and "may hold secrets" in sent("hi", ".env")
    assert "KEY=1" in sent("@.env", "a")
    for name in (".env", "private/a"):
        excerpt = {"path": str(tmp_path / name), "lines": ["KEY=1"]}
        for kind in ("range", "buffer", "selection"):
            with pytest.raises(Refused, match="Nothing was sent"):
                sent(f"@{kind}", "a", **{kind: excerpt})
        places = [{"path": str(tmp_path / one), "line": 1, "text": f"in {one}"} for one in (name, "a")]
        assert re.findall(r": in (.*)", sent("@quickfix", "a", quickfix=places)) == ["a"]


@pytest.mark.parametrize(
    "row", ["at a b.py:7: oops", 'File "a b.py", line 7', "[it](a b.py#L7)", "x:1 (a b.py:7)"]
)
def test_a_place_is_found_however_it_is_written(tmp_path, row):
    (tmp_path / "a b.py").touch()
    assert jumps.find(None, [row], 0, ["/", str(tmp_path)]) == (f"{tmp_path}/a b.py", 7, 1)
    assert jumps.find(None, [f"gone/a.py:3 {row}"], 0, [str(tmp_path)]) is None


@pytest.mark.parametrize(
    "line", [None, b"\xff", b"[]", b"7", b"{}", json.dumps({"version": 1, "do": "x"}).encode()]
)
def test_junk_from_the_editor_is_refused(line):
    with pytest.raises(Refused):
        protocol.parse(line)


async def test_a_file_that_is_being_written_is_reloaded_only_afterwards(nursery):
    calls, mailbox = [], Mailbox()
    nursery.start_soon(track_reloads, mailbox, SimpleNamespace(call=lambda *call: calls.append(call)))
    quick, slow = Tool("1", 0, "bash", {}, "done"), Tool("2", 0, "edit", {"path": "src/a.py"})
    for tools in ((quick, slow), (replace(slow, status="done"),)):
        await mailbox.tell(Seen(1, View(False, tools, State(busy=True))))
    await trio.testing.wait_all_tasks_blocked()
    assert calls == [(1, "reload", ["a.py"]), (1, "reload", [])]
