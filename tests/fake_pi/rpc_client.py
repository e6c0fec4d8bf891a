"""A plain client of `pi --mode rpc`, which records all that pi says."""

import itertools
import json
import subprocess
import threading

from tests.support.home import REPO, wait_for


class Pi:
    def __init__(self, home, *flags):
        self.stderr = home.root / "pi.stderr"
        command = ["pi", "--mode", "rpc", "-e", REPO / "actors/extension.mjs", *flags]
        with self.stderr.open("ab") as stderr:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
            self.process = subprocess.Popen(command, cwd=home.project, env=home.env, **pipes)
        self.records, self.junk, self.hooks = [], [], []
        self._ids = itertools.count()
        self._awaited = 0
        threading.Thread(target=self._read, daemon=True).start()
        self.call("get_state")

    def _read(self):
        for line in self.process.stdout:
            try:
                record = json.loads(line)
                hook = (
                    json.loads(record["placeholder"])
                    if (record["type"], record.get("title")) == ("extension_ui_request", "piact")
                    else {}
                )
                if hook.get("op") in ("call", "wrote"):
                    self.hooks.append(hook)
                    self.answer(record, value='{"turn": "T"}')
                else:
                    self.records.append(record)
            except (KeyError, TypeError, ValueError):
                self.junk.append(line)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, kind, **fields):
        request = {"type": kind, "id": str(next(self._ids)), **fields}
        self.write(json.dumps(request).encode())
        return request["id"]

    def all(self, kind, **fields):
        return [
            r for r in self.records if r["type"] == kind and all(r.get(k) == v for k, v in fields.items())
        ]

    def first(self, kind, **fields):
        return wait_for(lambda: self.all(kind, **fields), f"pi sends {kind} {fields}")[0]

    def call(self, kind, **fields):
        return self.first("response", id=self.send(kind, **fields))

    def data(self, kind, **fields):
        response = self.call(kind, **fields)
        assert response["success"], response
        return response.get("data")

    def prompt(self, message, **fields):
        return self.data("prompt", message=message, **fields)["disposition"]

    def op(self, op, **request):
        assert self.prompt("/piact " + json.dumps({"op": op, **request})) == "handled"

    def answer(self, request, **reply):
        self.send("extension_ui_response", id=request["id"], **reply)

    def settled(self):
        """The next `agent_settled` that nobody has waited for yet."""
        record = wait_for(lambda: self.all("agent_settled")[self._awaited :], "the turn settles")[0]
        self._awaited += 1
        return record

    def turn(self, message):
        """Run a prompt, and return its last answer."""
        assert self.prompt(message) == "started"
        self.settled()
        return self.messages("assistant")[-1]

    def messages(self, role):
        return [r["message"] for r in self.all("message_end") if r["message"]["role"] == role]

    def deltas(self, kind="text"):
        events = [record["assistantMessageEvent"] for record in self.all("message_update")]
        return [event["delta"] for event in events if event["type"] == f"{kind}_delta"]
