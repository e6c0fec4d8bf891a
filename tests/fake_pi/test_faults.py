"""What only the stand-in does."""

import psutil
import pytest

from fake_pi.script import text_of
from tests.fake_pi.rpc_client import Pi
from tests.support.home import DEADLINE, script, wait_for


@pytest.fixture
def pi(fake_home):
    return Pi(fake_home)


def test_it_is_labelled_as_the_stand_in(pi):
    answer = pi.turn("hello")
    assert (answer["provider"], answer["model"]) == ("stand-in", "echo")


@pytest.mark.parametrize("once", [True, False])
def test_a_crash_repeats_after_a_restart_unless_it_is_once(pi, fake_home, once):
    pi.prompt(script({"text": "so far", "crash": "last words", "once": once}))
    assert (pi.process.wait(DEADLINE), pi.stderr.read_text()) == (1, "last words\n")
    again = Pi(fake_home, "--session", fake_home.session_files()[0])
    again.op("continue")
    if once:
        again.settled()
        assert text_of(again.messages("assistant")[0]) == "so far"
    else:
        assert again.process.wait(DEADLINE) == 1


def test_a_freeze_stops_the_process(pi):
    pi.prompt(script({"freeze": True}))
    assert wait_for(lambda: psutil.Process(pi.process.pid).status() == psutil.STATUS_STOPPED, "pi stops")


def test_the_turn_goes_on_after_garbage_and_a_flood(pi):
    pi.prompt(script({"text": "fine", "garbage": True, "flood": 3_000_000}))
    pi.settled()
    assert (pi.junk[0], len(pi.junk[-1])) == (b"not JSON at all\n", 3_000_001)
    assert text_of(pi.messages("assistant")[0]) == "fine"


@pytest.mark.parametrize(
    ("reply", "said"),
    [({"confirmed": False}, "false"), ({"value": "b"}, '"b"'), ({"cancelled": True}, "null")],
)
def test_a_dialogs_answer_is_said_back(pi, reply, said):
    pi.prompt(script({"dialog": {"method": "confirm", "title": "Sure?", "message": ""}}))
    pi.answer(pi.first("extension_ui_request", title="Sure?"), **reply)
    pi.settled()
    assert pi.deltas() == [f"Answer: {said}"]


def test_a_dialog_expires_without_a_word(pi):
    assert (
        text_of(pi.turn(script({"dialog": {"method": "input", "title": "?", "timeout": 1}})))
        == "Answer: null"
    )
