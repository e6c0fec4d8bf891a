"""What piact relies on, checked on the real pi and the stand-in alike so that they cannot drift."""

import json
import subprocess
from pathlib import Path

import pytest

from fake_pi import VERSION
from fake_pi.script import text_of
from tests.fake_pi.rpc_client import Pi
from tests.support.home import DEADLINE, Home, alive, bash, edit, pid_in, script, wait_for, write

SLEEPER = script(bash("echo $$ > pid; exec sleep 600"))


@pytest.fixture(params=["real", "fake"])
def home(request):
    with Home(fake=request.param == "fake") as home:
        yield home


@pytest.fixture
def pi(home):
    return Pi(home)


def stored(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def expected(name, text, *context):
    return {"tag": {"id": name, "text": text, "attached": []}, "context": context}


def test_the_version_is_printed(home):
    assert subprocess.check_output(["pi", "--version"], env=home.env, text=True).strip() == VERSION


def test_a_turn_streams_its_events_in_order(pi):
    answer = pi.turn(script({"think": "let me", "text": "one two"}))
    events = [
        r for r in pi.records if r["type"] != "response" and r.get("message", {}).get("role") != "system"
    ]
    assert [r["type"] for r in events if r["type"] != "message_update"] == [
        *("agent_start", "turn_start", "message_start", "message_end", "message_start", "message_end"),
        *("turn_end", "agent_end", "agent_settled"),
    ]
    assert pi.records.index(pi.first("response", command="prompt")) < pi.records.index(events[0])
    assert (pi.deltas("thinking"), pi.deltas()) == (["let ", "me"], ["one ", "two"])
    assert (text_of(answer), answer["stopReason"], answer["usage"]["totalTokens"]) == (
        "one two",
        "stop",
        1234,
    )
    assert events[-1] == {"type": "agent_settled", "aborted": False}


def test_a_plain_prompt_is_echoed_stored_and_counted(pi, home):
    state = pi.data("get_state")
    assert not Path(state["sessionFile"]).exists()
    assert text_of(pi.turn("héllo\u2028there")) == "Echo: héllo\u2028there"
    assert home.session_files() == [Path(state["sessionFile"])]
    header, *entries = stored(state["sessionFile"])
    assert (header["id"], header["cwd"], header["version"]) == (state["sessionId"], str(home.project), 3)
    assert [entry["parentId"] for entry in entries] == [None, *(entry["id"] for entry in entries[:-1])]
    assert [entry["message"]["role"] for entry in entries[-2:]] == ["user", "assistant"]
    stats = pi.data("get_session_stats")
    assert (stats["userMessages"], stats["assistantMessages"], stats["tokens"]["total"]) == (1, 1, 1234)
    assert stats["contextUsage"]["tokens"] == 1234


def test_an_answer_can_fail_or_be_cut_off(pi):
    failed = pi.turn(script({"status": 400}))
    assert (failed["stopReason"], failed["errorMessage"]) == (
        "error",
        '400: {"message":"scripted provider failure"}',
    )
    assert pi.turn(script({"text": "and so", "finish": "length"}))["stopReason"] == "length"


def test_a_server_error_is_retried_three_times_within_one_turn(home):
    settings = home.agent_dir / "settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"retry": {"baseDelayMs": 1}}))
    pi = Pi(home)
    assert pi.turn(script({"status": 500}))["stopReason"] == "error"
    assert [record["attempt"] for record in pi.all("auto_retry_start", maxAttempts=3)] == [1, 2, 3]
    assert pi.first("auto_retry_end")["success"] is False


def test_bad_commands_are_answered_with_errors(pi):
    pi.write(b"{not json")
    assert pi.first("response", command="parse")["success"] is False
    assert pi.call("nonsense")["error"] == "Unknown command: nonsense"
    pi.op("nonsense")
    assert pi.first("extension_error")["extensionPath"] == "command:piact"


def test_tools_run_in_parallel_and_report_in_the_order_called(pi, home):
    (home.project / "a.txt").write_text("one\n")
    waits = bash("until [ -e go ]; do sleep 0.01; done; echo late; exit 3")["tools"]
    read = [{"name": "read", "args": {"path": path}} for path in ("a.txt", "missing")]
    assert text_of(pi.turn(script({"tools": waits + bash("touch go")["tools"] + read}))) == "Done."
    results = pi.messages("toolResult")
    assert [result["isError"] for result in results] == [True, False, False, True]
    assert list(map(text_of, results[:3])) == ["late\n\n\nCommand exited with code 3", "(no output)", "one\n"]
    call = {"toolCallId": results[0]["toolCallId"]}
    assert pi.first("tool_execution_update", **call)["partialResult"]["content"] == []
    assert pi.first("tool_execution_end", **call)["result"]["structuredContent"]["exit_code"] == 3


def test_each_call_is_announced_with_its_kind_and_each_write_with_the_folder_it_made(pi, home):
    read = {"tools": [{"name": "read", "args": {"path": "a/b/new"}}]}
    pi.prompt(script(bash("true"), write("a/b/new", "text"), read))
    request = pi.first("extension_ui_request", method="input")
    assert not (home.project / "a").exists()
    pi.answer(request, value="{}")
    pi.settled()
    said = [hook.get("kind") or hook["made"] for hook in pi.hooks]
    assert said == ["other", "write", str(home.project / "a"), "read"]


def test_a_command_waits_for_the_write_before_it_in_its_message(pi):
    pi.prompt(script({"tools": write("new", "text")["tools"] + bash("cat new")["tools"]}))
    request = pi.first("extension_ui_request", method="input")
    assert len(pi.all("tool_execution_start")) == 1
    pi.answer(request, value="{}")
    pi.settled()
    assert text_of(pi.messages("toolResult")[1]) == "text"


def test_a_background_job_outlives_its_tool_call(pi, home):
    assert text_of(pi.turn(script(bash("sleep 600 & echo $! > pid")))) == "Done."
    assert alive(pid_in(home.project / "pid"))


def test_an_edit_asks_first_and_carries_the_clients_diff(pi, home):
    (path := home.project / "a.txt").write_text("one\ntwo\n")
    pi.prompt(script(edit("a.txt", "two", "2")))
    request = pi.first("extension_ui_request", method="input", title="piact")
    call = pi.first("tool_execution_start")["toolCallId"]
    change = {"op": "write", "call": call, "path": str(path), "before": "one\ntwo\n", "after": "one\n2\n"}
    assert (json.loads(request["placeholder"]), path.read_text()) == (change, change["before"])
    pi.answer(request, value=json.dumps({"written": False, "diff": {"any": "thing"}}))
    pi.settled()
    details = pi.messages("toolResult")[0]["details"]
    assert (path.read_text(), details["piact"], details["firstChangedLine"]) == (
        "one\n2\n",
        {"any": "thing"},
        2,
    )
    assert "-two\n+2\n" in details["patch"]


@pytest.mark.parametrize(
    ("reply", "failed"), [({"cancelled": True}, True), ({"value": '{"written":true}'}, False)]
)
def test_a_write_that_the_client_refuses_or_makes_itself_is_not_made(pi, home, reply, failed):
    pi.prompt(script(write("new.txt", "text")))
    request = pi.first("extension_ui_request", method="input")
    assert json.loads(request["placeholder"])["before"] is None
    pi.answer(request, **reply)
    pi.settled()
    assert pi.messages("toolResult")[0]["isError"] is failed
    assert not (home.project / "new.txt").exists()


def test_an_abort_ends_the_tool_then_settles_then_answers(pi, home):
    pi.prompt(SLEEPER)
    tool = pid_in(home.project / "pid")
    assert pi.data("get_state")["isStreaming"]
    assert "already processing" in pi.call("prompt", message="now")["error"]
    assert pi.prompt("later", streamingBehavior="steer") == "queued"
    assert pi.data("clear_queue") == {"steering": ["later"], "followUp": []}
    response = pi.call("abort")
    assert pi.records[-2:] == [{"type": "agent_settled", "aborted": True}, response]
    assert text_of(pi.messages("toolResult")[0]) == "Command aborted"
    assert pi.messages("assistant")[-1]["stopReason"] == "aborted"
    wait_for(lambda: not alive(tool), "the tool ends")


def test_an_abort_keeps_the_words_so_far(pi):
    pi.prompt(script({"text": "half", "hang": 600}))
    wait_for(pi.deltas, "the first word")
    pi.data("abort")
    assert [(text_of(m), m["stopReason"]) for m in pi.messages("assistant")] == [("half", "aborted")]


def test_prompts_are_stamped_and_a_steer_joins_the_turn(pi, home):
    text = script(bash("echo $PIACT_TURN > turn; echo $$ > pid; until [ -e go ]; do sleep 0.01; done"))
    first, second = expected("1", text), expected("2", "also", "hidden")
    pi.op("expect", prompts=[first])
    pi.prompt(text, streamingBehavior="steer")
    pid_in(home.project / "pid")
    pi.op("expect", prompts=[first, second])
    assert pi.prompt("also", streamingBehavior="steer") == "queued"
    (home.project / "go").touch()
    pi.settled()
    assert (home.project / "turn").read_text() == "T\n"
    assert text_of(pi.messages("assistant")[-1]) == "Echo: also\nhidden"
    assert [record["steering"] for record in pi.all("queue_update")] == [["also"], []]
    saved = [entry.get("message", {}) for entry in stored(home.session_files()[0])]
    assert [m["piact"] for m in saved if m.get("role") == "user"] == [first["tag"], second["tag"]]


def test_setup_reports_the_version_instructs_the_model_and_pins_the_conversation(pi, home):
    pi.op("setup", instructions="Mind the gap.", mcp={})
    status = json.loads(pi.first("extension_ui_request", statusKey="piact")["statusText"])
    assert (status["version"], status["askTrust"], Path(status["packageDir"]).is_dir()) == (
        VERSION,
        False,
        True,
    )
    assert "piact" in [command["name"] for command in pi.data("get_commands")["commands"]]
    pi.turn("hello")
    assert "Mind the gap." in home.model_saw()
    assert pi.data("switch_session", sessionPath=str(home.root / "other.jsonl")) == {"cancelled": True}


def test_trust_is_asked_for_until_it_is_decided(home):
    (home.project / ".pi").mkdir()
    (home.project / ".pi/settings.json").write_text("{}")
    pi = Pi(home)
    for _ in range(2):
        pi.op("setup", instructions="", mcp={})
        pi.op("trust", trusted=False)
    statuses = pi.all("extension_ui_request", statusKey="piact")
    assert [json.loads(status["statusText"])["askTrust"] for status in statuses] == [True, False]
    assert json.loads((home.agent_dir / "trust.json").read_text()) == {str(home.project): False}


def test_a_tool_outlives_a_killed_pi_and_the_turn_continues_without_rerunning_it(pi, home):
    pi.prompt(SLEEPER)
    tool = pid_in(home.project / "pid")
    pi.process.kill()
    pi.process.wait()
    assert alive(tool)
    [path] = home.session_files()
    with path.open("a") as file:
        file.write('{"type":"mess')
    again = Pi(home, "--session", path)
    again.op("continue")
    again.settled()
    assert [text_of(message) for message in again.messages("assistant")] == ["Done."]
    assert not again.messages("user") and not again.all("tool_execution_start")
    assert json.loads(path.read_bytes().splitlines()[-2])["type"] == "custom_message"


def test_a_line_that_is_torn_while_pi_runs_takes_the_next_entry_with_it(pi, home):
    pi.turn("hello")
    [path] = home.session_files()
    with path.open("a") as file:
        file.write('{"type":"mess')
    pi.data("set_session_name", name="Mine")
    assert path.read_bytes().splitlines()[-1].startswith(b'{"type":"mess{"type":"session_info"')


@pytest.mark.parametrize("status", [0, 143])
def test_the_end_of_input_or_sigterm_ends_pi_and_its_tool(pi, home, status):
    pi.prompt(SLEEPER)
    tool = pid_in(home.project / "pid")
    pi.process.terminate() if status else pi.process.stdin.close()
    assert pi.process.wait(DEADLINE) == status
    wait_for(lambda: not alive(tool), "the tool ends")


def test_a_spare_takes_over_a_stored_conversation(home):
    session_id = home.write_session(2)
    [path] = home.session_files()
    pi = Pi(home, "--no-session")
    assert "sessionFile" not in pi.data("get_state")
    assert pi.data("switch_session", sessionPath=str(path)) == {"cancelled": False}
    assert pi.data("get_state")["sessionId"] == session_id
    pi.turn("more")
    assert "question 1" in home.model_saw()
    assert text_of(stored(path)[-1]["message"]) == "Echo: more"


def test_a_conversation_whose_folder_has_gone_is_refused(pi, home):
    header = {"type": "session", "version": 3, "id": "a", "timestamp": "2026-12-01T10:00:00.000Z"}
    (path := home.root / "s.jsonl").write_text(json.dumps({**header, "cwd": str(home.root / "gone")}) + "\n")
    assert "does not exist" in pi.call("switch_session", sessionPath=str(path))["error"]


def test_the_model_level_and_name_return_on_resume(pi, home):
    other = pi.data("get_available_models")["models"][1]
    assert pi.data("set_model", provider=other["provider"], modelId=other["id"]) == other
    assert pi.call("set_model", provider="no", modelId="such")["error"] == "Model not found: no/such"
    assert pi.data("get_available_thinking_levels")["levels"] == ["off", "minimal", "low", "medium", "high"]
    pi.data("set_thinking_level", level="high")
    pi.data("set_session_name", name="Mine")
    assert pi.all("thinking_level_changed", level="high") and pi.all("session_info_changed", name="Mine")
    pi.turn("hello")
    state = Pi(home, "--session", home.session_files()[0]).data("get_state")
    assert (state["model"], state["thinkingLevel"], state["sessionName"]) == (other, "high", "Mine")


def test_only_a_long_conversation_is_compacted(pi, home):
    assert pi.call("compact")["error"] == "Nothing to compact (session too small)"
    home.write_session(60)
    [path] = home.session_files()
    pi.data("switch_session", sessionPath=str(path))
    result = pi.data("compact")
    assert pi.all("compaction_end")[-1]["result"] == result
    assert (stored(path)[-1]["type"], stored(path)[-1]["summary"]) == ("compaction", result["summary"])
