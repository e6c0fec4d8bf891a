"""The frames between a relay and the hub, and an editor's lines. `scripts/fuzz` runs these for longer."""

import json
from contextlib import suppress

import trio
from hypothesis import given
from hypothesis import strategies as st
from trio.testing import MemorySendStream

from bridges.acp import jsonrpc
from bridges.link import Link
from bridges.relay import Relay
from tests.actors.test_parsers import cuts, pieces, values

texts = st.lists(st.sampled_from([b"\n", b"0 0\n", b"rest 1\n", b" ", b"\xff"]) | st.binary()).map(b"".join)


@given(st.lists(st.tuples(texts, st.lists(st.integers(1, 9)), st.text())), cuts)
def test_a_frame_takes_effect_whole_or_not_at_all_wherever_the_hub_dies(frames, places):
    stream, data, ends = MemorySendStream(), b"", []
    for frame in frames:
        trio.run(Link(stream).send, *frame)
        ends.append(len(data := data + stream.get_data_nowait()))
    relay, shown, received, size = Relay("acp", []), bytearray(), bytearray(), 0
    relay._write_editor, relay._kept = shown.extend, dict.fromkeys(range(1, 10), b"")
    for piece in pieces(data, places):
        received += piece
        size += len(piece)
        assert relay._take_frames(received) is None
        whole = [frame for frame, end in zip(frames, ends, strict=True) if end <= size]
        assert shown == b"".join(text for text, _, _ in whole)
        assert relay._kept.keys() == set(range(1, 10)).difference(*(done for _, done, _ in whole))
        assert relay._hello.get("memo") == next((memo for _, _, memo in whole[::-1] if memo), None)


messages = st.dictionaries(st.sampled_from(["id", "method", "params", "result", "error"]), values)


@given(st.binary() | (messages | values).map(lambda value: json.dumps(value).encode()))
def test_an_editors_line_is_a_message_whose_id_can_be_sent_back_or_else_an_rpc_error(line):
    with suppress(jsonrpc.RpcError):
        id = jsonrpc.parse(line).id
        assert json.loads(json.dumps(id, ensure_ascii=False, allow_nan=False).encode()) == id
