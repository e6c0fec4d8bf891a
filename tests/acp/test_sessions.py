import json
import os
import shutil
import stat

import pytest

from tests.support.acp import Editor, change_settings, failure, piact
from tests.support.home import DEADLINE, bash, script, wait_for


def listed(editor, **params):
    return [session["sessionId"] for session in editor.call("session/list", **params)["sessions"]]


def test_resume_shows_nothing_fork_goes_its_own_way_and_delete_erases(fake_home, editor):
    session = editor.new_session()
    editor.turn(session, "FIRST")
    editor.call("session/close", sessionId=session)
    editor.forget()
    editor.open("session/resume", sessionId=session)
    fork = editor.open("session/fork", sessionId=session)["sessionId"]
    editor.turn(fork, "FORKED")
    assert "FIRST" in fake_home.model_saw()
    editor.turn(session, "SECOND")
    assert "FIRST" in fake_home.model_saw() and "FORKED" not in fake_home.model_saw()
    assert editor.text(session) == "Echo: SECOND"
    editor.call("session/delete", sessionId=session)
    assert listed(editor) == [fork] and len(fake_home.session_files()) == 1
    assert failure(editor.prompt(session, "hello")).code == -32002
    assert editor.call("session/delete", sessionId=session) == {}


def test_closing_a_thread_cancels_its_turn(editor):
    session = editor.new_session()
    turn = editor.prompt(session, script({"text": "begun", "hang": 600}))
    editor.sees("begun")
    editor.call("session/close", sessionId=session)
    assert turn.result(DEADLINE)["stopReason"] == "cancelled"
    assert editor.turn(session, script({"text": "again"})) == "end_turn"


def test_an_id_works_after_a_restart_loaded_or_not_even_if_empty(fake_home, editor):
    first, second = editor.new_session(), editor.new_session()
    editor.quit()
    piact(fake_home, "stop")
    editor = Editor(fake_home)
    assert [option["id"] for option in editor.load(first)["configOptions"]] == [
        "model",
        "thinking",
        "approve",
    ]
    for session in (first, second):
        editor.turn(session, "hello")
        assert editor.text(session) == "Echo: hello"


def test_a_change_between_pages_and_a_bad_file_hide_and_repeat_nothing(fake_home, editor):
    ids = [fake_home.write_session(1) for _ in range(60)]
    folder = fake_home.session_files()[0].parent
    for n, id in enumerate(ids):
        os.utime(next(folder.glob(f"*{id}*")), (n, max(n, 20)))  # the page ends among files of one time
    with next(folder.glob(f"*{ids[-1]}*")).open("a") as torn:
        torn.write('{"type":"message","id":"ff","mess')
    (folder / "foreign.jsonl").write_bytes(b'\xff\x00{"no":"header"}\n')
    first = editor.call("session/list")
    fake_home.write_session(1)
    second = editor.call("session/list", cursor=first["nextCursor"])
    found = [s["sessionId"] for s in first["sessions"] + second["sessions"]]
    assert found[:39] == ids[:20:-1] and sorted(found) == sorted(ids)
    assert (len(first["sessions"]), first["sessions"][0]["title"]) == (50, "question 0")
    assert "nextCursor" not in second
    editor.load(ids[-1])
    assert editor.text().startswith("answer 0.")


@pytest.mark.parametrize("settings", [{}, {"sessionDir": "~/kept"}])
def test_the_list_has_subfolders_and_no_other_project_wherever_pi_stores_them(fake_home, settings):
    change_settings(fake_home, **settings)
    editor, ids = Editor(fake_home), []
    for folder in (fake_home.project / "src", fake_home.root / "project-two"):
        folder.mkdir()
        ids.append(editor.new_session(cwd=str(folder)))
        editor.turn(ids[-1], "hello")
    assert (listed(editor), listed(editor, cwd=str(folder))) == (ids[:1], ids[1:])
    assert len(list(fake_home.root.glob("kept/*.jsonl"))) == (2 if settings else 0)


def test_a_thread_whose_folder_is_gone_can_still_be_read(fake_home, editor):
    (folder := fake_home.project / "src").mkdir()
    editor.turn(session := editor.new_session(cwd=str(folder)), "hello")
    piact(fake_home, "stop")
    folder.rmdir()
    editor = Editor(fake_home)
    editor.load(session, cwd=str(folder))
    editor.sees("Echo: hello")
    assert str(folder) in str(failure(editor.prompt(session, "again")))


def test_a_thread_in_pi_acps_map_opens_with_its_folders(fake_home):
    session = fake_home.write_session(1)
    file = shutil.move(fake_home.session_files()[0], fake_home.root / "elsewhere.jsonl")
    entry = {"sessionFile": str(file), "cwd": str(fake_home.project), "additionalDirectories": ["/srv/lib"]}
    (fake_home.root / "session-map.json").write_text(
        "\ufeff" + json.dumps({"version": 1, "sessions": {session: entry}})
    )
    editor = Editor(fake_home, PI_ACP_DIR=str(fake_home.root))
    editor.load(session)
    assert editor.text(kind="user_message_chunk") == "question 0"
    assert editor.call("_pi-acp/session", sessionId=session) == {"sessionId": session, **entry}


def test_bad_requests_get_the_right_errors_and_the_channel_goes_on(fake_home, editor):
    session, place = editor.new_session(), {"cwd": str(fake_home.project), "mcpServers": []}
    text, audio = {"type": "text", "text": "hi"}, {"type": "audio", "data": "", "mimeType": "audio/wav"}
    for method, params, code, words in [
        ("no/such", {}, -32601, "no/such"),
        ("session/new", {"cwd": "relative", "mcpServers": []}, -32602, "absolute"),
        ("session/new", {"cwd": "/no/such/folder", "mcpServers": []}, -32602, "does not exist"),
        ("session/new", place | {"additionalDirectories": ["x"]}, -32602, "additionalDirectories"),
        ("session/load", place | {"sessionId": "../nope"}, -32002, "nope"),
        ("session/fork", place | {"sessionId": "nope"}, -32002, "nope"),
        ("session/list", {"cursor": "-1"}, -32602, "cursor"),
        ("session/prompt", {"prompt": [text]}, -32602, "sessionId"),
        ("session/prompt", {"sessionId": session, "prompt": "hi"}, -32602, "prompt"),
        ("session/prompt", {"sessionId": session, "prompt": []}, -32602, "empty"),
        ("session/prompt", {"sessionId": session, "prompt": [audio]}, -32602, "audio"),
        ("session/set_mode", {"sessionId": session, "modeId": "wild"}, -32602, "medium"),
        ("session/set_title", {"sessionId": session, "title": " "}, -32602, "empty"),
    ]:
        error = failure(editor.start(method, **params))
        assert (error.code, words in str(error)) == (code, True), (method, params, error)
    editor.forget()
    for line in (b"{oops", b"[]", b'{"id": 99}', b'{"id": "x", "method": "session/new", "params": [1]}'):
        editor.write(line)
    editor.turn(session, "hello")
    errors = {(frame["id"], frame["error"]["code"]) for frame in editor.frames if "error" in frame}
    assert errors == {(None, -32700), (None, -32600), (99, -32600), ("x", -32602)}


def test_pi_acps_variables_are_the_editors_own(fake_home, editor):
    log, other = (
        fake_home.root / "logs/acp.jsonl",
        fake_home.install_program("other pi", 'WHICH=other exec pi "$@"'),
    )
    variables = {"PI_COMMAND": str(other), "DEBUG_LOG": str(log), "ENABLE_EMBEDDED_CONTEXT": "false"}
    second = Editor(fake_home, **{f"PI_ACP_{name}": value for name, value in variables.items()})
    embeds = [e.agent["agentCapabilities"]["promptCapabilities"]["embeddedContext"] for e in (editor, second)]
    assert embeds == [True, False]
    server = {"name": "s", "command": "s", "args": [], "env": [{"name": "TOKEN", "value": "hush"}]}
    second.turn(second.new_session(mcpServers=[server]), "LOGGED " + script(bash("echo $WHICH")))
    editor.turn(editor.new_session(), "PRIVATE " + script(bash("echo is$WHICH")))
    assert [e.cards()[0]["output"] for e in (editor, second)] == ["is\n", "other\n"]
    assert [word in log.read_text() for word in ("LOGGED", "PRIVATE", "hush")] == [True, False, False]
    assert {json.loads(line)["event"] for line in log.read_text().splitlines()} == {"sent", "received"}
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_selectors_usage_title_and_diagnostics(fake_home):
    editor = Editor(fake_home)
    opened = editor.open("session/new")
    session, (models, _, _) = opened["sessionId"], opened["configOptions"]
    other = models["options"][1]["value"]
    editor.call("session/set_config_option", sessionId=session, configId="model", value=other)
    changed = editor.call("session/set_config_option", sessionId=session, configId="thinking", value="high")
    assert [option["currentValue"] for option in changed["configOptions"]] == [other, "high", "off"]
    editor.turn(session, "/session")
    editor.call("session/set_mode", sessionId=session, modeId="low")
    editor.turn(session, "hello\nthere")
    assert editor.updates("current_mode_update")[-1]["currentModeId"] == "low"
    assert editor.updates("usage_update")[-1]["used"] > 0
    editor.call("session/set_title", sessionId=session, title="Named")

    def titles():
        return [update["title"] for update in editor.updates("session_info_update") if "title" in update]

    wait_for(lambda: titles() == ["hello there", "Named"], "the title follows")
    metas = [
        update["_meta"]["piAcp"] for update in editor.updates("session_info_update") if "_meta" in update
    ]
    assert [meta["running"] for meta in metas if "running" in meta][-3:] == [False, True, False]
    assert [meta["model"] for meta in metas if "sessionFile" in meta][-1] == other
    assert editor.call("pi-acp/state", sessionId=session)["state"]["thinkingLevel"] == "low"
    assert editor.call("_pi-acp/commands", sessionId=session)["count"] == len(editor.commands())


def test_the_commands_are_sent_again_when_zed_lists(editor):
    editor.new_session()
    wait_for(lambda: len(editor.updates("available_commands_update")) == 2, "they have been repeated")
    editor.call("session/list")
    assert len(editor.updates("available_commands_update")) == 3


def test_requests_that_come_just_before_the_end_of_input_are_answered(editor):
    session = editor.home.write_session(1)
    opening = editor.start("session/load", sessionId=session, cwd=str(editor.home.project), mcpServers=[])
    editor.quit()
    assert opening.result(0)["configOptions"]
