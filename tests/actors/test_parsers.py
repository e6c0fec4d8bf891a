"""Our own parsers, on inputs of every shape. `scripts/fuzz` runs these for longer."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from actors import reading, wire
from actors.framing import Lines
from actors.slash.tool_hooks import excerpt
from actors.store import Stored
from actors.translate import Translator
from actors.view import Diff, Text

WORDS = """
type message role content text id parentId user assistant toolResult toolCall toolCallId name arguments
details piact stopReason error timestamp message_start message_end message_update assistantMessageEvent
text_delta delta contentIndex tool_execution_start tool_execution_end result response success method
notify extension_ui_request compaction_end compaction custom_message display auto_retry_start
session_info
"""
words = st.sampled_from(WORDS.split())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=5),
    max_leaves=12,
)
messages = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "toolResult", "custom", "bashExecution"])},
    optional=dict.fromkeys(["content", "timestamp", "details", "piact", "stopReason", "toolCallId"], values),
)
records = st.fixed_dictionaries(
    {"type": words},
    optional={"message": messages, "result": messages}
    | dict.fromkeys(["id", "parentId", "toolCallId", "assistantMessageEvent", "timestamp"], values),
)
junk = st.lists(
    st.binary(max_size=20) | (records | values).map(lambda value: json.dumps(value).encode()), max_size=8
)
cuts = st.lists(st.integers(0, 2000), max_size=8)


def pieces(data, places):
    edges = [0, *sorted(place % (len(data) + 1) for place in places), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


def compact(value, **options):
    return json.dumps(value, separators=(",", ":"), **options).encode(errors="backslashreplace") + b"\n"


@given(st.lists(st.sampled_from([b"\n", b"\r", b"ab", "\u2028".encode(), b"x" * 9])).map(b"".join), cuts)
def test_lines_are_the_same_however_they_are_cut_and_long_ones_are_dropped(data, places):
    lines = Lines(limit=10)
    found = [line for piece in pieces(data, places) for line in lines.feed(piece)]
    assert found == [line if len(line) <= 10 else None for line in data.split(b"\n")[:-1]]


@given(st.text(st.sampled_from('a "\\}\n\u2028\0é😀')), cuts, cuts, st.booleans())
def test_deltas_add_up_to_their_text_even_when_cut_inside_a_character(text, between, places, ascii):
    units = text.encode("utf-16-le")
    deltas = [
        part.decode("utf-16-le", "surrogatepass")
        for part in pieces(units, [2 * (n % (len(units) // 2 + 1)) for n in between])
    ]
    events = [{"type": "text_delta", "contentIndex": 0, "delta": delta} for delta in deltas]
    data = b"".join(
        compact({"type": "message_update", "assistantMessageEvent": e}, ensure_ascii=ascii) for e in events
    )
    decoder = wire.Decoder()
    assert "".join(record.text for piece in pieces(data, places) for record in decoder.feed(piece)) == text


@given(junk, cuts)
def test_no_junk_from_pi_hides_the_answer_after_it(lines, places):
    answer = {"role": "assistant", "content": [{"type": "text", "text": "END"}], "newField": 1}
    data = b"\n".join([*lines, compact({"type": "message_end", "message": answer})])
    decoder, translator = wire.Decoder(), Translator()
    for piece in pieces(data, places):
        for record in decoder.feed(piece):
            translator.record(record)
    assert "END" in [item.text for item in translator.transcript.items.values() if isinstance(item, Text)]


@given(junk, st.sampled_from([b"\n", b"\r\n", b"\n\n"]), st.sampled_from([b"", b"\xef\xbb\xbf"]))
def test_no_junk_in_a_stored_conversation_hides_what_is_whole(lines, newline, mark):
    def entry(id, parent):
        message = {"role": "user", "content": id}
        return compact({"type": "message", "id": id, "parentId": parent, "message": message}).strip()

    header = compact({"type": "session", "id": "s"}).strip()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "s.jsonl")
        tree = [entry("first", None), entry("abandoned", "first"), *lines, entry("last", "first"), b'{"torn']
        path.write_bytes(mark + newline.join([header, *tree]))
        Translator(reading.entries(lines))
        items = Translator(reading.branch(Stored("s", path, folder))).transcript.items
    assert [item.text for item in items.values()] == ["first", "last"]


@given(st.integers(0, 5000), st.integers(0, 5), st.lists(st.sampled_from(["", "new", "line 7"]), max_size=5))
def test_the_stored_part_of_a_large_diff_still_makes_the_same_change(at, removed, added):
    before = [f"line {n}" for n in range(5000)]
    after = [*before[:at], *added, *before[at + removed :]]
    part = excerpt(Diff("f", "\n".join(before), "\n".join(after)))
    old, start = part.before.split("\n"), part.first_line - 1
    assert len(old) < 20 and [*before[:start], *part.after.split("\n"), *before[start + len(old) :]] == after
