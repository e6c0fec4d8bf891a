"""What an editor gives the model beside the typed text."""

import base64
import json
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.acp import Editor, piact
from tests.support.home import bash, script, wait_for, write

SERVER = str(Path(__file__).with_name("mcp_server.py"))
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
IMAGE = {"type": "image", "data": PNG, "mimeType": "image/png"}


def embedded(uri, **content):
    return {"type": "resource", "resource": {"uri": uri, **content}}


def await_tools(editor, session, *names):
    """pi gives its servers ten seconds before a first prompt, and a busy machine can take longer."""

    def offered():
        editor.turn(session, "hello")
        return all(name in json.dumps(editor.home.model.requests()[-1]["tools"]) for name in names)

    wait_for(offered, "the servers have connected")


def test_mentions_images_and_folders_reach_the_model(home):
    (home.project / "a b.py").write_text("first\nsecond\nthird\nfourth\n")
    editor = Editor(home)
    editor.turn(
        editor.new_session(additionalDirectories=["/srv/library"]),
        "compare ",
        embedded("zed:///agent/thread/1?name=Old+chat", text="THREAD-TEXT"),
        "with ",
        {"type": "resource_link", "name": "a b.py", "uri": f"file://{home.project}/a%20b.py#L2:3"},
        embedded("file:///notes.txt", blob=base64.b64encode(b"BLOB-TEXT").decode()),
        IMAGE,
    )
    saw = home.model_saw()
    for words in (
        "compare @Old chat with @a b.py:2-3",
        "THREAD-TEXT",
        "BLOB-TEXT",
        "/srv/library",
        "image/png",
    ):
        assert words in saw
    assert "/a b.py, lines 2-3:\\n```\\nsecond\\nthird\\n```" in saw


def test_a_mention_is_one_argument_of_a_prompt_file_and_has_its_path(home):
    (home.agent_dir / "prompts").mkdir()
    (home.agent_dir / "prompts/review.md").write_text("Review $1 with care.")
    editor = Editor(home)
    editor.turn(editor.new_session(), "/review ", embedded(f"file://{home.project}/docs/a%20b.md", text="x"))
    assert "Review @docs/a b.md with care." in home.model_saw()


def test_a_reloaded_thread_looks_as_it_did_live(home):
    (home.project / "a").write_text("old\n")
    (home.project / "p.png").write_bytes(base64.b64decode(PNG))
    live = Editor(home)
    session = live.new_session()
    read = {"tools": [{"name": "read", "args": {"path": "p.png"}}]}
    steps = ({"think": "Hmm.", **write("a", "new\n")}, bash(r"printf '\e[31mOUT\e[0m\n'; exit 3"), read)
    typed = script(*steps)
    live.said(live.prompt(session, typed, embedded("file:///b.py", text="ATTACHED"), IMAGE))
    live.said(live.prompt(session, failing := script({"status": 400})))
    live.quit()
    piact(home, "stop")

    editor = Editor(home)
    editor.load(session)
    response = next(n for n, frame in enumerate(editor.frames) if frame.get("id") == 2)
    assert not [frame for frame in editor.frames[response:] if "_chunk" in json.dumps(frame)]
    assert editor.cards() == live.cards()
    written, shell, picture = editor.cards()
    assert (written["content"][0]["oldText"], written["content"][0]["newText"]) == ("old\n", "new\n")
    assert shell["output"].startswith("\x1b[31mOUT") and (shell["exit_code"], shell["status"]) == (
        3,
        "failed",
    )
    assert picture["content"][-1]["content"]["type"] == "image"
    assert editor.text(kind="agent_thought_chunk") == "Hmm."
    assert editor.text() == live.text() and "scripted provider failure" in editor.text()
    link = {"type": "resource_link", "name": "/b.py", "uri": "file:///b.py"}
    assert [u["content"] for u in editor.updates("user_message_chunk")] == [
        {"type": "text", "text": typed},
        link,
        IMAGE,
        {"type": "text", "text": failing},
    ]
    assert "ATTACHED" not in json.dumps(editor.call("session/list"))


def test_mcp_servers_serve_their_own_thread_only(home):
    literal = "!touch ran $HOME"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, SERVER, str(listener.fileno())]
        web = subprocess.Popen(command, env=home.env, pass_fds=[listener.fileno()])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    servers = [
        {
            "name": "my local",
            "command": sys.executable,
            "args": [SERVER],
            "env": [{"name": "SECRET", "value": literal}],
        },
        {"type": "http", "name": "web", "url": url, "headers": [{"name": "X-Secret", "value": literal}]},
        {"name": "broken", "command": "/no/such/server", "args": [], "env": []},
        {"type": "sse", "name": "legacy", "url": url, "headers": []},
    ]
    editor = Editor(home)
    calls = [{"name": f"mcp__{server}__secret", "args": {}} for server in ("my_local", "web")]
    await_tools(editor, session := editor.new_session(mcpServers=servers), *(call["name"] for call in calls))
    editor.turn(session, script({"tools": calls}))
    assert [card["content"][0]["content"]["text"] for card in editor.cards()] == [
        f"```\nsecret: {literal}\n```"
    ] * 2
    editor.sees("broken")
    assert "legacy" in editor.text() and not list(home.project.iterdir())
    editor.turn(editor.new_session(), "hello")
    assert "mcp__" not in json.dumps(home.model.requests()[-1])
    web.kill()
    web.wait()


def test_an_extensions_reload_keeps_the_threads_servers_and_folders(home):
    home.install_extension(
        'export default (pi) => pi.registerCommand("r", { handler: (_, ctx) => ctx.reload() });'
    )
    editor, server = Editor(home), {"name": "mine", "command": sys.executable, "args": [SERVER], "env": []}
    session = editor.new_session(additionalDirectories=["/srv/library"], mcpServers=[server])
    editor.turn(session, "/r")
    await_tools(editor, session, "mcp__mine__")
    assert "/srv/library" in home.model_saw()
