"""The client's paths exist on the host too, as they do where both machines have the same user."""

import json

import pytest

from tests.remote.conftest import Server
from tests.support.acp import FILES, Editor
from tests.support.home import bash, script, write


def over_ssh(home):
    return Editor(home, FILES, command=("piact", "acp", "--cwd", "~/project"), cwd=home.root)


def over_websocket(home):
    return Server(home).editor(capabilities=FILES)


@pytest.mark.parametrize("connect", [over_ssh, over_websocket])
def test_a_remote_editors_folder_files_and_programs_are_not_the_hosts(fake_home, connect):
    (theirs := fake_home.root / "theirs").mkdir()
    (theirs / "a.py").write_text("THE HOST'S OWN\n")
    editor = connect(fake_home)
    assert "_meta" not in editor.agent["authMethods"][0]
    program = {"name": "local", "command": "touch", "args": ["started"], "env": []}
    session = editor.new_session(cwd=str(theirs), additionalDirectories=[str(theirs)], mcpServers=[program])
    editor.sees("local is left out: pi runs on another machine")

    link = {"type": "resource_link", "name": "a.py", "uri": f"{(theirs / 'a.py').as_uri()}#L1:1"}
    embedded = {"type": "resource", "resource": {"uri": (theirs / "b.py").as_uri(), "text": "SENT ALONG"}}
    steps = script(write("new.txt", "text"), bash("pwd > where"))
    assert editor.turn(session, link, embedded, steps) == "end_turn"

    assert (fake_home.project / "new.txt").read_text() == "text"
    assert (fake_home.project / "where").read_text() == f"{fake_home.project}\n"
    assert [path.name for path in theirs.iterdir()] == ["a.py"]
    assert not [frame for frame in editor.frames if frame.get("method", "").startswith("fs/")]
    assert "locations" not in json.dumps(editor.frames)
    saw = fake_home.model_saw()
    assert "THE HOST'S OWN" not in saw and "SENT ALONG" in saw and "on the user's own machine" in saw
    editor.load(session)
    assert editor.updates("user_message_chunk")[0]["content"] == link | {"name": "a.py:1-1"}
    listed = editor.call("session/list", cwd="C:\\Users\\me")["sessions"]
    assert [found["sessionId"] for found in listed] == [session]
