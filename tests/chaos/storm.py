"""Real turns of the real pi, one for each blow, and the checks that follow every blow."""

import json
import random
import sys
import time
from contextlib import suppress
from glob import glob
from pathlib import Path

import psutil

from tests.chaos import disk
from tests.support.acp import Editor, piact
from tests.support.home import DEADLINE, Home, bash, script, wait_for, write
from tests.support.hub import configure, status

HERE = Path(__file__).parent
PIPES = 3  # to each pi


def play(seed, blows):
    """A failure names the command that repeats its choices, though not its timing."""
    names = [blow.__name__ for blow in blows]
    with Home() as home, disk.small(home):
        configure(home, "frozen_after = 3" if "freeze_pi" in names else "")
        home.install_extension((HERE / "flood.js").read_text())
        storm = Storm(home, random.Random(seed))
        try:
            for storm.n, blow in enumerate(blows):
                blow(storm)
                storm.calm()
                storm.check_the_work()
                storm.check_what_is_left()
            storm.end()
        except Exception as failure:
            failure.add_note(home.hub_log.read_text()[-3000:])
            played = " ".join(names[: storm.n + 1])
            failure.add_note(f"Replay with: scripts/chaos --seed {seed} --blows {played}")
            raise


class Storm:
    """An editor on the conversation that is struck, and a neighbour on another."""

    def __init__(self, home, choices):
        self.home, self.random, self.n = home, choices, 0
        self.may_not_run = set()  # the turns whose prompt went back to its user
        self.editor, self.neighbour = self.new_editor(), self.new_editor()
        self.session, self.other = self.editor.new_session(), self.neighbour.new_session()
        self.calm()
        self.descriptors = max(self._descriptors(), self._descriptors())  # the spare may start during one

    def new_editor(self):
        return Editor(self.home, command=(sys.executable, "-I", HERE / "editor.py"))

    def calm(self):
        """The conversation works, and these are its processes."""
        self.editor.forget()
        assert self.editor.turn(self.session, script({"text": "calm"})) == "end_turn"
        now = status(self.home)
        self.hub = now["hub"]["pid"]
        (self.pi,) = (row["pi_pid"] for row in now["conversations"] if row["id"] == self.session)
        (self.relay,) = (child.pid for child in psutil.Process(self.editor.process.pid).children())

    def begin(self, command="sleep 0.1", arrived=False, **answer):
        """Start a turn of two parallel commands, a write and an answer. Returns at a random point of it."""
        tools = bash(f"echo {self.n}a >> ran; {command}")["tools"] + bash(f"echo {self.n}b >> ran")["tools"]
        last = {"last": f"end of {self.n}."} | answer
        steps = script({"count": 10, "delay": 0.01, "tools": tools}, write(f"file{self.n}", "whole"), last)
        self.turn = self.editor.prompt(self.session, f"PROMPT {self.n} {steps}")
        if arrived:  # a prompt that is still inside an editor or a relay was never acknowledged
            wait_for(lambda: self.n in self._arrivals(), "the prompt arrives")
        time.sleep(self.random.choice([0.01, 0.1, 0.4]) * self.random.random())

    def ends(self):
        assert self.turn.result(DEADLINE)["stopReason"] == "end_turn"
        assert f"end of {self.n}." in self.editor.text(), "the answer was not shown"

    def neighbour_works(self):
        self.neighbour.forget()
        assert self.neighbour.turn(self.other, "hello") == "end_turn"
        assert "Echo: hello" in self.neighbour.text()

    def _arrivals(self):
        (file,) = (file for file in self.home.session_files() if self.session in file.name)
        texts = []
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, KeyError):
                texts.append(json.loads(line)["message"]["piact"]["text"])
        return [int(text.split()[1]) for text in texts if text.startswith("PROMPT")]

    def check_the_work(self):
        home, arrivals, seen = self.home, self._arrivals(), self.home.model_saw()
        assert arrivals == sorted(set(arrivals)), "a prompt ran twice"
        assert {*arrivals, *self.may_not_run} == set(range(self.n + 1)), "a prompt was lost"
        assert all(seen.count(f"PROMPT {n} ") == 1 for n in arrivals), "the model has lost a prompt"
        ran = (home.project / "ran").read_text().split() if (home.project / "ran").exists() else []
        assert len(ran) == len(set(ran)), "a tool ran twice"
        log = home.hub_log.read_text()
        assert "Traceback" not in log and "PROMPT" not in log, "the log has a fault or a prompt"
        for path in (*home.hub_log.parent.glob("*"), *home.root.glob("run/piact-*")):
            assert not path.stat().st_mode & 0o077, f"{path} is not private"
        home.model.log.unlink()

    def check_what_is_left(self):
        _none_left("processes", self._strays)
        _none_left("descriptors", lambda: max(self._descriptors() - self.descriptors, 0))
        drafts = f"{self.home.root}/**/*.tmp"
        _none_left("temporary files", lambda: glob(drafts, recursive=True, include_hidden=True))

    def _strays(self):
        """All but the two editors, their relays, the hub, a pi for each conversation and the spare."""
        editors = [psutil.Process(editor.process.pid) for editor in (self.editor, self.neighbour)]
        relays = [relay for editor in editors for relay in editor.children()]
        wanted = [*editors, *relays, hub := psutil.Process(self.hub), *hub.children()[:3]]
        found = self.home.processes() | {child.pid: "the hub's child" for child in hub.children()}
        return [name for pid, name in found.items() if pid not in [process.pid for process in wanted]]

    def _descriptors(self):
        """The hub's, beyond those of its pi processes and their locks."""
        hub, locks = psutil.Process(self.hub), list(self.home.hub_log.parent.glob("locks/*"))
        return hub.num_fds() - PIPES * len(hub.children()) - len(locks)

    def end(self):
        self.editor.quit()
        self.neighbour.quit()
        piact(self.home, "stop")
        _none_left("processes", self.home.processes)
        assert not list(self.home.hub_log.parent.glob("locks/*")), "a lock is left"


def _none_left(what, find):
    with suppress(TimeoutError):
        return wait_for(lambda: not find(), what)
    raise AssertionError(f"{what} are left: {find()}")
