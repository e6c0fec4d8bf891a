"""The ways in which the stand-in misbehaves on request. See `fake_pi.script`."""

import os
import signal
import sys

from fake_pi.script import Json
from fake_pi.wire import Wire

JUNK = (
    b"not JSON at all",
    b"\xff\xfe\x00 not UTF-8",
    b"",
    b"[1, 2]",
    b"null",
    b'{"no": "type"}',
    b'{"type": "an_event_from_a_newer_pi"}',
    b'{"type": "message_update", "assistantMessageEvent": 7}',
    b'{"type": "response", "id": "nobody asked", "command": "prompt", "success": true}',
    b'{"type": "message_end", "message": {"ro',
)
MEGABYTE = 1 << 20


def play(step: Json, wire: Wire) -> None:
    if garbage := step.get("garbage"):
        wire.write((b"\n".join(JUNK) if garbage is True else garbage.encode()) + b"\n")
    if size := step.get("flood"):
        for sent in range(0, size, MEGABYTE):
            wire.write(b"x" * min(MEGABYTE, size - sent))
        wire.write(b"\n")
    if step.get("freeze"):
        os.kill(os.getpid(), signal.SIGSTOP)
    if words := step.get("crash"):
        print("stand-in: scripted crash" if words is True else words, file=sys.stderr, flush=True)
        os._exit(1)
