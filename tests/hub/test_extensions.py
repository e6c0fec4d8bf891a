"""What users' own extensions, settings and plain pi do to a conversation, on the real pi."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.acp import Editor, change_settings, piact
from tests.support.home import DEADLINE, alive, bash, pid_in, script, wait_for, write
from tests.support.hub import assert_goes_on, chat, configure, states, status


def on(event, handler):
    return f'import fs from "node:fs"; export default (pi) => pi.on("{event}", {handler});'


def in_plain_pi(home, text):
    command = ["pi", "-p", "--session", home.session_files()[0], text]
    subprocess.run(command, cwd=home.project, env=home.env, input=b"", check=True, timeout=DEADLINE)


def reloaded(home, editor, session):
    editor.quit()
    piact(home, "stop")
    editor = Editor(home)
    editor.load(session)
    return editor


@pytest.mark.parametrize("api", ["anthropic-messages", "openai-completions", "openai-responses"])
def test_warming_up_reaches_no_provider(home, api):
    models, fetched = home.agent_dir / "models.json", home.project / "fetched"
    models.write_text(models.read_text().replace("openai-completions", api))
    spy = '(url, ...rest) => (fs.appendFileSync("fetched", `${url}\\n`), real(url, ...rest))'
    home.install_extension(on("session_start", f"() => {{ const real = fetch; globalThis.fetch = {spy} }}"))
    Editor(home)
    urls = wait_for(lambda: fetched.exists() and fetched.read_text().split(), "the spare warms up")
    assert {url.partition(":")[0] for url in urls} == {"data"} and not home.model.requests()


def test_a_command_runs_after_the_writes_of_its_own_message(home):
    editor, session, _ = chat(home)
    steps = write("a", "A"), write("b", "B"), bash("cat a b > both")
    editor.turn(session, script({"tools": [call for step in steps for call in step["tools"]]}))
    assert (home.project / "both").read_text() == "AB"


def test_our_idle_pi_writes_nothing_after_a_plain_pis_turn(home):
    home.install_extension(on("session_shutdown", '() => pi.appendEntry("state", {})'))
    editor, session, _ = chat(home)
    in_plain_pi(home, "TERMINAL")
    assert_goes_on(editor, session)
    assert "TERMINAL" in home.model_saw()


def test_turns_that_a_plain_pi_left_on_another_branch_are_not_dropped_in_silence(home):
    editor, session, _ = chat(home)
    [file] = home.session_files()
    leaf = json.loads(file.read_text().splitlines()[-1])["id"]
    editor.turn(session, "LEFT BEHIND")
    with file.open("a") as lines:
        print(json.dumps({"type": "session_info", "id": "named", "parentId": leaf, "name": "x"}), file=lines)
    assert_goes_on(editor, session)
    assert "on another branch" in editor.text()


def test_opening_a_thread_ends_no_session_and_parking_waits_for_a_slow_goodbye(home):
    pause = "await new Promise((done) => setTimeout(done, 500))"
    home.install_extension(
        on("session_shutdown", f'async () => {{ {pause}; fs.appendFileSync("bye", "1") }}')
    )
    editor, session, _ = chat(home)
    assert not (home.project / "bye").exists()
    configure(home, "keep_live = 0")
    editor.new_session()
    wait_for(lambda: states(home)[session] == "parked", "it is parked")
    assert (home.project / "bye").exists()


def test_a_prompt_that_an_extensions_abort_left_queued_stays_out_of_the_next_turn(home):
    home.install_extension(on("message_update", "(_, ctx) => { if (ctx.hasPendingMessages()) ctx.abort() }"))
    editor, session, _ = chat(home)
    turns = [editor.prompt(session, script({"count": 1000, "delay": 0.05}))]
    editor.sees("w1")
    turns.append(editor.prompt(session, "STALE"))
    assert [turn.result(DEADLINE)["stopReason"] for turn in turns] == ["cancelled"] * 2
    assert_goes_on(editor, session)
    assert "STALE" not in home.model_saw()


def test_what_an_extension_adds_after_a_turn_shows_at_once(home):
    note = '{ type: "custom_message", customType: "lint", content: "LINT FAILED", display: true }'
    home.install_extension(on("agent_before_settle", f"(e) => ({{ entries: [...e.entries, {note}] }})"))
    home.install_extension(on("agent_settled", '() => { setTimeout(() => pi.setSessionName("NAMED"), 300) }'))
    editor, _, _ = chat(home)
    assert editor.text().count("LINT FAILED") == 1
    wait_for(lambda: "NAMED" in json.dumps(editor.frames), "the title arrives")


def test_a_name_that_an_extension_gives_during_a_turn_shows_during_it(home):
    home.install_extension(on("agent_start", '() => pi.setSessionName("NAMED")'))
    editor = Editor(home)
    editor.prompt(editor.new_session(), script({"text": "begun", "hang": 600}))
    wait_for(lambda: "NAMED" in json.dumps(editor.frames), "the title arrives")


def test_a_crash_in_an_extensions_own_turn_ends_its_tool_though_the_hub_heard_of_it_late(home):
    steps = json.dumps(script(bash("echo $$ > tool.pid; exec sleep 300")))
    home.install_extension(
        on("agent_settled", f'() => void process.once("SIGUSR2", () => pi.sendUserMessage({steps}))')
    )
    home.install_extension(on("tool_execution_start", '() => fs.writeFileSync("begun", "")'))
    editor, _, pi = chat(home)
    (home.project / "begun").unlink()
    os.kill(hub := status(home)["hub"]["pid"], signal.SIGSTOP)
    os.kill(pi, signal.SIGUSR2)
    wait_for((home.project / "begun").exists, "the call waits for the hub")
    os.kill(hub, signal.SIGCONT)
    tool = pid_in(home.project / "tool.pid")
    os.kill(pi, signal.SIGKILL)
    editor.sees("killed by signal 9")
    assert not alive(tool)


def test_tools_that_are_turned_on_late_or_called_by_a_tool_are_recorded_and_replayed(home):
    home.install_extension(on("input", '() => pi.setActiveTools(["write", "codemode"])'))
    change_settings(home, defaultTools=["read"])
    editor = Editor(home)
    session = editor.new_session()
    code = 'await tools.write({ path: "a.txt", content: "words" })'
    editor.turn(session, script({"tools": [{"name": "codemode", "args": {"code": code}}]}))
    live = [card["status"] for card in editor.cards() if "a.txt" in card["title"]]
    assert "+words" in editor.said(editor.prompt(session, "/diff"))
    replayed = reloaded(home, editor, session).cards()
    assert live and [card["status"] for card in replayed if "a.txt" in card["title"]] == live


def test_a_chosen_model_beats_the_commands_flag_at_the_next_wake(home):
    configure(home, 'pi_command = "pi --model scripted/alpha"')
    editor, session, pi = chat(home)
    editor.turn(session, "/model beta")
    os.kill(pi, signal.SIGKILL)
    assert_goes_on(editor, session)
    assert home.model.requests()[-1]["model"] == "beta"


def test_an_empty_answer_is_named_and_one_that_goes_on_is_not_called_cut_off(home):
    editor, session, _ = chat(home)
    assert "was empty" in editor.said(editor.prompt(session, script({})))
    editor.forget()
    assert editor.turn(session, script(bash("true") | {"finish": "length"}, {"text": "then"})) == "end_turn"
    assert "then" in editor.text() and "cut off" not in editor.text()


def test_when_pi_gives_up_retrying_the_next_step_is_named_and_a_finished_answer_can_be_continued(home):
    change_settings(home, retry={"maxRetries": 1, "baseDelayMs": 1})
    editor, session, _ = chat(home)
    editor.turn(session, "/retry")
    assert "Go on from where you stopped" in home.model_saw()
    assert editor.said(editor.prompt(session, script({"status": 503}))).count("/retry tries again") == 1


def test_an_image_for_a_model_that_takes_none_is_not_dropped_in_silence(home):
    models = home.agent_dir / "models.json"
    models.write_text(models.read_text().replace('"image"', '"text"'))
    editor, session, _ = chat(home)
    editor.call(
        "session/prompt",
        sessionId=session,
        prompt=[{"type": "image", "data": "AAAA", "mimeType": "image/png"}],
    )
    assert "takes no images" in editor.text()
