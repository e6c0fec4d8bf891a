"""`piact companion`. Its chat and its questions are the terminal bridge's. Standard library only."""

import sys
from typing import Any

from actors.companion import words
from actors.errors import Refused
from bridges.guest import VERSION
from bridges.terminal import attach, once
from bridges.terminal.hub import Hub


def companion(text: str, transcript: str = "") -> int:
    target = ["companion", transcript]
    if not text:
        return attach.chat(target) if sys.stdin.isatty() else once.ask(target, "")
    verb, question = words.parse(text, in_shell=True)
    if verb == "ask":
        return once.ask(target, question)
    with Hub("guest") as hub:
        hub.request("companion", version=VERSION, id="1", text=text)
        done: Any = next(iter(hub))
    if "error" in done:
        raise Refused(done["error"])
    print(done["text"])
    return 0
