import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from actors.text import code, fenced
from actors.view import Diff, Tool
from bridges.acp import cards, markup
from bridges.acp.terminal import MAX_STREAMED, Terminal, unseen
from tests.support.acp import check_update

LOOKS = cards.Cards("/p", "/home/me", "/s.jsonl", terminals=True, first_line=0)
PLAIN = cards.Cards("/p", "/home/me", "/s.jsonl", terminals=False, first_line=1)
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
awkward = st.lists(st.sampled_from([*"`*_<>[]()!\\#&;|~=-/ \na", "amp", "```", " /a/b"])).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "status", "priority"]), inner)
    ),
    max_leaves=4,
)
arguments = st.dictionaries(
    st.sampled_from(["path", "command", "offset", "limit", "todos", "patch", "pattern"]), values, max_size=4
)


def tool(name, args=None, **fields):
    return Tool("c", 0, name, args or {}, **fields)


@pytest.mark.parametrize(
    ("name", "args", "kind", "title"),
    [
        ("read", {"path": "/p/__init__.py"}, "read", "Read `__init__.py`"),
        ("read", {"path": "a", "offset": 5, "limit": 3}, "read", "Read `a` (lines 5 to 7)"),
        ("read", {"path": "@~/a", "offset": 5}, "read", "Read `/home/me/a` (from line 5)"),
        ("ls", {}, "read", "List `p`"),
        ("write", {"path": "../pp/a"}, "edit", "Write `/pp/a`"),
        ("edit", {"path": "a`b\nc"}, "edit", "Edit `` a`b c ``"),
        ("bash", {"command": "echo *a*\nls"}, "execute", "echo *a*\nls"),
        ("bash", {"command": "ls \x1b]; rm a\x07"}, "execute", "ls ␛]; rm a␇"),
        ("term", {"action": "start", "name": "dev"}, "execute", "start dev"),
        ("find", {"pattern": "*.py", "path": "src"}, "search", "Find `*.py` in `src`"),
        ("grep", {"pattern": "a|b"}, "search", "Search for `a|b`"),
        ("webfetch", {"url": "https://example.com"}, "fetch", "Fetch `https://example.com`"),
        ("websearch", {"query": "trio"}, "fetch", "Search the web for `trio`"),
        ("todo", {"action": "list"}, "think", "Todo `list`"),
        ("subagent", {"agent": "scout"}, "think", "Subagent `scout`"),
        ("mcp", {"server": "db", "tool": "query"}, "other", "MCP `db` `query`"),
        ("mcp__db__query", {}, "other", "MCP `db/query`"),
        ("scratchpad", {"action": "add"}, "other", "Scratchpad `add`"),
        ("memory_read", {}, "other", "Read memory"),
        ("memory_search", {"query": "x"}, "other", "Search memory for `x`"),
        ("memory_write", {}, "other", "Write memory"),
        ("deploy_it", {"n": 1, "target": "staging"}, "other", "`deploy_it` `staging`"),
    ],
)
def test_a_card_names_what_the_tool_works_on(name, args, kind, title):
    card = LOOKS.announce(tool(name, args))
    assert (card["kind"], card["title"]) == (kind, title)
    assert ("locations" in card) == (name in ("read", "write", "edit"))


def test_only_zed_counts_lines_from_zero():
    edit = tool("edit", {"path": "a"}, details={"firstChangedLine": 7}, diff=Diff("/p/a", None, "new"))
    assert LOOKS.announce(edit)["locations"] == [{"path": "/p/a", "line": 6}]
    assert PLAIN.announce(edit)["locations"] == [{"path": "/p/a", "line": 7}]
    assert PLAIN.announce(edit)["content"] == [
        {"type": "diff", "path": "/p/a", "oldText": None, "newText": "new"}
    ]


def test_a_diff_is_drawn_without_crs_or_a_bom():
    edit = tool("edit", diff=Diff("/p/a", "\ufeffa\r\nb\r\n", "\ufeffa\r\nc\r\n"))
    (diff,) = LOOKS.announce(edit)["content"]
    assert (diff["oldText"], diff["newText"]) == ("a\nb\n", "a\nc\n")


@pytest.mark.parametrize(
    ("details", "rest"), [({}, "/s.jsonl"), ({"fullOutputPath": "/tmp/all"}, "/tmp/all")]
)
def test_huge_output_is_cut_and_the_card_says_where_the_rest_is(details, rest):
    shown, note = PLAIN.announce(tool("bash", output="x" * 60_000 + "END", details=details))["content"]
    assert len(shown["content"]["text"]) < cards.MAX_CONTENT + 20 and "END" in shown["content"]["text"]
    assert rest in note["content"]["text"]


@given(st.sampled_from(["read", "edit", "bash", "grep", "todo", "ls", ""]), arguments, arguments)
def test_any_arguments_give_a_valid_card(name, args, details):
    call = tool(name, args, status="done", details=details)
    check_update(LOOKS.announce(call))
    if plan := cards.plan(call):
        check_update(plan)


def test_a_todo_list_becomes_a_plan():
    todos = [{"text": "a", "done": True}, {"content": "b", "status": "in_progress", "priority": "high"}]
    assert cards.plan(tool("todo_write", {"todos": todos}, status="done"))["entries"] == [
        {"content": "a", "status": "completed", "priority": "medium"},
        {"content": "b", "status": "in_progress", "priority": "high"},
    ]
    assert cards.plan(tool("todo", {"todos": todos}, status="failed")) is None


@given(awkward)
def test_code_and_fences_hold_any_text(text):
    (fence,) = MARKDOWN.parse(fenced(text))
    assert fence.content == text.removesuffix("\n") + "\n"
    if line := " ".join(map(str.strip, text.strip().splitlines())):
        assert MARKDOWN.renderInline(code(text)) == f"<code>{html.escape(line, quote=False)}</code>"


@given(awkward)
def test_prose_makes_no_link_image_heading_or_emphasis(text):
    blocks = MARKDOWN.parse(markup.prose(text))
    inline = {child.type for block in blocks for child in block.children or ()}
    assert inline <= {"text", "code_inline", "hardbreak"}
    assert not {block.type for block in blocks} & {"heading_open", "fence", "html_block", "table_open", "hr"}


def test_prose_keeps_paths_flags_and_names():
    assert markup.prose("See /a/--b--/c. Use --x on a_b") == "See `/a/--b--/c`. Use \\--x on a_b"
    assert markup.prose('401: {"see":"https://a.example"}') == '401: `{"see":"https://a.example"}`'


def test_a_terminal_gets_colours_and_no_other_control():
    assert (
        markup.coloured("\x1b[31ma\x1b[0m\x1b]52;c;aGk=\x07\x1b[2J\0b\r\n\x1b[3") == "\x1b[31ma\x1b[0mb\r\n"
    )


@given(st.lists(st.integers(1, 20), min_size=1))
def test_a_sliding_tail_is_sent_without_repeat_or_gap(steps):
    lines, terminal, shown = [], Terminal(), ""
    for step in steps:
        lines += [f"line {len(lines) + n}\n" for n in range(step)]
        shown += terminal.advance(tool("bash", output="".join(lines[-30:])))["terminal_output"]["data"]
    assert shown == "".join(lines)


def test_output_that_outran_the_tail_shows_a_gap():
    assert unseen("1\n2\n", "8\n9\n") == "\n[…]\n8\n9\n"


def test_a_flood_stops_streaming_but_its_end_is_shown():
    terminal = Terminal()
    for n in range(100):
        terminal.advance(tool("bash", output=f"{n} " * 20_000))
    assert terminal.sent < MAX_STREAMED + 64_000
    meta = terminal.advance(tool("bash", output="the end", status="failed", exit_code=3))
    assert meta["terminal_output"]["data"].endswith("the end") and meta["terminal_exit"]["exit_code"] == 3
