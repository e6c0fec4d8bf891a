"""Kills and freezes real processes around the real pi, in the middle of real turns."""

import json
import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.support.acp import AcpError, Editor, piact
from tests.support.home import DEADLINE, Home, bash, script, wait_for, write
from tests.support.hub import configure, status

COMMON = ["pi", "pi", "hub", "hub", "relay", "frozen pi", "paused relay", "socket and hub", "everything"]
VICTIMS = [*COMMON * 4, "frozen hub"]  # which takes 20 s to notice


def storm(seed, kills, victims=VICTIMS):
    """One kill for each turn. A failure names the command that repeats its choices, though not its timing."""
    try:
        with Home() as home:
            _storm(home, random.Random(seed), kills, victims)
    except BaseException as failure:
        failure.add_note(f"Replay with: scripts/chaos --seed {seed} --kills {kills}")
        raise
    return kills


def _storm(home, choices, kills, victims):
    configure(home, "frozen_after = 3")
    editor = Editor(home)
    session = editor.new_session()
    for n in range(kills):
        assert editor.turn(session, script({"text": "calm"})) == "end_turn"
        now, victim = status(home), choices.choice(victims)
        hub, pi = now["hub"]["pid"], now["conversations"][0]["pi_pid"]
        shell = bash(f"echo {n} >> ran; sleep 0.1")["tools"] + write(f"file{n}", "whole")["tools"]
        steps = script({"count": 10, "delay": 0.01, "tools": shell}, {"text": f"end of {n}.", "delay": 0.02})
        turn = editor.prompt(session, f"PROMPT {n} {steps}")
        if victim == "relay":  # a prompt still inside it was never acknowledged
            wait_for(lambda n=n: f"PROMPT {n} " in home.session_files()[0].read_text(), "the prompt arrives")
        time.sleep(choices.choice([0.01, 0.1, 0.4]) * choices.random())  # the point at which it strikes
        if victim == "relay":
            editor.vanish()
            (editor := Editor(home)).load(session)
            editor.sees(f"end of {n}.")
            continue
        if victim == "socket and hub":
            next((home.root / "run").glob("*/*.sock")).unlink()
        relay = editor.process.pid
        doomed = {
            "pi": [pi],
            "frozen pi": [pi],
            "paused relay": [relay],
            "everything": home.processes().keys() - {relay},
        }
        for pid in doomed.get(victim, [hub]):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP if victim.startswith(("frozen", "paused")) else signal.SIGKILL)
        if victim == "paused relay":
            time.sleep(choices.random())
            os.kill(relay, signal.SIGCONT)
        try:
            assert turn.result(DEADLINE)["stopReason"] == "end_turn", f"turn {n}, {victim}"
        except (AcpError, TimeoutError) as error:
            error.add_note(f"turn {n}, {victim}\n{home.hub_log.read_text()[-3000:]}")
            raise
        assert f"end of {n}." in editor.text(), f"turn {n}, {victim}: the answer was not shown"
    assert editor.turn(session, script({"text": "calm"})) == "end_turn"
    _check(home, editor, kills)


def _check(home, editor, kills):
    (file,) = home.session_files()
    messages = []
    for line in file.read_bytes().splitlines():
        with suppress(ValueError, KeyError):
            messages.append(json.loads(line)["message"]["piact"]["text"])
    assert [text.split()[1] for text in messages if "PROMPT" in text] == list(map(str, range(kills)))
    assert all(count == 1 for count in Counter(home.project.joinpath("ran").read_text().split()).values())
    assert "Traceback" not in (log := home.hub_log.read_text()) and "PROMPT" not in log, log
    editor.quit()
    piact(home, "stop")
    try:
        wait_for(lambda: not home.processes(), "every process ends")
    except TimeoutError as error:
        error.add_note(str([psutil.Process(pid).cmdline() for pid in home.processes()]))
        raise
    assert not list(home.hub_log.parent.glob("locks/*"))
