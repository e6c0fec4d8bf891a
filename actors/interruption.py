"""Gives a result to each tool call that pi's death cut short. Otherwise the model would just repeat it."""

import uuid

from actors import reading, store, wire
from actors.store import Stored
from actors.transcript import now

INTERRUPTED = "Interrupted. pi was ended before this call finished, so it may have partly run."


def record(stored: Stored, prompts: set[str], outputs: dict[str, str]) -> None:
    """Only the lock's holder may call this, once that pi has gone. Blocks."""
    entries = reading.branch(stored)
    messages = [entry.message for entry in entries if entry.message]
    tag = next((message.piact for message in reversed(messages) if message.role == "user"), None)
    if not tag or tag.id not in prompts:
        return  # the last turn is another's, such as a plain pi's that still runs
    parent = entries[-1].id
    for call in _unanswered(messages):
        text = f"{outputs.get(call.id, '')}\n\n{INTERRUPTED}".lstrip("\n")
        result = {"role": "toolResult", "toolCallId": call.id, "toolName": call.name, "isError": True}
        message = result | {"content": [{"type": "text", "text": text}], "timestamp": now()}
        entry = {"type": "message", "id": (id := uuid.uuid4().hex[:8]), "parentId": parent}
        store.end_torn_line(stored)
        store.append(stored.path, wire.dumps(entry | {"timestamp": store.timestamp(), "message": message}))
        parent = id


def _unanswered(messages: list[wire.Message]) -> list[wire.Block]:
    answered = set()
    while messages and messages[-1].role == "toolResult":
        answered.add(messages.pop().tool_call_id)
    if not messages or messages[-1].stop_reason in ("error", "aborted"):
        return []
    return [block for block in messages[-1].blocks() if block.type == "toolCall" and block.id not in answered]
