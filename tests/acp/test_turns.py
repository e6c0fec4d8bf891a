import json
import re

import pytest

from bridges.acp.thread import EARLY_CANCEL
from tests.support.acp import Editor, failure, kill_hub
from tests.support.home import DEADLINE, bash, script, wait_for
from tests.support.hub import states

UNTIL_GO = "touch on; until [ -e go ]; do sleep 0.02; done"


def test_a_cancel_that_overtakes_its_prompt_stops_it_and_only_it(fake_home, editor):
    session = editor.new_session()
    cancel = json.dumps({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}})
    prompt = [{"type": "text", "text": "TOO-LATE"}]
    turn = editor.start("session/prompt", before=cancel.encode() + b"\n", sessionId=session, prompt=prompt)
    assert turn.result(DEADLINE)["stopReason"] == "cancelled" and "TOO-LATE" in editor.text()
    assert editor.turn(session, "next") == "end_turn"
    assert "TOO-LATE" not in fake_home.model_saw()


def test_zeds_cancel_waits_long_for_its_prompt(editor):
    session = editor.new_session()
    editor.cancel(session)
    editor.turn(editor.new_session(), script({"text": "time passes", "hang": EARLY_CANCEL}))
    assert [editor.turn(session, text) for text in ("stopped", "next")] == ["cancelled", "end_turn"]


def test_the_queue_does_not_outlive_a_cancel(home):
    editor = Editor(home)
    session = editor.new_session()
    first = editor.prompt(session, script(bash(UNTIL_GO)))
    wait_for((home.project / "on").exists, "the tool starts")
    stale = editor.prompt(session, "STALE")
    editor.cancel(session)
    fresh = editor.prompt(session, "FRESH " + script({"text": "went on"}))
    assert [turn.result(DEADLINE)["stopReason"] for turn in (first, stale, fresh)] == [
        "cancelled",
        "cancelled",
        "end_turn",
    ]
    assert "STALE" not in json.dumps(home.model.requests()) and "```\nSTALE\n```" in editor.text()


def test_a_prompt_during_a_turn_steers_it(home):
    editor = Editor(home)
    session = editor.new_session()
    first = editor.prompt(session, script(bash(UNTIL_GO), bash("touch second")))
    wait_for((home.project / "on").exists, "the tool starts")
    stop = editor.prompt(session, "STOP " + script({"text": "ok"}))
    editor.awaits_steering(session)
    (home.project / "go").touch()
    assert [turn.result(DEADLINE)["stopReason"] for turn in (first, stop)] == ["end_turn"] * 2
    assert len(home.model.requests()) == 2 and "STOP" in home.model_saw()
    assert not (home.project / "second").exists()


def test_a_commands_answer_stands_apart_from_the_text_that_streams(editor):
    editor.prompt(session := editor.new_session(), script({"text": "begun", "hang": 600}))
    editor.sees("begun")
    assert editor.said(editor.prompt(session, "/name Mid")).startswith("begun\n\n> Named")


def test_a_cut_off_answer_and_a_failure_show_and_retry_resends_nothing(fake_home, editor):
    session = editor.new_session()
    assert editor.turn(session, "ONCE " + script({"text": "half", "finish": "length"})) == "max_tokens"
    assert "cut off" in editor.text()
    assert editor.turn(session, "/retry") == "end_turn"
    assert editor.text().endswith("where you stopped.") and fake_home.model_saw().count("ONCE") == 1
    error = failure(editor.prompt(session, script({"status": 400})))
    assert error.code == -32603 and "scripted provider failure" in str(error)
    assert editor.text().count("scripted provider failure") == 1


def test_a_new_hub_repeats_nothing_and_answers_the_open_prompt(fake_home, editor):
    session = editor.new_session()
    editor.turn(session, "earlier")
    turn = editor.prompt(
        session, script({"text": "before", **bash("echo OUT; " + UNTIL_GO)}, {"text": "after"})
    )
    wait_for(lambda: editor.cards() and editor.cards()[0].get("output"), "the tool prints")
    kill_hub(fake_home)
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    assert [editor.text().count(word) for word in ("earlier", "before", "after")] == [1, 1, 1]
    assert editor.text().endswith("\n\nafter")
    (card,) = editor.cards()
    assert card["status"] == "failed" and card["output"].count("OUT") == 1
    assert card["output"].endswith(("Interrupted.", "aborted"))
    assert editor.text(kind="user_message_chunk") == ""


def test_a_thread_loaded_mid_turn_shows_each_word_once(fake_home, editor):
    session = editor.new_session()
    editor.prompt(
        session, script({"text": "before", **bash(f"echo 1; {UNTIL_GO}; echo 2")}, {"text": "after"})
    )
    wait_for((fake_home.project / "on").exists, "the tool starts")
    editor.vanish()
    editor = Editor(fake_home)
    editor.load(session)
    resumed = Editor(fake_home)
    resumed.open("session/resume", sessionId=session)
    (fake_home.project / "go").touch()
    editor.sees("after")
    resumed.sees("after")
    assert [frame.get("id") for frame in resumed.frames[:2]] == [1, 2] and resumed.text() == "after"
    assert resumed.cards()[0] == editor.cards()[0]
    assert (editor.text(), editor.cards()[0]["output"]) == ("beforeafter", "1\n2\n")


@pytest.mark.parametrize("crash", [False, True])
def test_a_thread_reopened_mid_turn_says_so_and_can_be_stopped(fake_home, editor, crash):
    session = editor.new_session()
    editor.prompt(session, script({"text": "begun", "hang": 600}))
    editor.sees("begun")
    editor.vanish()
    editor = Editor(fake_home)
    editor.load(session)
    wait_for(lambda: "stop" in editor.commands(), "/stop is offered")
    assert [card["status"] for card in editor.cards() if "/stop" in card["title"]] == ["in_progress"]
    if crash:
        kill_hub(fake_home)
        wait_for(lambda: states(fake_home).get(session) in ("contacting", "working"), "the turn goes on")
    assert editor.turn(session, "/stop") == "end_turn"
    assert editor.cards()[0]["status"] == "completed" and "stop" not in editor.commands()
    assert (
        editor.turn(session, script({"text": "next"})) == "end_turn" and "/stop" not in fake_home.model_saw()
    )


def test_a_replay_that_the_hubs_death_cuts_short_is_finished_by_the_next(fake_home):
    class Interrupting(Editor):
        def _take(self, frame):
            if "question 0" in json.dumps(frame):
                kill_hub(fake_home)
            super()._take(frame)

    editor = Interrupting(fake_home)
    editor.load(fake_home.write_session(300))
    assert re.findall(r"answer (\d+)", editor.text()) == [str(n) for n in range(300)]
