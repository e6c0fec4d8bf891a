"""`piact ps` and `piact stop`. Neither starts a hub."""

import json
import os
from typing import Any

from actors.errors import Refused
from bridges import relay

PATIENCE = 15


def ask(kind: str) -> dict[str, Any] | None:
    """The hub's status, once it has hung up; None if no hub runs."""
    for _ in range(3):  # one that is being replaced hangs up without a word
        if not (hub := relay.dial()):
            return None
        with hub:
            hub.settimeout(PATIENCE)
            try:
                hub.sendall(json.dumps({"kind": kind}).encode() + b"\n")
                if answer := hub.makefile("rb").read():
                    return dict(json.loads(answer))
            except ConnectionError:
                continue
            except TimeoutError:
                break
    raise Refused("The hub does not answer. End its process, `piact hub`: open editors start another.")


def ps(as_json: bool) -> str:
    status = ask("ps")
    if as_json:
        return json.dumps(status or {"hub": None, "conversations": []}, indent=2)
    if not status:
        return "No hub is running."
    hub = status["hub"]
    restarts = sum(hub["restarts"].values())
    head = f"hub {hub['pid']}, piact {hub['version']}, editors: {hub['editors']}, restarts: {restarts}"
    rows = [("STATE", "PI", "RESTARTS", "EDITORS", "FOLDER", "ID")] + [
        (
            row["state"],
            str(row["pi_pid"] or "-"),
            str(sum(row["restarts"].values())),
            ", ".join(row["editors"]) or "-",
            home_relative(row["folder"]),
            row["id"],  # last, since Vim's are most of a line long
        )
        for row in status["conversations"]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if len(rows) > 1 else []
    return "\n".join(map(printable, [head, *lines]))


def stop() -> str:
    status = ask("stop")
    return f"Stopped hub {status['hub']['pid']}." if status else "No hub is running."


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def home_relative(folder: str) -> str:
    home = os.path.expanduser("~")
    return "~" + folder[len(home) :] if (folder + "/").startswith(home + "/") else folder
