"""The agent loop: from a prompt to `agent_settled`, with the script in place of a model."""

import asyncio
import json
import os
import time
from contextlib import suppress
from typing import Any

from fake_pi import faults
from fake_pi.extension import Extension
from fake_pi.script import FAILURE, Json, deltas, next_step
from fake_pi.session import Session
from fake_pi.tools import Tools
from fake_pi.wire import Wire, encode

PROVIDER = "stand-in"
MODELS = ("echo", "echo-2")
RETRIES, RETRY_MS = 3, 10


def usage(tokens_in: int = 0, tokens_out: int = 0) -> Json:
    tokens = {"input": tokens_in, "output": tokens_out, "cacheRead": 0, "cacheWrite": 0}
    return {**tokens, "totalTokens": tokens_in + tokens_out, "cost": dict.fromkeys([*tokens, "total"], 0)}


class Agent:
    def __init__(self, wire: Wire, session: Session, *, extended: bool) -> None:
        self.wire, self.session = wire, session
        self.extension = Extension(wire, session.cwd, loaded=extended)
        self.steering: list[Json] = []
        self.running: asyncio.Task[None] | None = None
        self._aborted = asyncio.Event()

    @property
    def model(self) -> str:
        chosen: str = self.session.newest("model_change").get("modelId", "")
        return chosen if chosen in MODELS else MODELS[0]

    def queued(self) -> Json:
        return {"steering": [message["content"][0]["text"] for message in self.steering], "followUp": []}

    def start(self, message: Json) -> None:
        self._aborted.clear()
        self.running = asyncio.create_task(self._run(message))

    async def abort(self) -> None:
        if self.running:
            self._aborted.set()
            await self.running

    async def _run(self, message: Json) -> None:
        status, error = await self._attempt([message])
        attempt = 0
        while (status == 429 or status >= 500) and attempt < RETRIES and not self._aborted.is_set():
            attempt += 1
            retry = {"attempt": attempt, "maxAttempts": RETRIES, "delayMs": RETRY_MS}
            self.wire.emit("auto_retry_start", **retry, errorMessage=error)
            await self._pause(RETRY_MS / 1000)
            status, error = await self._attempt([])
        if attempt:
            self.wire.emit("auto_retry_end", success=not status, attempt=attempt, finalError=error)
        while waiting := self._take():
            await self._attempt(waiting)
        self.running = None
        self.wire.emit("agent_settled", aborted=self._aborted.is_set())

    async def _attempt(self, incoming: list[Json]) -> tuple[int, str | None]:
        """Call the model until it has nothing left to do. Returns its HTTP failure, or 0."""
        self.wire.emit("agent_start")
        earlier = len(self.session.messages())
        while True:
            self.wire.emit("turn_start")
            for message in incoming or self._take():
                self._add(message)
            step = self._next_step()
            answer = await self._answer(step)
            calls = [block for block in answer["content"] if block["type"] == "toolCall"]
            tools, results = Tools(self.extension, self._aborted), []
            for batch in tools.batches(calls):
                for result in await tools.run(batch):
                    self._add(result)
                    results.append(result)
            self.wire.emit("turn_end", message=answer, toolResults=results)
            if "errorMessage" in answer:
                break
            incoming = [] if calls else self._take()
            if not (calls or incoming):
                break
        self.wire.emit("agent_end", messages=self.session.messages()[earlier:])
        return step.get("status", 0), answer.get("errorMessage")

    def _take(self) -> list[Json]:
        if self._aborted.is_set() or not self.steering:
            return []
        message = self.steering.pop(0)
        self.wire.emit("queue_update", **self.queued())
        return [message]

    def _add(self, message: Json) -> None:
        message = {**message, "timestamp": time.time_ns() // 1_000_000}
        self.wire.emit("message_start", message=message)
        self._end(self.extension.stamp(message))

    def _end(self, message: Json) -> None:
        if message["role"] == "custom":
            self.session.append(
                "custom_message", **{k: message[k] for k in ("customType", "content", "display")}
            )
        else:
            self.session.append("message", message=message)
        self.wire.emit("message_end", message=message)

    def _next_step(self) -> Json:
        if self._aborted.is_set():
            return {}
        messages = [{"role": "system", "content": self.extension.instructions}, *self.session.context()]
        if log := os.environ.get("FAKE_PI_REQUESTS"):  # the scripted model keeps the same record
            sent = [{"role": m["role"], "content": m.get("content")} for m in messages]
            with open(log, "ab") as file:
                file.write(encode({"model": self.model, "messages": sent}))
        return next_step(messages)

    async def _answer(self, step: Json) -> Json:
        message: Json = {"role": "assistant", "content": [], "api": PROVIDER, "provider": PROVIDER}
        message |= {"model": self.model, "usage": usage(), "timestamp": time.time_ns() // 1_000_000}
        self.wire.emit("message_start", message={**message, "stopReason": "pending"})
        if "status" not in step:
            await self._stream(step, message["content"])
        if self._aborted.is_set():
            message |= {"stopReason": "aborted", "errorMessage": "This operation was aborted"}
        elif "status" in step:
            error = f'{step["status"]}: {{"message":"{FAILURE}"}}'
            message |= {"stopReason": "error", "errorMessage": error}
        else:
            self._call_tools(step, message["content"])
            reason = step.get("finish", "toolUse" if step.get("tools") else "stop")
            message |= {"stopReason": reason, "usage": usage(1200, 34)}
        self._end(message)
        return message

    async def _stream(self, step: Json, content: list[Json]) -> None:
        def say(kind: str, delta: str) -> None:
            if not content or content[-1]["type"] != kind:
                content.append({"type": kind, kind: ""})
                self._update(f"{kind}_start", len(content) - 1)
            content[-1][kind] += delta
            self._update(f"{kind}_delta", len(content) - 1, delta=delta)

        for kind, delta in deltas(step):
            say(kind, delta)
            await self._pause(step.get("delay", 0))
            if self._aborted.is_set():
                return
        if "dialog" in step:
            say("text", f"Answer: {json.dumps(await self.wire.ask(**step['dialog']))}")
        if not (step.get("once") and self.session.continued()):
            faults.play(step, self.wire)
        await self._pause(step.get("hang", 0))
        for index, block in enumerate(content):
            self._update(f"{block['type']}_end", index, content=block[block["type"]])

    def _call_tools(self, step: Json, content: list[Json]) -> None:
        for tool in step.get("tools", []):
            index = len(content)
            call_id = f"call_{len(self.session.entries)}_{index}"
            content.append(
                {"type": "toolCall", "id": call_id, "name": tool["name"], "arguments": tool["args"]}
            )
            self._update("toolcall_start", index, id=call_id, toolName=tool["name"])
            self._update("toolcall_delta", index, delta=json.dumps(tool["args"]))
            self._update("toolcall_end", index, toolCall=content[index])

    def _update(self, kind: str, index: int, **fields: Any) -> None:
        event = {"type": kind, "contentIndex": index, **fields}
        self.wire.emit("message_update", usage=usage(), assistantMessageEvent=event)

    async def _pause(self, seconds: float) -> None:
        """Wait, unless aborted. Even with no wait, commands get their turn."""
        if not seconds:
            return await asyncio.sleep(0)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._aborted.wait(), seconds)
