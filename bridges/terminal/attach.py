"""Opens the chat, on a given conversation or on one that the user picks."""

import os
import shutil
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from actors.errors import Refused
from bridges import control
from bridges.terminal import glimpse
from bridges.terminal.hub import Hub
from bridges.text import brief

TURNS = 20  # shown on joining


def target_for(id: str | None) -> list[str]:
    """With no id, a new conversation."""
    if id:
        return ["stored", id]
    import uuid

    return ["new", str(uuid.uuid4())]


def chat(target: list[str] | None) -> int:
    """`target` is as `choose` takes it. None offers a picker."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused("The chat needs a terminal. In a script or a pipe, give the question as an argument.")
    print(flush=True)  # tmux copies to its scrollback whatever is erased from the top row
    with Hub() as hub, _keys_kept():
        if target is None:
            target = target_for(_pick(hub))
        hub.request("open", target=target, turns=TURNS)
        first = glimpse.show(hub)
        from bridges.terminal.chat import Chat  # slow, so the hub and pi start meanwhile

        Chat(hub).run(first)
    return 0


@contextmanager
def _keys_kept() -> Iterator[None]:
    """What is typed before the input box shows is not echoed, and its Enter stays an Enter."""
    usual = termios.tcgetattr(0)
    quiet = list(usual)
    quiet[tty.IFLAG] &= ~termios.ICRNL
    quiet[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON)
    termios.tcsetattr(0, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal has gone
            termios.tcsetattr(0, termios.TCSANOW, usual)


def _pick(hub: Hub) -> str | None:
    """Any folder's open conversations, those that ask or work first, and then this folder's stored ones."""
    hub.request("list")
    from prompt_toolkit.shortcuts import choice

    reply = next(iter(hub))
    if "conversations" not in reply:
        raise Refused(reply.get("refused", "The hub was stopped."))
    stored = dict(reply["conversations"])
    options: list[tuple[str | None, str]] = [
        (None, f"New conversation in {control.home_relative(os.getcwd())}")
    ]
    rows = (control.ask("ps") or {}).get("conversations", [])[::-1]
    for row in sorted(rows, key=lambda row: (row["state"] != "asking", row["state"] in ("idle", "parked"))):
        if row["editors"] or row["state"] != "parked":
            title = stored.pop(row["id"], None) or row["name"] or control.home_relative(row["folder"])
            options.append((row["id"], f"● {title} ({', '.join([row['state'], *row['editors']])})"))
    options += stored.items()
    width = shutil.get_terminal_size().columns - 10
    labelled = [(id, brief(label, width)) for id, label in options]
    return (
        choice("Attach to which conversation?", options=labelled, default=options[1][0])
        if options[1:]
        else None
    )
