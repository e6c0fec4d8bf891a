"""Editors' state files, and a pi in its own terminal."""

import json
import os
import subprocess
import time
from pathlib import Path

from fake_pi.script import text_of
from tests.support.home import DEADLINE, wait_for
from tests.support.screen import Screen


def state(pid=None, cwd="/app", file="/app/src/main.ts", app="nvim", argv=(), **buffer):
    """As pi-ide-context's Neovim client writes it."""
    plain = {"name": os.path.basename(file or "[No Name]"), "language": "typescript", "selection": None}
    place = {"cursor": {"line": 42, "column": 10}, "modified": True, "lines_total": 200}
    top = {"pid": pid or os.getpid(), "cwd": str(cwd), "timestamp": int(time.time()), "app": app}
    return top | {"argv": list(argv), "active_buffer": {"file": file, **plain, **place, **buffer}}


def selection(text, first=40, last=45, age=0):
    ends = {"start": {"line": first, "column": 1}, "end": {"line": last, "column": 20}}
    return ends | {"text": text, "selected_at": int(time.time()) - age}


def folder_in(home):
    return Path(home.env["XDG_RUNTIME_DIR"], "pi-ide")


def publish(folder, value):
    folder.mkdir(mode=0o700, exist_ok=True)
    (draft := folder / "draft.tmp").write_text(json.dumps(value))
    return draft.replace(folder / f"{value['pid']}.json")


def published(folder, condition=lambda buffer: True):
    """The one state in the folder, once its buffer meets the condition."""

    def read():
        for path in folder.glob("*.json"):
            try:
                value = json.loads(path.read_bytes())
            except FileNotFoundError:
                continue
            if condition(value["active_buffer"]):
                return value

    return wait_for(read, "the editor writes its state")


def run(home, *command, input="", cwd=None, **env):
    return subprocess.run(
        command,
        cwd=cwd or home.project,
        env=home.env | env,
        input=input,
        capture_output=True,
        text=True,
        timeout=DEADLINE,
    )


def output_of(home, *args, **options):
    """What a command that must succeed prints."""
    done = run(home, "piact", *args, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(home, *args, **options):
    done = run(home, "piact", *args, **options)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done
    return done.stderr


def prompts(request):
    """The text of each user message in one of the model's requests."""
    return [text_of(message) for message in request["messages"] if message["role"] == "user"]


def without_a_spare(home):
    """A spare doubles the number of pi processes, and these tests are not about it."""
    config = home.root / ".config/piact/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("spare = false\n")
    return home


class PlainPi(Screen):
    """The real pi's own terminal UI, in the first pane."""

    def __init__(self, home, columns=200, rows=60):
        super().__init__(home, "pi --tui-mode regular", columns=columns, rows=rows)
        self.sees("alpha")

    def command(self, text):
        """Pasted, so that no completion menu takes the Enter. pi takes none until it has started."""
        self.tmux("set-buffer", "--", f"{text} ", ";", "paste-buffer", "-p")
        self.sees(text[:30])
        self.press("Enter")

    def shown(self):
        """The screen without its scrollback."""
        return self.tmux("capture-pane", "-p")
