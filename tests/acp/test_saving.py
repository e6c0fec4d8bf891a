import json
from pathlib import Path

import pytest

from bridges.acp.saving import content_for
from tests.support.acp import FILES, AcpError, Editor, kill_hub, piact
from tests.support.home import DEADLINE, edit, script, wait_for, write


class Buffers:
    """Zed's side of `fs/*`: it hides CRLF and the BOM, formats on save, and knows only the project."""

    def __init__(self, editor):
        self.unsaved, self.calls, self.project = {}, [], editor.home.project
        editor.handlers = {"fs/read_text_file": self.read, "fs/write_text_file": self.write}

    def read(self, params):
        path = Path(params["path"])
        self.calls.append("read")
        if not path.is_relative_to(self.project):
            raise AcpError(-32002, "Resource not found")
        return {"content": self.unsaved.get(path, path.read_text("utf-8-sig") if path.exists() else "")}

    def write(self, params):
        path, text = Path(params["path"]), params["content"].rstrip() + "\n"
        self.calls.append("write")
        old = path.read_bytes().decode() if path.exists() else ""
        path.write_text("\ufeff" * old.startswith("\ufeff") + text, newline="\r\n" if "\r" in old else "\n")
        return {}


def test_edits_go_through_the_editor_only_when_its_text_is_the_disks(home):
    editor = Editor(home, FILES)
    buffers, session, file = Buffers(editor), editor.new_session(), home.project / "a"

    def run(step):
        buffers.calls.clear()
        editor.turn(session, script(step))
        return buffers.calls

    assert run(write("a", "one two  ")) == ["read", "write"]
    (diff,) = editor.cards()[-1]["content"]
    assert (diff["oldText"], diff["newText"], file.read_text()) == (None, "one two\n", "one two\n")
    assert "reformatted" in home.model_saw() and "+one two" in home.model_saw()

    both = {"tools": edit("a", "one", "1")["tools"] + edit("a", "two", "2")["tools"]}
    file.write_bytes("\ufeffone\r\ntwo\r\n".encode())
    assert run(both) == ["read", "write"] * 2 and file.read_bytes() == "\ufeff1\r\n2\r\n".encode()

    assert run(write(home.root / "outside", "x")) == ["read"] and (home.root / "outside").read_text() == "x"
    buffers.unsaved[home.project / "removed"] = "what Zed keeps of it\n"
    assert run(write("removed", "x")) == ["read"] and (home.project / "removed").read_text() == "x"
    assert "differs" not in editor.text()

    file.write_text("one\ntwo\nthree\n")
    buffers.unsaved[file] = "one\ntwo\nthree\nunsaved\n"
    assert "write" not in run(both)
    assert file.read_text() == "1\n2\nthree\n" and editor.text().count(f"`{file}` differs from the disk") == 1
    editor.turn(session, "/undo")  # as the warning advises
    file.write_text(buffers.unsaved.pop(file))
    editor.turn(session, "/redo")
    assert file.read_text() == "1\n2\nthree\nunsaved\n"


def test_the_disk_is_used_once_the_editor_has_left(fake_home):
    editor = Editor(fake_home, FILES)
    editor.prompt(editor.new_session(), script(write("a", "text")))
    assert editor.question()["method"] == "fs/read_text_file"
    editor.vanish()
    file = fake_home.project / "a"
    assert wait_for(lambda: file.exists() and file.read_text(), "the file is written") == "text"


def test_a_save_that_outlives_its_connection_is_waited_for(home):
    editor, file = Editor(home, FILES), home.project / "a"
    file.write_text("one\ntwo\n")
    editor.prompt(editor.new_session(), script(edit("a", "one", "1"), edit("a", "two", "2")))
    editor.reply(editor.question(), content="one\ntwo\n")
    content = editor.question()["params"]["content"]
    editor.vanish()
    piact(home, "ps")  # by when the hub has seen it go
    assert file.read_text() == "one\ntwo\n"
    file.write_text(content + "formatted\n")
    wait_for(lambda: file.read_text() == "1\n2\nformatted\n", "the second edit follows the save")


def test_a_save_that_a_cancel_came_too_late_for_is_told(fake_home):
    editor = Editor(fake_home, FILES)
    turn = editor.prompt(session := editor.new_session(), script(write("a", "text")))
    editor.reply(editor.question(), content="")
    saving = editor.question()
    editor.cancel(session)
    assert turn.result(DEADLINE)["stopReason"] == "cancelled"
    (fake_home.project / "a").write_text("formatted\n")
    editor.reply(saving)
    editor.sees("before the turn stopped, and saved it")
    editor.turn(session, "/undo")
    assert not (fake_home.project / "a").exists()


@pytest.mark.parametrize("upset", ["cancel", "crash"])
def test_an_edit_that_a_late_save_would_overwrite_is_refused(fake_home, upset):
    editor, file = Editor(fake_home, FILES), fake_home.project / "a"
    file.write_text("one\ntwo\n")
    second = edit("a", "two", "2")
    turn = editor.prompt(session := editor.new_session(), script(edit("a", "one", "1"), second))
    editor.reply(editor.question(), content="one\ntwo\n")
    saving = editor.question()
    if upset == "crash":
        kill_hub(fake_home)
    else:
        editor.cancel(session)
        turn = editor.prompt(session, script(second))
    wait_for(lambda: '"one\\n2\\n"' in json.dumps(editor.cards()), "the second edit is about to be saved")
    file.write_text(saving["params"]["content"])
    editor.reply(saving)
    turn.result(DEADLINE)
    assert "changed while this edit waited" in fake_home.model_saw() and file.read_text() == "1\ntwo\n"
    editor.turn(session, "/undo")
    assert file.read_text() == "one\ntwo\n"


def test_a_save_of_the_users_while_the_buffer_is_read_is_neither_overwritten_nor_undone(fake_home):
    def user_saves(_):
        file.write_text("mine")
        return {"content": "mine"}

    editor, file = Editor(fake_home, FILES), fake_home.project / "a"
    editor.handlers["fs/read_text_file"] = user_saves
    file.write_text("old")
    session = editor.new_session()
    for text in (script(write("a", "pi's")), "/undo"):
        editor.turn(session, text)
        assert file.read_text() == "mine"


def test_a_cancelled_edit_is_written_nowhere(fake_home):
    editor = Editor(fake_home, FILES)
    session = editor.new_session()
    turn, read = editor.prompt(session, script(write("a", "text"))), editor.question()
    editor.cancel(session)
    assert turn.result(DEADLINE)["stopReason"] == "cancelled"
    editor.reply(read, content="")
    editor.turn(session, script({"text": "next"}))
    assert not editor.asked and not (fake_home.project / "a").exists()


@pytest.mark.parametrize(
    ("buffer", "before", "after", "content"),
    [
        ("a\n", "a\r\n", "b\r\n", "b\n"),
        ("a\r\n", "a\r\n", "b\r\n", "b\r\n"),  # an editor that hides nothing
        ("a\nb\n", "a\r\nb\n", "c\r\nb\n", None),  # mixed endings would all become one kind
        ("a\n", "a\n", "a\r\n", None),
        ("", "", "\ufeffa", None),
    ],
)
def test_line_endings_that_the_editor_would_change_go_to_the_disk(buffer, before, after, content):
    assert content_for(buffer, before, after) == content
