"""Valid input for each parser, damaged. It is refused in words, or gives something that can be used."""

import json
import os
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import pytest
import trio
from hypothesis import given
from pydantic_core import to_json

from actors import catalog, config, describe, journal, places, reading, store, wire
from actors.checkpoints.history import History, folder_of, inverse
from actors.checkpoints.recorder import Recorder
from actors.companion import project
from actors.errors import Refused
from actors.ide import block, state
from actors.launch import Launch
from actors.lock import Lock
from actors.translate import Translator
from actors.turns import Turns
from actors.view import Image, Info, Outcome, Prompt
from bridges.vim import protocol
from tests.chaos.damage import damaged, json_lines, styles
from tests.chaos.machine import IN_MEMORY


@contextmanager
def empty_home():
    """A launch in it. It is also the project."""
    with (
        tempfile.TemporaryDirectory(dir=IN_MEMORY) as root,
        mock.patch.dict(os.environ, XDG_STATE_HOME=root, XDG_CONFIG_HOME=root),
    ):
        yield Launch(os.path.realpath(root), {"HOME": root})


def put(path, data):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


CALL = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "false"}}
DIFF = {"path": "f", "before": "a", "after": "b", "first_line": 1}
RESULT = {"content": [{"type": "text", "text": "Command exited with code 1"}], "details": {"piact": DIFF}}
MESSAGES = [
    {"role": "user", "content": "hello", "timestamp": 1, "piact": {"id": "p", "text": "hello"}},
    {"role": "assistant", "content": [{"type": "text", "text": "hi"}, CALL], "timestamp": 2},
    {"role": "toolResult", "toolCallId": "c", "isError": True, "timestamp": 3, **RESULT},
    {"role": "bashExecution", "command": "ls", "output": "", "exitCode": 0, "timestamp": 4},
]
STAMP = "2026-12-01T10:00:00.000Z"
ENTRIES = [
    *({"type": "message", "message": message} for message in MESSAGES),
    {"type": "session_info", "name": "a name"},
    {"type": "model_change", "provider": "p", "modelId": "m"},
    {"type": "custom_message", "content": "a note", "display": True, "timestamp": STAMP},
    {"type": "compaction", "tokensBefore": 9, "timestamp": STAMP},
]
SESSION = json_lines(
    {"type": "session", "version": 3, "id": "s", "cwd": "/"},
    *({**entry, "id": f"e{n}", "parentId": f"e{n - 1}" if n else None} for n, entry in enumerate(ENTRIES)),
)
DELTA = {"type": "text_delta", "contentIndex": 0, "delta": "hi"}
EVENTS = json_lines(
    {"type": "message_start", "message": MESSAGES[1]},
    {"type": "message_update", "assistantMessageEvent": DELTA},
    *({"type": "message_end", "message": message} for message in MESSAGES[:2]),
    {"type": "tool_execution_end", "toolCallId": "c", "result": RESULT, "isError": True},
    {"type": "auto_retry_start", "attempt": 1, "maxAttempts": 3, "delayMs": 10},
    {"type": "compaction_end", "result": {"tokensBefore": 9}},
    {"type": "extension_ui_request", "id": "u", "method": "notify", "message": "hi", "notifyType": "info"},
)


def shown(translator):
    return to_json(list(translator.transcript.items.values()))


@given(damaged(EVENTS))
def test_pis_damaged_events_hide_nothing_after_them(data):
    last = json_lines({"type": "message_end", "message": {"role": "assistant", "content": "END"}})
    translator = Translator()
    for record in wire.Decoder().feed(data + b"\n" + last.encode()):
        translator.record(record)
    assert b'"END"' in shown(translator)


def open_and_fork(launch, data):
    put(store.folder(launch) / "x_s.jsonl", data)
    if stored := catalog.find(launch, "s"):
        store.copy(stored, fork := store.Stored("fork", Path(launch.cwd, "fork"), "/"))
        entries = reading.branch(stored)
        assert shown(Translator(reading.branch(fork))) == shown(Translator(entries))
        return shown(Translator(entries)), describe.stored(entries, Info())


@given(damaged(SESSION))
def test_a_damaged_session_file_opens_or_is_skipped_and_hides_no_other(data):
    with empty_home() as launch:
        open_and_fork(launch, data)
        put(store.folder(launch) / "x_whole.jsonl", SESSION.replace('"id":"s"', '"id":"whole"').encode())
        listed = catalog.page(Launch("/", launch.env), 0, 9)
    assert ("whole", "a name") in [(summary.id, summary.title) for summary in listed]


OWED = journal.Journal(
    stored=store.Stored("s", Path("s.jsonl"), "/"),
    attempts=1,
    active=[Prompt("a", "hello", (Image("data", "image/png"),)), Prompt("b", "/session")],
    commands={"b"},
    waiting=[Prompt("c", "later")],
    unsent=[Prompt("d", "back")],
    ended={"d": Outcome("failed", "why")},
).model_dump_json()


@given(damaged(OWED))
def test_a_journals_damaged_last_line_leaves_one_that_can_be_recovered_and_saved(data):
    with empty_home(), suppress(Refused):  # as a newer piact's
        put(journal.path_of("s"), OWED.encode() + b"\n" + data)
        turns = Turns(found := journal.read("s"), Translator())
        turns.recover("piact restarted.")
        found.save()
        assert journal.read(found.stored.id) == found


RECORD = f"1 99 {'a' * 32} {'b' * 32}\n"


def ended_for(record):
    with empty_home(), mock.patch("actors.processes.end") as end:
        trio.run((lock := Lock(path := put(journal.path_of("s", "locks"), record))).acquire)
        assert lock.held
        lock.release()
        assert not path.exists()
    return [call.args for call in end.call_args_list]


@given(damaged(RECORD))
def test_a_damaged_lock_is_taken_and_ends_nothing_but_what_it_names(data):
    for mark, turn in ended_for(data):
        assert (
            mark and mark in data[:100].decode(errors="replace") and turn is not None
        )  # None ends all turns


KEPT = ("0" * 64, 0o100644)
CHANGE = {"path": "PROJECT/f", "before": KEPT, "after": None, "at": 1e10, "made": None}
BASELINE = {"turn": "t", "prompt": "", "root": "/", "head": "", "ignored": [], "kept": {"f": KEPT}}
POINT = {"turn": "t", "prompt": "hello", "changes": [CHANGE], "uncovered": {"g": "why"}, "redo": None}
INDEX = json_lines({"version": 1, "checkpoints": [POINT], "baseline": BASELINE})


@given(damaged(INDEX))
def test_a_damaged_checkpoint_index_is_refused_or_can_plan_an_undo(data):
    async def plan(launch):
        def step(history):
            history.prune(history.index.baseline)
            history.save()
            assert len(History("s").undoable) == len(history.undoable)
            return [history.plan(inverse(point.changes)) for point in history.undoable]

        return await Recorder("s", launch).use(step)

    with empty_home() as launch:
        put(folder_of("s") / KEPT[0], b"old")
        put(folder_of("s") / "index.json", data.replace(b"PROJECT", launch.cwd.encode()))
        try:
            planned = trio.run(plan, launch)
        except Refused:
            planned = None
    assert data != INDEX.encode() or [change.after is None for change in planned[0]] == [False]


POSITION = {"line": 1, "column": 1}
BUFFER = {
    "file": "a.py",
    "cursor": POSITION,
    "lines_total": 9,
    "selection": {"start": POSITION, "end": POSITION, "text": "x = 1", "selected_at": 5},
    "diagnostics": [{"line": 1, "severity": "error", "message": "wrong"}],
}
EDITOR = json_lines({"pid": 0, "cwd": "/", "timestamp": 5, "argv": ["."], "active_buffer": BUFFER})


def context_from(data):
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder:
        put(f"{folder}/{os.getpid()}.json", data.replace(b'"pid":0', b'"pid":%d' % os.getpid()))
        return [
            block.text(editor, block.selection(editor, 6)).encode() for editor in state.live(Path(folder))
        ]


@given(damaged(EDITOR))
def test_an_editors_damaged_state_file_is_skipped_or_can_be_sent(data):
    assert all(text and b"\0" not in text.partition(b"\n")[0] for text in context_from(data))


CONFIG = 'pi_command = ["pi", "-ne"]\napprove = "all"\nspare = false\nkeep_live = 1\nfrozen_after = 2.5\n'


@given(damaged(CONFIG) | damaged('pi_command = "pi -ne"\nmax_live = 3\npark_after = 9\n'))
def test_a_damaged_config_is_refused_by_name_or_has_usable_values(data):
    with empty_home() as launch:
        path = put(places.config_file(), data)
        try:
            loaded = config.load()
        except Refused as error:
            assert str(path) in str(error)
        else:
            assert config.command(launch) and loaded.max_live > 0 and loaded.frozen_after > 0


SETTINGS = '{\n  // why\n  "model": "a",\n  "aliases": {"b": ["c", 1]}, /* more */\n  "open": true,\n}\n'


@given(damaged(SETTINGS))
def test_damaged_settings_are_left_alone_or_change_in_one_member(data):
    with empty_home() as launch:
        path = put(f"{launch.cwd}/settings.json", data)
        try:
            before = project.read(path)
        except Refused as error:
            assert str(path) in str(error)
        else:
            project.put(path, "model", "new")
            assert json.dumps(project.read(path), sort_keys=True) == json.dumps(
                before | {"model": "new"}, sort_keys=True
            )


CHAT = {"version": 1, "chat": 1, "editor": "e", "session": "", "cwd": "/", "file": "", "hidden": False}
GATHERED = {"range": {"path": "f", "lines": ["a"]}, "quickfix": [{"path": "f", "line": 1, "text": "t"}]}


@given(damaged(json_lines({**CHAT, "options": {}, "do": "send", "text": "hi", "gathered": GATHERED})))
def test_a_damaged_line_from_vim_is_refused_or_can_be_stored(data):
    with suppress(Refused):
        request = protocol.parse(data)
        assert json.loads(to_json(Prompt("p", request.text)))["text"] == request.text


def read_config(launch, data):
    put(places.config_file(), data)
    return config.load()


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (SESSION, open_and_fork),
        (EDITOR, lambda _, data: context_from(data)),
        (CONFIG, read_config),
        (SETTINGS, lambda launch, data: project.read(put(f"{launch.cwd}/settings.json", data))),
    ],
    ids=["session", "editor", "config", "settings"],
)
def test_crlf_a_bom_and_blank_lines_change_nothing(text, read):
    with empty_home() as launch:
        clean, *others = (read(launch, data) for data in styles(text))
    assert clean and others == [clean] * 7
