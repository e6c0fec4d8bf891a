"""What piact's bundled extension does inside the real pi, done natively."""

import json
import os
from contextlib import suppress
from pathlib import Path

from fake_pi import VERSION
from fake_pi.script import Json
from fake_pi.session import Refusal, agent_dir
from fake_pi.wire import Wire, text_blocks

NEEDS_TRUST = ("settings.json", "mcp.json", "extensions", "skills", "prompts", "themes", "SYSTEM.md")


def _trusted() -> Json:
    path = agent_dir() / "trust.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


class Extension:
    def __init__(self, wire: Wire, cwd: Path, *, loaded: bool) -> None:
        self.wire, self.cwd, self.loaded = wire, cwd, loaded
        self.owned = False
        self.instructions = ""
        self._expected: list[Json] = []
        self._stamped: set[str] = set()

    def setup(self, request: Json) -> None:
        self.owned, self.instructions = True, request["instructions"]
        decided = _trusted().keys() & {str(folder) for folder in (self.cwd, *self.cwd.parents)}
        ask = not decided and any((self.cwd / ".pi" / name).exists() for name in NEEDS_TRUST)
        status = {"version": VERSION, "packageDir": str(Path(__file__).parent), "askTrust": ask}
        self.wire.tell(method="setStatus", statusKey="piact", statusText=json.dumps(status))

    def expect(self, request: Json) -> None:
        self._expected = [prompt for prompt in request["prompts"] if prompt["tag"]["id"] not in self._stamped]

    def trust(self, request: Json) -> None:
        decisions = {**_trusted(), str(self.cwd): request["trusted"]}
        agent_dir().mkdir(parents=True, exist_ok=True)
        (agent_dir() / "trust.json").write_text(json.dumps(decisions))

    def stamp(self, message: Json) -> Json:
        if message["role"] != "user" or not self._expected:
            return message
        text = message["content"][0]["text"]
        prompt = next((p for p in self._expected if p["tag"]["text"] == text), self._expected[0])
        self._expected.remove(prompt)
        self._stamped.add(prompt["tag"]["id"])
        content = message["content"] + text_blocks(*prompt["context"])
        return {**message, "content": content, "piact": prompt["tag"]}

    async def ask(self, op: str, **request: object) -> Json:
        if not self.loaded:
            return {}
        reply = await self.wire.ask(
            method="input", title="piact", placeholder=json.dumps({"op": op, **request})
        )
        verdict: Json = json.loads(reply) if reply else {"error": "Operation aborted"}
        if "error" in verdict:
            raise Refusal(verdict["error"])
        return verdict

    async def admit(self, call: Json) -> None:
        kind = {"read": "read", "edit": "write", "write": "write"}.get(call["name"], "other")
        verdict = await self.ask(
            "call", call=call["id"], name=call["name"], args=call["arguments"], kind=kind
        )
        os.environ["PIACT_TURN"] = verdict.get("turn", "")

    async def write_file(self, call: str, path: Path, after: str) -> Json:
        """Write, once the client agrees. Returns what to add to the result's details."""
        before = path.read_bytes().decode(errors="replace") if path.is_file() else None
        verdict = await self.ask("write", call=call, path=str(path), before=before, after=after)
        made = [str(folder) for folder in path.parents if not folder.exists()]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not verdict.get("written"):
                path.write_bytes(after.encode(errors="replace"))
        finally:
            with suppress(Refusal):
                await self.ask("wrote", call=call, path=str(path), **{"made": made[-1]} if made else {})
        return {"piact": verdict["diff"]} if "diff" in verdict else {}
