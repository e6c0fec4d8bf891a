"""The terminal multiplexers that can hold a tutor's pane. These functions block."""

import json
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actors.errors import Refused
from actors.text import one_line

PATIENCE = 10
CELL = 2  # a cell is about twice as tall as it is wide
_TAG = "@piact-companion"


def _run(env: Mapping[str, str], *command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, env=env, input="", capture_output=True, errors="replace", text=True, timeout=PATIENCE
        )
    except OSError as error:
        raise Refused(f"Cannot run `{command[0]}`: {error.strerror}. Put it on PATH.") from None
    except subprocess.TimeoutExpired:
        raise Refused(f"`{command[0]}` gave no answer in {PATIENCE} s.") from None


def _output(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise Refused(f"`{shlex.join(done.args[:3])}` failed: {one_line(done.stderr)}")
    return done.stdout


def _is_wide(width: int, height: int) -> bool:
    return width > CELL * height


@dataclass(frozen=True, slots=True)
class Tmux:
    env: Mapping[str, str]
    name = "tmux"
    address = "TMUX"  # the variable that names its server

    def check(self) -> None:
        self._call("display-message", "-p", "#{pid}")

    def open(self, launcher: Path, key: str) -> str:
        caller = ("-t", self.env["TMUX_PANE"]) if self.env.get("TMUX_PANE") else ()
        size = self._call("list-panes", *caller, "-F", "#{pane_id} #{pane_width} #{pane_height}")
        rows = [row.split() for row in size.splitlines()]
        pane, width, height = next((row for row in rows if row[0] in caller), rows[0])
        side = "-h" if _is_wide(int(width), int(height)) else "-v"
        # With two words or more, tmux runs the command without a shell.
        made = self._call("split-window", side, "-d", "-t", pane, "-PF", "#{pane_id}", "sh", str(launcher))
        self._call("set-option", "-p", "-t", made.strip(), _TAG, key)
        return made.strip()

    def is_live(self, pane: str, key: str) -> bool:
        """By its tag as well, since a new server uses the same ids again."""
        listed = _run(self.env, "tmux", "list-panes", "-a", "-F", f"#{{pane_id}} #{{pane_dead}} #{{{_TAG}}}")
        return f"{pane} 0 {key}" in listed.stdout.splitlines()

    def close(self, pane: str) -> None:
        self._call("kill-pane", "-t", pane)

    def _call(self, *args: str) -> str:
        return _output(_run(self.env, "tmux", *args))


@dataclass(frozen=True, slots=True)
class Herdr:
    env: Mapping[str, str]
    name = "Herdr"
    address = "HERDR_SOCKET_PATH"

    def check(self) -> None:
        _output(_run(self.env, "herdr", "--version"))

    def open(self, launcher: Path, key: str) -> str:
        layout = self._call("layout", "--current")["layout"]
        caller = self.env.get("HERDR_PANE_ID") or layout["focused_pane_id"]
        rect = next((pane["rect"] for pane in layout["panes"] if pane["pane_id"] == caller), layout["area"])
        side = "right" if _is_wide(rect["width"], rect["height"]) else "down"
        pane = str(self._call("split", caller, "--direction", side, "--no-focus")["pane"]["pane_id"])
        try:  # with exec, a live pane is a live tutor
            _output(_run(self.env, "herdr", "pane", "run", pane, f"exec {shlex.quote(str(launcher))}"))
        except Refused:
            self.close(pane)
            raise
        return pane

    def is_live(self, pane: str, key: str) -> bool:
        """Herdr never uses an id again. Any failure but "not found" tells nothing, and so stops us."""
        done = _run(self.env, "herdr", "pane", "get", pane)
        return '"pane_not_found"' not in done.stderr and bool(_output(done))

    def close(self, pane: str) -> None:
        self._call("close", pane)

    def _call(self, *args: str) -> Any:
        printed = _output(_run(self.env, "herdr", "pane", *args))
        try:
            return json.loads(printed)["result"]
        except (ValueError, LookupError, TypeError):
            raise Refused(f"`herdr pane {args[0]}` gave an answer that piact cannot read.") from None


def around(env: Mapping[str, str]) -> Tmux | Herdr:
    """Raises `Refused`, with the reason why there is none."""
    if env.get("HERDR_ENV") != "1" and not env.get("TMUX"):
        raise Refused("This chat is inside neither tmux nor Herdr.")
    # Inside both, the inner one is that which last named the terminal.
    in_herdr = env.get("HERDR_ENV") == "1" and not (env.get("TMUX") and env.get("TERM_PROGRAM") == "tmux")
    found = Herdr(env) if in_herdr else Tmux(env)
    found.check()
    return found


def holding(pane: str, server: str, env: Mapping[str, str]) -> Tmux | Herdr:
    """The one in which a pane was opened, whichever we are in now."""
    kind = Tmux if pane.startswith("%") else Herdr
    return kind({**env, kind.address: server} if server else env)
