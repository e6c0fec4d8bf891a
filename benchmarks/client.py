"""A bare ACP client, so that little of the time is its own."""

import json
import shlex
import subprocess
import time
from collections.abc import Callable
from typing import Any

from tests.support.home import Home


def timed(work: Callable[..., object], *arguments: object) -> float:
    """In milliseconds."""
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


class Acp:
    def __init__(self, home: Home, session: str = "", command: str = "piact acp") -> None:
        pipe = subprocess.PIPE
        self._agent = subprocess.Popen(
            shlex.split(command), cwd=home.project, env=home.env, stdin=pipe, stdout=pipe
        )
        self.params = {"sessionId": session, "cwd": str(home.project), "mcpServers": []}
        self.call("initialize", protocolVersion=1)

    def request(self, method: str, until: bytes, **params: object) -> bytes:
        """Returns the first line that holds `until`. Every question gets its first option."""
        assert self._agent.stdout
        self._send(id="asked", method=method, params=self.params | params)
        for line in self._agent.stdout:
            if until in line:
                return line
            if b'"session/request_permission"' in line[:200]:
                self._send(
                    id=json.loads(line)["id"], result={"outcome": {"outcome": "selected", "optionId": "0"}}
                )
        raise AssertionError(f"{method} never showed {until!r}")

    def call(self, method: str, **params: object) -> Any:
        response = json.loads(self.request(method, b'"id":"asked"', **params))
        assert "result" in response, response
        return response["result"]

    def new(self) -> str:
        self.params["sessionId"] = session = str(self.call("session/new")["sessionId"])
        return session

    def turn(self, text: str, *blocks: object) -> None:
        result = self.call("session/prompt", prompt=[{"type": "text", "text": text}, *blocks])
        assert result["stopReason"] == "end_turn", result

    def _send(self, **message: object) -> None:
        assert self._agent.stdin
        self._agent.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._agent.stdin.flush()

    def quit(self) -> None:
        self._agent.communicate()
