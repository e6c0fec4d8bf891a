"""State files of every shape. `scripts/fuzz` runs this for longer."""

import json
import os
import tempfile
import time
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from actors.ide import block, state
from tests.actors.test_parsers import values


def shaped(**fields):
    return st.fixed_dictionaries(
        {}, optional={name: st.one_of(*[good] * 5, values) for name, good in fields.items()}
    )


numbers, texts = st.integers(), st.text(st.characters(), max_size=8)
times = st.floats() | numbers | st.builds(time.time)
position = shaped(line=numbers, column=numbers)
buffer = shaped(
    file=texts,
    language=texts,
    cursor=position,
    lines_total=numbers,
    selection=shaped(start=position, end=position, text=texts, selected_at=times),
    diagnostics=st.lists(shaped(line=numbers, severity=texts, message=texts), max_size=2),
)


@given(shaped(app=texts, argv=st.lists(texts), timestamp=times, active_buffer=buffer), texts, st.booleans())
def test_a_state_file_is_skipped_or_gives_text_that_can_be_sent(fields, cwd, torn):
    with tempfile.TemporaryDirectory() as folder:
        text = json.dumps({"pid": os.getpid(), "cwd": cwd, **fields})
        Path(folder, f"{os.getpid()}.json").write_text(text[: len(text) - torn])
        found = state.live(Path(folder))
    assert not (torn and found)
    for editor in found:
        selected = block.selection(editor, time.time())
        lines = [
            editor.label,
            block.status(editor, selected),
            block.quote(editor, selected) if selected else "",
        ]
        assert "\n" not in "".join(lines)
        "".join([block.text(editor, selected), *lines]).encode()
