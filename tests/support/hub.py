"""Looks at a home's hub from outside, as a user does."""

import json

from tests.support.acp import Editor, piact
from tests.support.home import bash, pid_in, script


def status(home):
    return json.loads(piact(home, "ps", "--json").stdout)


def states(home):
    return {row["id"]: row["state"] for row in status(home)["conversations"]}


def configure(home, text):
    (path := home.root / ".config/piact/config.toml").parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def chat(home, **options):
    """An editor, a conversation with one finished turn, and the pid of its pi."""
    editor = Editor(home, **options)
    session = editor.new_session()
    return editor, session, pi_of(editor, session, "FIRST ")


def pi_of(editor, session, words=""):
    (path := editor.home.root / "pi.pid").unlink(missing_ok=True)
    assert editor.turn(session, words + script(bash(f"echo $PPID > {path}"))) == "end_turn"
    return pid_in(path)


def assert_goes_on(editor, session):
    assert editor.turn(session, "NEXT " + script({"text": "went on"})) == "end_turn"
    assert "went on" in editor.text(session)
    assert editor.home.model_saw().count("FIRST") == editor.home.model_saw().count("NEXT") == 1


def gate(name):
    """A shell command that says it has begun, then waits to be let through. Both files are in the home."""
    return bash(f"touch ~/{name}.on; until [ -e ~/{name}.go ]; do sleep 0.02; done")
