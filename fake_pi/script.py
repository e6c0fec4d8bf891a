"""The script language that the scripted model and the stand-in both play.

An ordinary prompt is answered with "Echo: <prompt>". A prompt containing `@@[step, ...]` (JSON)
plays one step per model call, and "Done." once they run out. Every key of a step is optional:

    think, text   streamed as reasoning and as the answer, a word per delta
    count         stream this many numbered deltas, "w0 w1 ...", with a newline after every twelfth
    last          one more delta, after those
    delay         seconds between deltas
    tools         [{"name": "bash", "args": {"command": "ls"}}, ...], called in parallel
    hang          seconds of silence before the stream ends
    finish        "length" ends the answer as cut off by the token limit
    status        answer with this HTTP error instead (pi retries a 500, and gives up on a 400)

Only the stand-in plays these. They come after the deltas and before the tools, in this order:

    dialog        {"method": "confirm", "title": ...}: raise it, wait, and say "Answer: <JSON>"
    garbage       true for assorted junk on stdout, or the one line to write
    flood         write one line of this many bytes
    freeze        true: stop dead (SIGSTOP), reading and answering nothing
    crash         true, or last words for stderr: exit 1 with the answer unsaved
    once          true: skip this step's faults when the turn is continued after a restart

pi leaves failed and aborted answers out of the next request, so give the prompt after one a
script of its own.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

FAILURE = "scripted provider failure"


def script(*steps: Json) -> str:
    """The prompt text that plays these steps."""
    return "@@" + json.dumps(steps)


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)


def next_step(messages: list[Json]) -> Json:
    """The step that the newest run of user messages asks for."""
    end = max((i + 1 for i, m in enumerate(messages) if m["role"] == "user"), default=0)
    start = end
    while start > 0 and messages[start - 1]["role"] == "user":
        start -= 1
    prompt = "\n".join(text_of(m) for m in messages[start:end])
    if (at := prompt.rfind("@@[")) < 0:
        return {"text": f"Echo: {prompt}"}
    try:
        steps: list[Json] = json.JSONDecoder().raw_decode(prompt, at + 2)[0]
    except ValueError as error:
        return {"text": f"That script is not JSON: {error}"}
    played = sum(m["role"] == "assistant" for m in messages[end:])
    return steps[played] if played < len(steps) else {"text": "Done."}


def deltas(step: Json) -> Iterator[tuple[str, str]]:
    """What a step streams, as ("thinking" or "text", delta)."""
    for key, kind in (("think", "thinking"), ("text", "text")):
        for word in re.findall(r"\S+\s*|\s+", step.get(key, "")):
            yield kind, word
    for n in range(step.get("count", 0)):
        yield "text", f"w{n}" + ("\n" if n % 12 == 11 else " ")
    if "last" in step:
        yield "text", step["last"]
