"""pi's RPC commands that a turn needs. Each public method of `Commands` is one."""

import json
from pathlib import Path

from fake_pi.agent import MODELS, PROVIDER, Agent
from fake_pi.script import Json
from fake_pi.session import Refusal, Session
from fake_pi.wire import Wire, text_blocks

LEVELS = ("off", "minimal", "low", "medium", "high")
CONTEXT_WINDOW = 2_000_000
KEPT_TOKENS = 20_000  # pi compacts only what is older than these


def _model(name: str) -> Json:
    cost = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
    limits = {"contextWindow": CONTEXT_WINDOW, "maxTokens": 16384}
    names = {"id": name, "name": name, "provider": PROVIDER, "api": PROVIDER, "baseUrl": ""}
    return {**names, "input": ["text", "image"], "reasoning": True, "cost": cost, **limits}


class Commands:
    def __init__(self, wire: Wire, agent: Agent) -> None:
        self._wire, self._agent = wire, agent

    async def prompt(self, request: Json) -> Json:
        agent, text = self._agent, request["message"]
        if agent.extension.loaded and text.partition(" ")[0] == "/piact":
            self._operate(text.partition(" ")[2])
            return {"disposition": "handled"}
        message = {"role": "user", "content": text_blocks(text) + (request.get("images") or [])}
        if not agent.running:
            agent.start(message)
            return {"disposition": "started"}
        if request.get("streamingBehavior") != "steer":  # piact keeps its follow-ups itself
            raise Refusal(
                "Agent is already processing. "
                "Specify streamingBehavior ('steer' or 'followUp') to queue the message."
            )
        agent.steering.append(message)
        self._wire.emit("queue_update", **agent.queued())
        return {"disposition": "queued"}

    def _operate(self, arguments: str) -> None:
        extension = self._agent.extension
        ops = {"setup": extension.setup, "expect": extension.expect, "trust": extension.trust}
        try:
            request = json.loads(arguments)
            if request["op"] == "note":
                self._agent.session.append(
                    "custom_message", customType="piact-note", content=request["text"], display=False
                )
            elif request["op"] == "rewind":
                self._agent.session.rewind(request["entry"])
            elif request["op"] == "activate":
                pass  # every tool is on
            elif request["op"] != "continue":
                ops[request["op"]](request)
            elif not self._agent.running:
                text = request.get("text") or []
                self._agent.start(
                    {"role": "custom", "customType": "piact", "content": text, "display": False}
                )
        except (KeyError, TypeError, ValueError) as error:
            self._wire.emit(
                "extension_error", extensionPath="command:piact", event="command", error=repr(error)
            )

    async def abort(self, request: Json) -> None:
        await self._agent.abort()

    async def clear_queue(self, request: Json) -> Json:
        cleared = self._agent.queued()
        self._agent.steering.clear()
        self._wire.emit("queue_update", **self._agent.queued())
        return cleared

    async def get_state(self, request: Json) -> Json:
        agent, session = self._agent, self._agent.session
        name = session.newest("session_info").get("name")
        return {
            "model": _model(agent.model),
            "thinkingLevel": self._level(),
            "isStreaming": agent.running is not None,
            "isCompacting": False,
            "steeringMode": "one-at-a-time",
            "followUpMode": "one-at-a-time",
            **self._identity(),
            **({"sessionName": name} if name else {}),
            "autoCompactionEnabled": True,
            "messageCount": len(session.messages()),
            "pendingMessageCount": len(agent.steering),
        }

    def _level(self) -> str:
        return str(self._agent.session.newest("thinking_level_change").get("thinkingLevel", "medium"))

    def _identity(self) -> Json:
        session = self._agent.session
        return {
            "sessionId": session.header["id"],
            **({"sessionFile": str(session.path)} if session.path else {}),
        }

    async def get_commands(self, request: Json) -> Json:
        source = {"path": __file__, "source": "cli", "scope": "temporary", "origin": "top-level"}
        command = {"name": "piact", "source": "extension", "sourceInfo": source}
        return {"commands": [command] if self._agent.extension.loaded else []}

    async def get_available_models(self, request: Json) -> Json:
        return {"models": [_model(name) for name in MODELS]}

    async def get_available_thinking_levels(self, request: Json) -> Json:
        return {"levels": LEVELS}

    async def get_session_stats(self, request: Json) -> Json:
        messages = self._agent.session.messages()
        roles = [message["role"] for message in messages]
        answers = [message for message in messages if message["role"] == "assistant"]
        kinds = ("input", "output", "cacheRead", "cacheWrite")
        tokens = {kind: sum(answer["usage"][kind] for answer in answers) for kind in kinds}
        used = max((answer["usage"]["totalTokens"] for answer in answers), default=0)
        return {
            **self._identity(),
            "userMessages": roles.count("user"),
            "assistantMessages": len(answers),
            "toolCalls": sum(
                block["type"] == "toolCall" for answer in answers for block in answer["content"]
            ),
            "toolResults": roles.count("toolResult"),
            "totalMessages": len(messages),
            "tokens": {**tokens, "total": sum(tokens.values())},
            "cost": 0,
            "contextUsage": {
                "tokens": used,
                "contextWindow": CONTEXT_WINDOW,
                "percent": 100 * used / CONTEXT_WINDOW,
            },
        }

    async def set_model(self, request: Json) -> Json:
        provider, name = request["provider"], request["modelId"]
        if provider != PROVIDER or name not in MODELS:
            raise Refusal(f"Model not found: {provider}/{name}")
        self._agent.session.append("model_change", provider=provider, modelId=name)
        return _model(name)

    async def set_thinking_level(self, request: Json) -> None:
        level = request["level"] if request["level"] in LEVELS else LEVELS[-1]
        if level != self._level():
            self._agent.session.append("thinking_level_change", thinkingLevel=level)
            self._wire.emit("thinking_level_changed", level=level)

    async def set_session_name(self, request: Json) -> None:
        if not (name := request["name"].strip()):
            raise Refusal("Session name cannot be empty")
        self._agent.session.append("session_info", name=name)
        self._wire.emit("session_info_changed", name=name)

    async def switch_session(self, request: Json) -> Json:
        if self._agent.extension.owned:
            self._wire.tell(
                method="notify", message="This pi may not change conversations.", notifyType="warning"
            )
            return {"cancelled": True}
        await self._agent.abort()
        session = Session(Path(request["sessionPath"]).absolute())
        self._agent = Agent(self._wire, session, extended=self._agent.extension.loaded)
        return {"cancelled": False}

    async def compact(self, request: Json) -> Json:
        await self._agent.abort()
        session = self._agent.session
        ending = {"reason": "manual", "aborted": False, "willRetry": False}
        self._wire.emit("compaction_start", reason="manual")
        if (tokens := len(json.dumps(session.context())) // 4) <= KEPT_TOKENS:
            reason = "Nothing to compact (session too small)"
            self._wire.emit("compaction_end", **ending, errorMessage=f"Compaction failed: {reason}")
            raise Refusal(reason)
        kept = [entry for entry in session.entries if entry.get("message", {}).get("role") == "user"][-1]
        result = {
            "summary": "The stand-in's summary.",
            "firstKeptEntryId": kept["id"],
            "tokensBefore": tokens,
        }
        session.append("compaction", **result)
        result["estimatedTokensAfter"] = len(json.dumps(session.context())) // 4
        self._wire.emit("compaction_end", **ending, result=result)
        return result
