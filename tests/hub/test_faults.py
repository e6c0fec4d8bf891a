"""pi, the hub and the adapter die or hang, on the real pi wherever its behaviour matters."""

import json
import os
import signal

import psutil
import pytest

from tests.support.acp import AcpError, Editor, piact
from tests.support.home import DEADLINE, alive, bash, pid_in, script, wait_for
from tests.support.hub import assert_goes_on, chat, configure, gate, pi_of, status

SLEEPER = script(bash("echo ran >> runs; echo $$ > tool.pid; exec sleep 300"), {"text": "after the tool"})
KEPT_GATE = """export default (pi) => { let kept; pi.on("session_start", (_, ctx) => { kept = ctx; });
  pi.on("tool_call", async () => (await kept.ui.confirm("Run it?", "")) ? undefined : { block: true }); };"""


def test_a_providers_error_is_shown_and_a_pi_killed_between_turns_is_not_noticed(home):
    editor, session, pi = chat(home)
    said = editor.said(editor.prompt(session, script({"status": 401})))
    assert "scripted provider failure" in said and "{" not in said and "/login" in said and "/retry" in said
    os.kill(pi, signal.SIGKILL)
    assert_goes_on(editor, session)
    assert "Continuing" not in editor.text()


@pytest.mark.parametrize("victim", ["pi", "hub"])
def test_a_kill_mid_answer_is_a_hiccup(home, victim):
    editor, session, pi = chat(home)
    pid = pi if victim == "pi" else status(home)["hub"]["pid"]
    turn = editor.prompt(session, "ONCE " + script({"count": 60, "delay": 0.05}))
    editor.sees("w1 ")
    os.kill(pid, signal.SIGKILL)
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    assert editor.text().count("w59") == 1
    assert_goes_on(editor, session)
    assert home.model_saw().count("ONCE") == 1


@pytest.mark.parametrize("victims", ["pi", "hub", "hub pi"])
def test_a_kill_mid_tool_ends_that_tool_and_spares_an_earlier_turns_server(home, victims):
    editor, session, pi = chat(home)
    editor.turn(session, script(bash("sleep 300 > /dev/null 2>&1 & echo $! > server.pid")))
    turn = editor.prompt(session, SLEEPER)
    tool, pids = pid_in(home.project / "tool.pid"), {"pi": pi, "hub": status(home)["hub"]["pid"]}
    for kind in (signal.SIGSTOP, signal.SIGKILL):
        for victim in victims.split():
            os.kill(pids[victim], kind)
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    assert editor.text().count("Continuing the turn") == 1 and "after the tool" in editor.text()
    assert victims == "hub" or "may have partly run" in home.model_saw()  # a pi that lives aborts it
    assert not alive(tool) and not alive(pi) and (home.project / "runs").read_text() == "ran\n"
    assert alive(server := pid_in(home.project / "server.pid"))
    assert_goes_on(editor, session)
    if victims == "pi":
        assert status(home)["conversations"][0]["restarts"]["pi"] == 1
        piact(home, "stop")
        assert not alive(server)


def test_a_second_death_ends_the_turn_with_pis_last_words(fake_home):
    editor, session, _ = chat(fake_home)
    with pytest.raises(AcpError, match=r"(?s)second time.*out of cheese"):
        editor.turn(session, script({"crash": "out of cheese"}))
    assert_goes_on(editor, session)


def test_a_frozen_pi_can_be_cancelled(home):
    editor, session, pi = chat(home)
    turn = editor.prompt(session, script({"text": "thinking about it", "hang": 300}))
    editor.sees("about")
    os.kill(pi, signal.SIGSTOP)
    editor.cancel(session)
    assert turn.result(DEADLINE)["stopReason"] == "cancelled"
    assert_goes_on(editor, session)


def test_the_watchdog_replaces_a_pi_that_stops_answering(fake_home):
    configure(fake_home, "frozen_after = 2")
    editor, session, pi = chat(fake_home)
    assert editor.turn(session, script({"freeze": True, "once": True, "last": "thawed"})) == "end_turn"
    assert "answered nothing" in editor.text() and not alive(pi)


def test_junk_from_pi_and_from_the_editor_is_survived(fake_home):
    editor, session, pi = chat(fake_home)
    for line in (b"{not json", b"null", b"[]", b"\xff\xfe", b""):
        editor.write(line)
    assert editor.turn(session, script({"garbage": True, "flood": 129 << 20})) == "end_turn"
    editor.write(b"x" * (129 << 20))
    assert_goes_on(editor, session)
    assert any("128 MB" in frame.get("error", {}).get("message", "") for frame in editor.frames)
    assert alive(pi) and "over the limit" in fake_home.hub_log.read_text()


def test_odd_characters_arrive(home):
    editor, session, _ = chat(home)
    editor.turn(session, script({"text": "a\u2028b\x85c 😀 half\ud83d end"}))
    assert editor.text().endswith("a\u2028b\x85c 😀 half\ufffd end")


def test_a_turn_outlives_a_killed_adapter_and_a_second_thread(fake_home):
    editor, session, _ = chat(fake_home)
    editor.prompt(session, script(gate("a"), {"text": "finished alone"}))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    editor.vanish()
    editor = Editor(fake_home)
    editor.turn(other := editor.new_session(), "elsewhere")
    (fake_home.root / "a.go").touch()
    editor.load(session)
    editor.sees("finished alone", session)
    assert "finished alone" not in editor.text(other)
    assert_goes_on(editor, session)


def test_two_editors_share_one_history_and_only_the_last_to_quit_stops_the_work(fake_home):
    first, session, _ = chat(fake_home)
    second = Editor(fake_home)
    second.load(session)
    second.turn(session, "FROM-SECOND")
    first.sees("Echo: FROM-SECOND")
    second.prompt(session, SLEEPER)
    tool = pid_in(fake_home.project / "tool.pid")
    second.quit()
    wait_for(lambda: len(status(fake_home)["conversations"][0]["editors"]) == 1, "one editor is left")
    assert alive(tool)
    first.quit()
    wait_for(lambda: not alive(tool), "the tool ends")


def test_an_editor_that_dies_with_its_adapter_stops_the_work(fake_home):
    parent = (
        "import subprocess, time; subprocess.Popen(['piact', 'acp'], start_new_session=True); time.sleep(300)"
    )
    editor, session, _ = chat(fake_home, command=("python3", "-c", parent))
    editor.prompt(session, SLEEPER)
    tool = pid_in(fake_home.project / "tool.pid")
    (relay,) = psutil.Process(editor.process.pid).children()
    relay.kill()
    wait_for(lambda: not status(fake_home)["conversations"][0]["editors"], "the adapter has gone")
    assert alive(tool)
    editor.process.kill()
    wait_for(lambda: not alive(tool), "the tool ends")


def test_an_extensions_gate_holds_in_every_thread_and_a_late_yes_runs_nothing(home):
    home.install_extension(KEPT_GATE)
    editor = Editor(home)
    for cancel in (False, True):
        turn = editor.prompt(session := editor.new_session(), script(bash("touch ran")))
        question = editor.question()
        if cancel:
            editor.cancel(session)
            assert turn.result(DEADLINE)["stopReason"] == "cancelled"
        editor.choose(question, "Yes" if cancel else "No")
        turn.result(DEADLINE)
        editor.turn(session, script({"text": "on"}))
    assert not (home.project / "ran").exists()


def test_parallel_writes_have_exact_diffs(home):
    editor, session, _ = chat(home)
    for n in range(12):
        (home.project / f"f{n}").write_text(f"old {n}\n")
    writes = [{"name": "write", "args": {"path": f"f{n}", "content": f"new {n}\n"}} for n in range(12)]
    editor.turn(session, script({"tools": writes}))
    blocks = [
        block for card in editor.cards() for block in card.get("content", []) if block["type"] == "diff"
    ]
    assert [(block["oldText"], block["newText"]) for block in blocks] == [
        (f"old {n}\n", f"new {n}\n") for n in range(12)
    ]


def test_a_prompt_that_did_not_run_goes_back_only_to_the_editor_that_sent_it(fake_home):
    first, session, _ = chat(fake_home)
    (second := Editor(fake_home)).load(session)
    turn = first.prompt(session, script(gate("a")))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    steering = second.prompt(session, "TOO LATE")
    wait_for(lambda: '"queueDepth": 1' in json.dumps(first.updates()), "it waits")
    first.cancel(session)
    assert "TOO LATE" in second.said(steering) and "TOO LATE" not in first.said(turn)


def test_a_line_that_a_full_disk_tore_costs_the_model_no_history(home):
    editor, session, _ = chat(home)
    with home.session_files()[0].open("ab") as file:
        file.write(b'{"type":"message","id":"torn')
    pi = pi_of(editor, session, "SECOND ")
    os.kill(pi, signal.SIGKILL)
    assert_goes_on(editor, session)
    assert "SECOND" in home.model_saw()
