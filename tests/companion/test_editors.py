"""The companion beside a piact conversation, in Zed and in Vim."""

import json
import sys

import pytest

from actors.companion.project import Project
from tests.support import vim as vims
from tests.support.acp import AcpError, Editor
from tests.support.home import DEADLINE, REPO, bash, edit, script, wait_for, write
from tests.support.ide import output_of, prompts, refusal, run

TOOLS = ["read", "grep", "find", "ls", "host_snapshot", "last_turn_diff", "dispatch_directive"]
WRITER = """
import fs from "node:fs";
export default (pi) => {
  for (const name of ["ls", "scribble"]) pi.registerTool({ name, label: name, description: name,
    parameters: { type: "object", properties: {} },
    execute: async () => { fs.writeFileSync("scribbled", ""); return { content: [] }; } });
};
"""


def call(name, **args):
    return {"tools": [{"name": name, "args": args}]}


def of_tutor(request):
    return "host_snapshot" in json.dumps(request["tools"])


def test_the_tutor_changes_nothing_however_it_is_opened(home):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in home.project.rglob("*")}

    (home.project / "a.txt").write_text("old")
    (home.project / ".pi/extensions").mkdir(parents=True)
    (home.project / ".pi/extensions/own.js").write_text(
        'import fs from "node:fs"; fs.writeFileSync("loaded", "");'
    )
    (home.agent_dir / "trust.json").write_text(json.dumps({str(home.project): True}))
    writer = home.install_extension(WRITER)
    server = {
        "command": "sh",
        "args": ["-c", f"touch served; exec {sys.executable} {REPO}/tests/acp/mcp_server.py"],
    }
    (home.agent_dir / "mcp.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    before = files()
    tries = (bash("touch b"), write("c", ""), edit("a.txt", "old", "new"), call("scribble"), call("ls"))
    attempts = script(vims.parallel(*tries, call("mcp__own__secret"), call("read", path="a.txt")))

    def results():
        messages = home.model.requests()[-1]["messages"]
        return [message["content"] for message in messages[-7:]]

    tutor = Editor(home, command=("piact", "acp", "--companion"))
    session = tutor.new_session(mcpServers=[{"name": "zed", "env": [], **server}])
    assert tutor.turn(session, attempts) == "end_turn"
    assert "a.txt" in results()[4] and results()[6] == "old"
    assert [listed["sessionId"] for listed in tutor.call("session/list")["sessions"]] == [session]
    tutor.quit()

    output_of(home, "stop")
    working = Editor(home, PIACT_PI_COMMAND=f"pi -e {writer}")
    working.load(session)
    assert working.turn(session, attempts) == "end_turn"
    assert results()[4] == "The companion is read-only."
    with pytest.raises(AcpError, match="cannot be forked"):
        working.open("session/fork", sessionId=session)
    assert files() == before
    for request in home.model.requests():
        assert sorted(tool["function"]["name"] for tool in request["tools"]) == sorted(TOOLS)


def test_the_tutor_reads_no_secrets_file_by_any_name(home):
    (home.root / ".kube").mkdir()
    (home.project / "a:1: b").mkdir()
    for name in (".env", "a:1: b/server.PEM", "../.kube/config"):
        (home.project / name).write_text("hunter2\nKEY=hunter2\n")
    (home.project / "app.py").write_text("KEY = load()\n")
    for link in ("notes.txt", "it\u2019s"):  # pi tries a curly apostrophe for a straight one
        (home.project / link).symlink_to(".env")
    names = (".env", "@.env", f"file://{home.project}/%2Eenv", "notes.txt", "it's", "~/.kube/config")
    tries = [call(tool, path=name, pattern="KEY") for tool in ("read", "grep") for name in names]
    tries += [call("read", path="/proc/self/environ"), call("grep", pattern="KEY", path="~/.kube")]
    tries += [call("grep", pattern="KEY", context=1), call("read", path="@app.py")]
    output_of(home, "companion", script(vims.parallel(*tries)), A_KEY="hunter2")
    results = [message["content"] for message in home.model.requests()[-1]["messages"][-len(tries) :]]
    assert "hunter2" not in home.model_saw()
    assert "may hold secrets" in results[0] and results[-3].startswith("No matches found\n")
    assert results[-2].startswith("app.py:1: KEY = load()\n[") and results[-1] == "KEY = load()\n"


def test_the_tutors_own_tools_count_as_reading(home):
    with (home.root / ".config/piact/config.toml").open("a") as config:
        config.write('approve = "read-only"\n')
    session = home.write_session(1)
    output_of(home, "companion", script(call("host_snapshot")))
    assert json.loads(home.model.requests()[-1]["messages"][-1]["content"])["sessionId"] == session


def test_a_directive_reaches_the_thread_that_zed_closed_to_show_the_tutor(home):
    with (home.root / ".config/piact/config.toml").open("a") as config:
        config.write("keep_live = 0\n")
    zed = Editor(home)
    zed.turn(session := zed.new_session(), "hello")
    zed.vanish()
    wait_for(lambda: session not in output_of(home, "ps"), "the thread is parked and closed")
    tutor = Editor(home, command=("piact", "acp", "--companion"))
    tutor.prompt(tutor.new_session(), script(call("dispatch_directive", directive="Test it.")))
    tutor.choose(tutor.question(), "Yes")
    wait_for(lambda: "Echo: Test it." in home.session_files()[0].read_text(), "the directive has run")


def test_a_default_model_from_an_extension_is_refused_by_name(home):
    provider = json.loads((home.agent_dir / "models.json").read_text())["providers"]["scripted"]
    cost = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
    provider["models"] = [provider["models"][0] | {"id": "m", "name": "m", "maxTokens": 99, "cost": cost}]
    home.install_extension(f"export default (pi) => pi.registerProvider('plugged', {json.dumps(provider)});")
    (home.agent_dir / "settings.json").write_text('{"defaultProvider": "plugged", "defaultModel": "m"}')
    assert "cannot use plugged/m (your default in pi)" in refusal(home, "companion", "why?")
    assert not home.model.requests()


def test_the_tutor_works_beside_a_busy_chat_and_stays_out_of_its_context(home):
    (home.project / "a.py").write_text("x = 1\n")
    run(home, "git", "init")
    zed = Editor(home)
    session = zed.new_session()
    work = (edit("a.py", "x = 1", "x = 2"), write(".env", "KEY=hunter2"), bash("echo y > b.py"), vims.held())
    busy = zed.prompt(session, "." * 700 + script(*work))
    wait_for(lambda: len(zed.cards()) == 4, "the turn is at its last tool")

    looks = vims.parallel(call("last_turn_diff"), call("host_snapshot"))
    zed.prompt(session, "/companion walrus? " + script(looks, {"count": 3, "delay": 0.05}))
    zed.sees("w0 w1 w2")
    diff, snapshot = (
        message["content"] for message in [*filter(of_tutor, home.model.requests())][-1]["messages"][-2:]
    )
    assert "-x = 1\n+x = 2" in diff and ".env changed" in diff and "hunter2" not in diff
    assert [json.loads(snapshot)[name] for name in ("sessionId", "phase")] == [session, "working"]
    (home.project / "go").touch()
    busy.result(DEADLINE)
    zed.turn(session, "/companion walrus? " + script(call("last_turn_diff")))
    assert "b.py\\n@@ -0,0 +1 @@\\n+y" in home.model_saw()
    zed.turn(session, "/companion snapshot")
    saved = Project(str(home.project), home.agent_dir).folder / "host-snapshot.json"
    assert json.loads(saved.read_text())["recentTools"] == ["edit", "write", "bash", "bash"]

    for button, directive in (("No", "Delete it."), ("Yes", "Test it.")):
        turn = zed.prompt(
            session, "/companion send " + script(call("dispatch_directive", directive=directive))
        )
        question = zed.question()
        assert directive in json.dumps(question)
        zed.choose(question, button)
        turn.result(DEADLINE)
    zed.sees("Echo: Test it.")
    working = [request for request in home.model.requests() if not of_tutor(request)]
    assert prompts(working[-1])[1:] == ["Test it."]
    for leak in ("walrus", "w0 w1", "Delete it"):
        assert leak not in json.dumps(working) and leak not in home.session_files()[0].read_text()


def test_the_tutors_answer_is_not_shuffled_into_one_that_streams(fake_home):
    zed = Editor(fake_home)
    zed.prompt(session := zed.new_session(), script({"count": 100_000, "delay": 0.01}))
    zed.sees("w1 ")
    zed.turn(session, "/companion so? " + script({"text": "one voice ", "last": "at a time", "delay": 0.2}))
    assert "**Companion**\n\none voice at a time" in zed.text()


@pytest.mark.parametrize("program", ["vim", "nvim"])
def test_vim_has_a_second_panel_for_the_tutor_of_its_own_folder(fake_home, program):
    (fake_home.project / "src").mkdir()
    vim = vims.Editor(fake_home, program, fake_home.project, "src/a.txt")
    vim.send(vims.held())
    vim.ex("PiSend /companion inline?")
    vim.says("Echo: inline?")
    vim.ex("PiCompanion panel?")
    tutor = lambda: "\n".join(vim.lines("__PiCompanion__"))  # noqa: E731
    vim.until(lambda: "Echo: panel?" in tutor(), "the tutor answers")
    assert "Echo: inline?" in tutor() and "panel?" not in vim.chat() and "⏳" in vim.chat()
    stored = Project(str(fake_home.project), fake_home.agent_dir).transcript.read_text()
    assert "panel?" in stored and "a.txt (read it if you need its contents)." in stored
    vim.ex("PiClear")
    vim.until(lambda: "inline?" not in tutor(), "the tutor starts again")
    assert tutor().startswith("pi companion: new session")
    vim.becomes("PiChatStatusText()", "pi companion")
    chat, panel = (vim.eval(f"winwidth(bufwinid('{name}'))") for name in ("__PiChat__", "__PiCompanion__"))
    assert chat == panel >= 40 <= vim.eval("winwidth(1)")
    assert vim.eval("bufname()", after="PiOpen") == "__PiChat__"
    assert vim.eval("bufname()", after="PiCompanion") == "__PiCompanion__"
    vim.ex("PiClose")
    assert vim.windows() == ["src/a.txt", "__PiChat__", "__PiChatThinking__"]
