import json
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from actors.store import Stored
from actors.view import Dialog, Diff, Info, Notice, State, Text, Tool, User, View
from bridges.terminal import answers
from bridges.terminal.blocks import Presenter
from bridges.terminal.paint import Painter
from bridges.terminal.scroll import Scroll, settled
from bridges.text import pictured

STORED = Stored("id", Path("/file"), "/project")
PIECES = [
    "word ",
    "\n",
    "\n\n",
    "```py\n",
    "```\n",
    "- ",
    "  ",
    "\r\n",
    "\x1b",
    "[2J",
    "\x9b",
    "\ud800",
    "&#27;",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
PROMPT = User("u", 0, "hello")


def take(scroll, presenter, *items, whole=False):
    scroll.take(json.loads(json.dumps(presenter.event(View(whole, items, State())))))


def keys(blocks):
    return [block["key"] for block in blocks]


@given(st.lists(st.tuples(TEXTS, st.booleans()), max_size=6))
def test_a_stream_is_printed_exactly_once_wherever_it_is_cut_or_the_hub_crashes(deltas):
    scroll, presenter, text, printed = Scroll(), Presenter(STORED, 20), "", []
    take(scroll, presenter, PROMPT, whole=True)
    for delta, crash in deltas:
        text += delta
        presenter = Presenter(STORED, 20) if crash else presenter
        take(scroll, presenter, *[PROMPT] * crash, Text("a", 0, text), whole=crash)
        printed += scroll.due(busy=True)
        so_far = [block["text"] for block in printed + scroll.live() if block["key"] == "a"]
        assert "".join(so_far) == pictured(text)
    printed += scroll.due(busy=False)
    assert "".join(block["text"] for block in printed if block["key"] == "a") == pictured(text)
    assert keys(printed).count("u") == 1 and not scroll.live()


@given(TEXTS)
def test_nothing_but_our_own_colours_reaches_the_terminal(text):
    tool = Tool("t", 0, text, {"path": text}, "failed", text)
    write = Tool("w", 0, "write", {}, "done", diff=Diff(text, None, text))
    items = (User("u", 0, text, (), ((text, text),)), Text("a", 0, text), tool, write, Notice("n", 0, text))
    dialog = Dialog("d", "select", text, text, (text,))
    state = State(info=Info(text, text), dialogs=(dialog,), statuses={"s": text}, widgets={"w": (text,)})
    event, painter = Presenter(STORED, 20).event(View(True, items, state)), Painter()
    status = event["status"]
    painted = painter.blocks(event["blocks"]) + painter.rows(status["rows"] + status["question"]["rows"])
    painted += event["heading"] + status["line"] + "".join(answers.numbered(status["question"]))
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", re.sub(r"\x1b\[[\d;]*m", "", painted))


def test_markdown_settles_between_blocks_and_never_inside_a_fence_or_a_list_item():
    for done, rest in (("", "one\n\n"), ("one\n\n", "t"), ("a\n\n", "```\nx\n\ny"), ("", "- a\n\n  b")):
        assert settled(done + rest) == len(done)


def test_parallel_tools_are_printed_in_order_and_a_notice_does_not_cut_an_answer():
    scroll, presenter = Scroll(), Presenter(STORED, 20)
    take(scroll, presenter, Tool("slow", 0, "bash", {}), Tool("quick", 0, "bash", {}, "done"))
    assert not scroll.due(busy=True)
    take(scroll, presenter, Tool("slow", 0, "bash", {}, "done"), Text("a", 0, "half"), Notice("n", 0, "hi"))
    assert keys(scroll.due(busy=True)) == ["slow", "quick"]
    assert keys(scroll.due(busy=False)) == ["a", "n"]


def test_after_a_rewind_the_transcript_is_printed_anew():
    scroll, presenter = Scroll(), Presenter(STORED, 20)
    take(scroll, presenter, PROMPT, User("later", 0, "oops"), whole=True)
    assert keys(scroll.due(busy=False)) == ["", "u", "later"]
    take(scroll, presenter, PROMPT, whole=True)
    assert keys(scroll.due(busy=False)) == ["", "u"]


def test_lines_stay_apart_and_a_choice_has_one_number():
    dialog = Dialog("d", "select", "Which?", options=("1. new", "old"))
    items = (Text("a", 0, "one\n*two\nthree*"), Tool("t", 0, "bash", {"command": "cd a\nrm b\n"}))
    event = Presenter(STORED, 20).event(View(False, items, State(dialogs=(dialog,))))
    assert Painter().blocks(event["blocks"]).startswith("one\ntwo\nthree\n\n⚙ bash cd a ⏎ rm b\n")
    assert answers.numbered(event["status"]["question"]) == ["  1. new", "  2. old"]


def test_a_table_loses_no_part_of_a_long_word():
    event = Presenter(STORED, 20).event(
        View(False, (Text("a", 0, f"|a|b|\n|-|-|\n|{'z' * 999}|2|"),), State())
    )
    assert Painter().blocks(event["blocks"]).count("z") == 999


def test_an_answer_must_mean_exactly_one_choice():
    question = {"choices": [(label, label) for label in ("Allow", "Allow always", "Reject")]}
    typed = ("", "al", "4", "allow", " R ", "2")
    meant = [None, None, None, "Allow", "Reject", "Allow always"]
    assert [answers.meant(question, words) for words in typed] == meant
