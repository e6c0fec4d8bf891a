"""The terminal's way to the hub: a relay in a child process, which outlasts the hub's crashes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from actors.errors import Refused
from actors.framing import Lines
from bridges import relay
from bridges.terminal.protocol import Event


class Hub:
    def __init__(self, kind: str = "terminal") -> None:
        """Make this before importing anything heavy: the hub then starts meanwhile."""
        self._lines = Lines()
        (requests, ours), (self.events, events) = os.pipe(), os.pipe()
        self._relay = os.fork()
        if not self._relay:
            os.close(ours)
            os.close(self.events)
            _be_relay(kind, requests, events)
        os.close(requests)
        os.close(events)
        self._requests = os.fdopen(ours, "wb")

    def __enter__(self) -> "Hub":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()
        os.close(self.events)
        os.waitpid(self._relay, 0)

    def request(self, do: str, **fields: object) -> None:
        """The fields are those of `channel.Request`."""
        line = json.dumps({"do": do, **fields}, ensure_ascii=False).encode(errors="replace")
        with suppress(BrokenPipeError):  # `read` says why
            self._requests.write(line + b"\n")
            self._requests.flush()

    def read(self) -> list[Event]:
        """Waits until `events` is readable. Raises `Refused` if nothing more can come."""
        if not (data := os.read(self.events, 1 << 18)):
            raise Refused("The connection to piact's hub has ended. `piact log` may say why.")
        events: list[Event] = [json.loads(line) for line in self._lines.feed(data) if line]
        for event in events:
            if "fatal" in event:
                raise Refused(event["fatal"])
        return events

    def __iter__(self) -> Iterator[Event]:
        while True:
            yield from self.read()


def _be_relay(kind: str, requests: int, events: int) -> None:
    try:
        os.setsid()  # out of Ctrl-C's reach
        os.dup2(requests, 0)
        os.dup2(events, 1)
        relay.serve(kind, [])
    except (Refused, OSError) as error:
        os.write(1, json.dumps(Event(fatal=str(error))).encode() + b"\n")
    finally:
        os._exit(0)
