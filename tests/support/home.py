"""A throwaway user's machine, and the small helpers that tests on real processes need."""

import json
import os
import shlex
import shutil
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fake_pi.model import Model
from fake_pi.script import script

__all__ = [
    "DEADLINE",
    "REPO",
    "TOOLS",
    "Home",
    "alive",
    "bash",
    "edit",
    "pid_in",
    "require",
    "script",
    "wait_for",
    "write",
]

REPO = Path(__file__).resolve().parents[2]
TOOLS = REPO / ".tools"
DEADLINE = 60  # only a failing test waits this long, and a busy machine is slow
MARKER = "TEST_HOME_MARKER"


def wait_for(condition, what, seconds=DEADLINE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what}: not within {seconds:g} s")
        time.sleep(0.02)
    return value


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def pid_in(path):
    """The pid that a tool wrote with `echo $$ > path`."""
    return int(wait_for(lambda: path.exists() and path.read_text().strip(), f"{path.name} is written"))


def require(program):
    """The path of a real program. Its absence is a failure, never a skip."""
    return shutil.which(program) or pytest.fail(
        f"`{program}` is not on PATH. Run scripts/test, which installs what the tests need.", pytrace=False
    )


def bash(command):
    return {"tools": [{"name": "bash", "args": {"command": command}}]}


def edit(path, old, new):
    args = {"path": str(path), "edits": [{"oldText": old, "newText": new}]}
    return {"tools": [{"name": "edit", "args": args}]}


def write(path, content):
    return {"tools": [{"name": "write", "args": {"path": str(path), "content": content}}]}


class Home:
    """Everything started with `env` inherits a marker, and ends with the home."""

    def __init__(self, project="project", *, fake=False):
        if not fake:
            require("pi")
        # Not under TMPDIR, which can be too long for a Unix socket's path.
        self.root = Path(tempfile.mkdtemp(prefix="pa", dir="/tmp")).resolve()
        self.fake = fake
        self.project = self.root / project
        self.bin = self.root / "bin"  # first on PATH
        self.agent_dir = self.root / ".pi/agent"
        self.hub_log = self.root / ".local/state/piact/hub.log"
        for folder in (self.project, self.bin, self.root / "run", self.root / "tmp"):
            folder.mkdir(mode=0o700)
        (self.bin / "piact").symlink_to(Path(sys.executable).with_name("piact"))
        self.model = Model(self.agent_dir)
        self._marker = uuid.uuid4().hex
        self.env = {
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.root),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "PI_OFFLINE": "1",
            "NODE_COMPILE_CACHE": str(TOOLS / "node-cache"),
            MARKER: self._marker,
        }
        if fake:
            self.install_program("pi", f'exec {shlex.quote(sys.executable)} -I -m fake_pi "$@"')
            self.env["FAKE_PI_REQUESTS"] = str(self.model.log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        wait_for(lambda: not self._kill_all(), "the home's processes end")
        self.model.close()
        shutil.rmtree(self.root, ignore_errors=True)

    def _marked(self):
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(MARKER) == self._marker:
                    yield process

    def _kill_all(self):
        found = list(self._marked())
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return found

    def processes(self):
        """Pid to name, for each live process started in this home."""
        found = {}
        for process in self._marked():
            with suppress(psutil.Error):
                found[process.pid] = "pi" if "fake_pi" in process.cmdline() else process.name()
        return found

    def model_saw(self):
        """The newest model request, as JSON text."""
        return json.dumps(self.model.requests()[-1]["messages"], ensure_ascii=False)

    def install_program(self, name, body):
        """Put a shell script first on PATH."""
        path = self.bin / name
        path.unlink(missing_ok=True)  # never write through a link
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def install_extension(self, source):
        """Give the real pi a user's extension. The stand-in runs none."""
        path = self.agent_dir / "extensions" / f"e{uuid.uuid4().hex[:6]}.js"
        path.parent.mkdir(exist_ok=True)
        path.write_text(source)
        return path

    def session_files(self):
        return sorted(self.agent_dir.glob("sessions/*/*.jsonl"))

    def write_session(self, turns):
        """Store a conversation of `turns` x (prompt, tool call, 2 kB result, answer); return its id."""
        session_id, stamp = str(uuid.uuid4()), "2026-12-01T10:00:00.000Z"
        header = {"type": "session", "version": 3, "id": session_id, "timestamp": stamp}
        entries, parent = [{**header, "cwd": str(self.project)}], None
        for n in range(turns):
            for message in _stored_turn(n):
                entry = {"type": "message", "id": f"{len(entries):08x}", "parentId": parent}
                entries.append(
                    {**entry, "timestamp": stamp, "message": message | {"timestamp": 1796119200000}}
                )
                parent = entry["id"]
        folder = self.agent_dir / "sessions" / f"--{str(self.project).strip('/').replace('/', '-')}--"
        folder.mkdir(parents=True, exist_ok=True)
        lines = "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)
        (folder / f"2026-12-01T10-00-00-000Z_{session_id}.jsonl").write_text(lines)
        return session_id


def _stored_turn(n):
    cost = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "total"), 0)
    usage = {"input": 9, "output": 9, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 18, "cost": cost}
    model = {"api": "openai-completions", "provider": "scripted", "model": "alpha"}
    reply = {"role": "assistant", **model, "usage": usage}
    call = {"type": "toolCall", "id": f"c{n}", "name": "bash", "arguments": {"command": f"make t{n}"}}
    output = [{"type": "text", "text": "a line of build output\n" * 90}]
    return (
        {"role": "user", "content": [{"type": "text", "text": f"question {n}"}]},
        {**reply, "content": [call], "stopReason": "toolUse"},
        {
            "role": "toolResult",
            "toolCallId": f"c{n}",
            "toolName": "bash",
            "content": output,
            "isError": False,
        },
        {
            **reply,
            "content": [{"type": "text", "text": f"answer {n}. " + "prose " * 60}],
            "stopReason": "stop",
        },
    )
