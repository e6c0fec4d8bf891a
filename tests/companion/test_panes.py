"""The tutor's pane, in the real tmux and in a stand-in for Herdr."""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest

from actors.companion.pane import Pane
from actors.companion.project import Project
from actors.errors import Refused
from tests.support.home import REPO, script, wait_for, write
from tests.support.hub import states
from tests.support.ide import PlainPi, output_of, prompts, refusal
from tests.support.screen import Screen


def panes(screen):
    return screen.tmux(
        "list-panes", "-F", "#{pane_id} #{pane_active} #{pane_at_top}#{pane_at_left}"
    ).splitlines()


def sees(screen, pane, words):
    try:
        wait_for(lambda: words in screen.tmux("capture-pane", "-pJ", "-t", pane), f"{pane} shows {words!r}")
    except TimeoutError as error:
        raise TimeoutError(f"{error}\n{screen.tmux('capture-pane', '-p', '-t', pane)}") from None


def test_in_tmux_there_is_one_pane_which_follows_the_callers_shape(fake_home):
    home = fake_home
    home.project = home.project / "it's #{a} $(b);"
    home.project.mkdir()
    project, screen = Project(str(home.project), home.agent_dir), Screen(home, "cat", columns=90, rows=60)
    inside = {"TMUX": screen.tmux("display", "-p", "#{socket_path},#{pid},0").strip(), "TMUX_PANE": "%0"}
    assert str(project.folder / "launcher.sh") in output_of(home, "companion", "open")
    assert "companion already" in refusal(home, "companion", "open", PI_COMPANION_SESSION="1", **inside)
    output_of(home, "companion", "kept?")

    with ThreadPoolExecutor() as both:
        said = sorted(both.map(lambda _: output_of(home, "companion", "open", **inside), range(2)))
    assert said == ["Opened the companion in pane %1.\n", "The companion is already open in pane %1.\n"]
    assert panes(screen) == ["%0 1 11", "%1 0 01"]
    sees(screen, "%1", "Echo: kept?")
    assert "Pane: %1, open (canonical)" in output_of(home, "companion", "status")
    for verb in ("new", "reset"):
        assert "open in pane %1" in refusal(home, "companion", verb, **inside)
    screen.tmux("send-keys", "-t", "%1", script({"text": "**Str**eamed", "hang": 600}), "Enter")
    sees(screen, "%1", "Streamed")
    output_of(home, "companion", "close")
    wait_for(lambda: set(states(home).values()) <= {"idle", "parked"}, "the answer stops with its window")
    assert panes(screen) == ["%0 1 11"] and "kept?" in project.transcript.read_text()

    screen.tmux("resize-window", "-x", "200")
    own = home.install_program("own-pi", 'touch ~/own; exec pi "$@"')
    output_of(home, "companion", "new", PIACT_PI_COMMAND=str(own), **inside)
    assert panes(screen) == ["%0 1 11", "%2 0 10"]
    sees(screen, "%2", "❯")
    screen.tmux("send-keys", "-t", "%2", "passing?", "Enter")
    sees(screen, "%2", "Echo: passing?")
    assert prompts(home.model.requests()[-1]) == ["passing?"] and (home.root / "own").exists()
    assert "passing?" in next(project.folder.glob("session-temporary-*.jsonl")).read_text()
    screen.tmux("kill-pane", "-t", "%2")
    assert "Pane: not open" in output_of(home, "companion", "status")


class Herdr:
    def __init__(self, home, width):
        home.install_program(
            "herdr", f'exec {shlex.join([sys.executable, "-S", f"{REPO}/tests/companion/herdr.py"])} "$@"'
        )
        self._file = home.root / "herdr.json"
        self._file.write_text("{}")
        self.set(focus="w1:p1", panes={"w1:p1": {"rect": {"x": 0, "y": 0, "width": width, "height": 60}}})
        env = {"HERDR_ENV": "1", "HERDR_PANE_ID": "w1:p1", "HERDR_SOCKET_PATH": str(self._file)}
        self.project = Project(str(home.project), home.agent_dir)
        self.env = home.env | env
        self.pane = Pane(self.project, self.env)

    def __getitem__(self, name):
        return json.loads(self._file.read_text())[name]

    def set(self, **changes):
        self._file.write_text(json.dumps(json.loads(self._file.read_text()) | changes))


@pytest.mark.parametrize(("width", "direction"), [(200, "right"), (80, "down")])
def test_in_herdr_a_pane_is_opened_once_and_closed(fake_home, width, direction):
    herdr = Herdr(fake_home, width)
    assert "Opened" in herdr.pane.open("host") and "already" in herdr.pane.open("host")
    made = herdr["panes"]["w1:p2"]
    assert (len(herdr["panes"]), herdr["focus"], made["direction"]) == (2, "w1:p1", direction)
    typed = subprocess.run(["sh", "-c", made["typed"]], input=b"why?", env=fake_home.env, capture_output=True)
    assert typed.stdout == b"Echo: why?\n" and "why?" in herdr.project.transcript.read_text()
    herdr.pane.close()
    record = json.loads((herdr.project.folder / "open.json").read_text())
    assert list(herdr["panes"]) == ["w1:p1"]
    assert [record[name] for name in ("sessionId", "paneId", "kind", "state")] == [
        "host",
        "w1:p2",
        "canonical",
        "closed",
    ]


def test_a_failing_herdr_leaves_no_pane_behind_and_gets_no_second(fake_home):
    herdr = Herdr(fake_home, 200)
    herdr.set(fail={"run": "pane_send_failed"})
    with pytest.raises(Refused, match="pane_send_failed"):
        herdr.pane.open("host")
    assert list(herdr["panes"]) == ["w1:p1"]
    herdr.set(fail={"get": "server_not_running"})
    herdr.pane.open("host")
    with pytest.raises(Refused, match="server_not_running"):
        herdr.pane.open("host")
    herdr.set(fail={}, panes={"w1:p1": herdr["panes"]["w1:p1"]})
    assert "Opened the companion in pane w1:p4" in herdr.pane.open("host")
    herdr.pane.close()
    (fake_home.bin / "herdr").unlink()
    assert "No pane was opened. Cannot run `herdr`" in herdr.pane.open("host")


def test_no_pane_opens_itself_for_a_child_agent_or_after_a_close(fake_home):
    def panes_after_a_start(**env):
        options = {"cwd": fake_home.project, "env": herdr.env | env, "text": True}
        with subprocess.Popen(["piact", "guest"], stdin=PIPE, stdout=PIPE, **options) as guest:
            print(json.dumps({"version": 1, "do": "start", "id": "1"}), file=guest.stdin, flush=True)
            assert "error" not in json.loads(next(line for line in guest.stdout if '"done"' in line))
        return len(herdr["panes"]) - 1

    herdr = Herdr(fake_home, 200)
    assert panes_after_a_start() == 0
    output_of(fake_home, "companion", "auto", "on")
    for mark in ("PI_COMPANION_SESSION", "GENTLE_PI_AGENTS_CHILD", "PI_EXTENSIBLE_WORKFLOWS_HERDR_OWNER"):
        assert panes_after_a_start(**{mark: "1"}) == 0
    assert [panes_after_a_start(), panes_after_a_start()] == [1, 1]
    herdr.pane.close()
    assert panes_after_a_start() == 0


def test_the_companion_in_pis_own_terminal(home):
    output_of(home, "setup", "pi")
    output_of(home, "companion", "auto", "on")
    pi = PlainPi(home, columns=240)
    pi.sees("Opened the companion in pane %1")
    sees(pi, "%1", "tutor idle | scripted/alpha:medium | 0/2M (0%) ctx")
    pi.command("work" + script(write("made.py", "made = 1\n"), {"text": "Written."}))
    pi.until(lambda text: "\n Written." in text, "the turn ends")

    pi.command(
        "/companion changed? "
        + script({"tools": [{"name": "last_turn_diff", "args": {}}]}, {"text": "**Tu**tored"})
    )
    pi.sees("Tutored")
    assert "+made = 1" in home.model_saw()
    sees(pi, "%1", "1.2k/2M (0%) ctx")
    pi.command("/companion slow " + script({"text": "**Str**eaming", "hang": 600}))
    pi.sees("\n **Str**eaming")
    sees(pi, "%1", "tutor working")
    pi.press("Escape")
    assert "Error" not in pi.sees("answer was stopped.")
    wait_for(lambda: "tutor working" not in pi.tmux("capture-pane", "-pJ", "-t", "%1"), "the tutor stops")
    pi.command("/companion close")
    pi.sees("Closed pane %1")

    call = {"name": "dispatch_directive", "args": {"directive": "Add a\ntest."}}
    pi.command("/companion send " + script({"tools": [call]}))
    pi.sees("Send this to the working chat", "Add a test.")
    pi.press("Enter")
    pi.sees("Echo: Add a test.")
    (working,) = (request for request in home.model.requests() if prompts(request)[-1] == "Add a test.")
    assert len(prompts(working)) == 2 and "tored" not in json.dumps(working)

    pi.command("/new")
    pi.sees("New session")
    pi.command("/companion status")
    pi.sees("Pane: closed")
    pi.command("/companion open")
    wait_for(lambda: len(panes(pi)) == 2, "the pane opens again")
