"""A project's one tutor pane, and its record, open.json. These functions block."""

import fcntl
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from actors import places, store
from actors.companion import multiplexers
from actors.companion.project import Project, read, write
from actors.errors import Refused
from actors.view import Json

GUARD = "PI_COMPANION_SESSION"
# A pane has its multiplexer's environment. These lead it to the same pi and hub. No key is written down.
_FOLDERS = ("HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME")
_CARRIED = (*_FOLDERS, "PATH", "PIACT_PI_COMMAND", "PI_OFFLINE")


class Pane:
    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        self._project, self._env = project, env
        self._record = project.folder / "open.json"

    def open(self, session: str, temporary: bool = False) -> str:
        with self._alone():
            if pane := self.live():
                if temporary:
                    raise Refused(f"The companion is open in pane {pane}. `/companion close` it first.")
                return f"The companion is already open in pane {pane}."
            transcript = self._project.stamped("session-temporary") if temporary else self._project.transcript
            launcher = self._launcher(transcript)
            try:
                multiplexer = multiplexers.around(self._env)
            except Refused as why:
                return f"No pane was opened. {why} Run this in a terminal:\n{shlex.quote(str(launcher))}"
            pane = multiplexer.open(launcher, self._project.key)
            record = {
                "sessionId": session,
                "paneId": pane,
                "timestamp": store.timestamp(),
                "sessionPath": str(transcript),
                "kind": "temporary" if temporary else "canonical",
                "state": "open",
                "server": self._env.get(multiplexer.address, ""),
            }
            try:
                write(self._record, record)
            except OSError:
                multiplexer.close(pane)
                raise
            return f"Opened {'a temporary' if temporary else 'the'} companion in pane {pane}."

    def close(self) -> str:
        with self._alone():
            record = read(self._record)
            if pane := self.live():
                self._multiplexer(record).close(pane)
            if record:
                write(self._record, record | {"state": "closed", "closedAt": store.timestamp()})
            return f"Closed pane {pane}. Its transcript is kept." if pane else "No companion pane is open."

    def live(self) -> str:
        """Its id, if it is open."""
        record = read(self._record)
        pane = str(record.get("paneId") or "") if record.get("state") != "closed" else ""
        return pane if pane and self._multiplexer(record).is_live(pane, self._project.key) else ""

    def was_closed(self) -> bool:
        """On purpose, as opposed to never opened or gone with its terminal."""
        return read(self._record).get("state") == "closed"

    def describe(self) -> dict[str, str]:
        try:
            mode = f"available, in {multiplexers.around(self._env).name}"
        except Refused as why:
            mode = f"not available. {why}"
        pane, kind = self.live(), read(self._record).get("kind", "canonical")
        otherwise = "closed" if self.was_closed() else "not open"
        return {"Pane": f"{pane}, open ({kind})" if pane else otherwise, "Pane mode": mode}

    def _multiplexer(self, record: Json) -> multiplexers.Tmux | multiplexers.Herdr:
        return multiplexers.holding(str(record["paneId"]), str(record.get("server") or ""), self._env)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """A lock on the folder itself, which no crash leaves behind."""
        self._project.make()
        folder = os.open(self._project.folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def _launcher(self, transcript: Path) -> Path:
        project, path = self._project, self._project.folder / "launcher.sh"
        env = {name: self._env[name] for name in _CARRIED if name in self._env}
        env |= {GUARD: "1", "PI_CODING_AGENT_DIR": str(project.agent_dir)}
        command = [sys.executable, *places.RUN_PIACT, "companion"]
        if transcript != project.transcript:
            command += ["--transcript", transcript.name]
        lines = [
            "#!/bin/sh",
            *(f"unset {name}" for name in _CARRIED if name not in env),
            *(f"export {name}={shlex.quote(value)}" for name, value in env.items()),
            f"cd {shlex.quote(project.root)} && {shlex.join(command)} && exit",
            "printf 'Press Enter to close. '; read -r _",  # so that its last words can be read
        ]
        store.replace_file(path, os.fsencode("\n".join(lines) + "\n"))
        path.chmod(0o700)
        return path
