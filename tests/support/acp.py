"""A client that starts the agent as Zed does, and holds every frame to ACP's published schema."""

import itertools
import json
import os
import re
import signal
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial

from jsonschema import Draft202012Validator

from tests.support.home import DEADLINE, TOOLS, wait_for

SDK = TOOLS / "npm/node_modules/@agentclientprotocol/sdk"
ZED = {"_meta": {"terminal_output": True, "terminal-auth": True}}
FILES = {"fs": {"readTextFile": True, "writeTextFile": True}}
FORMS = {"elicitation": {"form": {}}}
STARTING = r"> pi is still starting(…|\. What you send will wait for it\.)"


class AcpError(Exception):
    """The agent answered with an error, or exited without answering."""

    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


@cache
def _definitions(file):
    return json.loads((SDK / "schema/v1" / file).read_bytes())["$defs"]


@cache
def _validator(name, file="schema.json"):
    return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": _definitions(file)})


@cache
def _validator_for(method, response):
    file = "schema.unstable.json" if method == "session/fork" else "schema.json"
    (name,) = (
        name
        for name, shape in _definitions(file).items()
        if shape.get("x-method") == method and name.endswith("Response") == response
    )
    return _validator(name, file)


@cache
def _update_validator(kind):
    """Trying only the right one of the union's branches is several times faster."""
    definitions = _definitions("schema.json")
    branches = definitions["SessionUpdate"]["oneOf"]
    (branch,) = (b for b in branches if b["properties"]["sessionUpdate"]["const"] == kind)
    return Draft202012Validator({**branch, "$defs": definitions})


def check_update(update):
    _update_validator(update["sessionUpdate"]).validate(update)


def check(frame, answers=None):
    """`answers` is the method of the request that a response is for."""
    assert frame["jsonrpc"] == "2.0"
    json.dumps(frame, ensure_ascii=False, allow_nan=False).encode()  # Zed refuses a lone surrogate
    if frame.get("method") == "session/update":
        assert frame["params"].keys() == {"sessionId", "update"} and isinstance(
            frame["params"]["sessionId"], str
        )
        check_update(frame["params"]["update"])
    elif "method" in frame:
        _validator_for(frame["method"], False).validate(frame["params"])
    elif "error" in frame:
        _validator("Error").validate(frame["error"])
    else:
        assert answers, "a response that nobody waits for"
        if "pi-acp/" not in answers and answers != "session/set_model":  # pi-acp's own, outside the schema
            _validator_for(answers, True).validate(frame["result"])


class Editor:
    """Once the agent has sent a bad frame, every call and every look at the frames fails."""

    def __init__(self, home, capabilities=None, *, command=("piact", "acp"), name="zed", cwd=None, **env):
        self.home = home
        with open(home.root / "stderr.log", "ab") as stderr:
            self.process = subprocess.Popen(
                command,
                cwd=cwd or home.project,
                env=home.env | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        self.asked = []  # the agent's requests that no handler took
        self.handlers = {}  # method: a function from params to result, which may raise AcpError
        self._frames = []
        self._fault = None
        self._cards = set()
        self._pending = {}
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.agent = self.call(
            "initialize",
            protocolVersion=1,
            clientCapabilities=ZED | (capabilities or {}),
            clientInfo={"name": name, "version": "1"},
        )

    def _read(self):
        try:
            with self.process.stdout as lines:
                for line in lines:
                    self._take(json.loads(line))
        except Exception as fault:
            self._fault = fault
        for _, future in list(self._pending.values()):
            future.set_exception(self._fault or AcpError(None, "the agent exited"))

    def _take(self, frame):
        method, future = (None, None) if "method" in frame else self._pending.get(frame["id"], (None, None))
        check(frame, method)
        if frame.get("method") == "session/update":
            update = frame["params"]["update"]
            card = (frame["params"]["sessionId"], update.get("toolCallId"))
            assert update["sessionUpdate"] != "tool_call_update" or card in self._cards, "an unannounced card"
            self._cards.add(card)
        self._frames.append(frame)
        if future:
            del self._pending[frame["id"]]
            if "error" in frame:
                future.set_exception(AcpError(frame["error"]["code"], frame["error"]["message"]))
            else:
                future.set_result(frame["result"])
        elif handler := self.handlers.get(frame.get("method")):
            try:
                self.reply(frame, **handler(frame["params"]))
            except AcpError as error:
                self.send(id=frame["id"], error={"code": error.code, "message": str(error)})
        elif "method" in frame and "id" in frame:
            self.asked.append(frame)

    @property
    def frames(self):
        if self._fault:
            raise self._fault
        return list(self._frames)

    def forget(self):
        """Drop the frames so far."""
        del self._frames[: len(self.frames)]

    def write(self, line):
        with self._writing:
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def start(self, method, before=b"", **params):
        """A future of the result. `before` is whole lines to go in the same write."""
        id, future = next(self._ids), Future()
        self._pending[id] = (method, future)
        if self._fault:
            raise self._fault
        self.write(
            before + json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()
        )
        return future

    def call(self, method, **params):
        return self.start(method, **params).result(DEADLINE)

    def reply(self, request, **result):
        self.send(id=request["id"], result=result)

    def question(self):
        """The agent's next request."""
        wait_for(lambda: self.frames and self.asked, "the agent asks")
        return self.asked.pop(0)

    def choose(self, request, name):
        """Press the button of that name on a permission request."""
        (option,) = (option for option in request["params"]["options"] if option["name"] == name)
        self.reply(request, outcome={"outcome": "selected", "optionId": option["optionId"]})

    def open(self, method, **params):
        return self.call(method, **{"cwd": str(self.home.project), "mcpServers": []} | params)

    def new_session(self, **params):
        return self.open("session/new", **params)["sessionId"]

    def load(self, session, **params):
        return self.open("session/load", sessionId=session, **params)

    def prompt(self, session, *blocks):
        """A future of the response. A string is a text block."""
        prompt = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        return self.start("session/prompt", sessionId=session, prompt=prompt)

    def turn(self, session, *blocks):
        """Prompt, wait, and return the stop reason."""
        return self.prompt(session, *blocks).result(DEADLINE)["stopReason"]

    def awaits_steering(self, session):
        """Editors show a steering message as soon as the hub has it, which is before pi does."""
        state = partial(self.call, "pi-acp/state", sessionId=session)
        wait_for(lambda: state()["state"]["pendingMessageCount"], "pi has the message")

    def cancel(self, session):
        self.send(method="session/cancel", params={"sessionId": session})

    def updates(self, *kinds, session=None):
        return [
            frame["params"]["update"]
            for frame in self.frames
            if frame.get("method") == "session/update"
            and (not kinds or frame["params"]["update"]["sessionUpdate"] in kinds)
            and session in (None, frame["params"]["sessionId"])
        ]

    def text(self, session=None, kind="agent_message_chunk"):
        """Without the notes of a slow start, which depend on how busy the machine is."""
        chunks = (update["content"].get("text", "") for update in self.updates(kind, session=session))
        return re.sub(rf"\n\n{STARTING}|({STARTING}(\n\n)?)+", "", "".join(chunks))

    def sees(self, words, session=None):
        wait_for(lambda: words in self.text(session), f"{words!r} is shown")

    def said(self, turn):
        """All that the user has been shown once this turn is over, its error included."""
        try:
            turn.result(DEADLINE)
        except AcpError as error:
            return f"{self.text()} {error}"
        return self.text()

    def cards(self, session=None):
        return cards_of(self.updates(session=session))

    def commands(self):
        """The names in the newest list of slash commands."""
        lists = wait_for(lambda: self.updates("available_commands_update"), "commands are offered")
        return [command["name"] for command in lists[-1]["availableCommands"]]

    def quit(self):
        self.process.stdin.close()
        self.process.wait(DEADLINE)
        self._reader.join(DEADLINE)
        if self._fault:
            raise self._fault

    def vanish(self):
        """What Zed does to its agent when the user opens another thread."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()


def cards_of(updates):
    """Each tool card as it looks in the end. A terminal's has its `output` and `exit_code`."""
    cards = {}
    for update in updates:
        if update["sessionUpdate"] in ("tool_call", "tool_call_update"):
            card, meta = cards.setdefault(update["toolCallId"], {}), update.get("_meta", {})
            card |= {name: value for name, value in update.items() if name not in ("sessionUpdate", "_meta")}
            if "terminal_output" in meta:
                card["output"] = card.get("output", "") + meta["terminal_output"]["data"]
            if "terminal_exit" in meta:
                card["exit_code"] = meta["terminal_exit"]["exit_code"]
    return list(cards.values())


def failure(future):
    """The error that a request is answered with."""
    error = future.exception(DEADLINE)
    assert isinstance(error, AcpError), error
    return error


def piact(home, *args, **env):
    """Run a command of ours to its end."""
    return subprocess.run(
        ["piact", *args],
        cwd=home.project,
        env=home.env | env,
        input="",
        capture_output=True,
        text=True,
        timeout=DEADLINE,
    )


def kill_hub(home):
    os.kill(json.loads(piact(home, "ps", "--json").stdout)["hub"]["pid"], signal.SIGKILL)


def change_settings(home, **changes):
    path = home.agent_dir / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
