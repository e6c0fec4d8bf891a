"""The transcript's end as plain text, for the moment in which the chat's libraries load."""

import select
import shutil

from bridges.terminal.hub import Hub
from bridges.terminal.protocol import Event

PATIENCE = 0.1  # a hub that takes longer is starting, and the libraries can load meanwhile


def show(hub: Hub) -> list[Event]:
    """Returns what it has read. The cursor stays above the text, so the chat draws over it."""
    events: list[Event] = []
    while not events and select.select([hub.events], [], [], PATIENCE)[0]:
        events = hub.read()
    blocks = [block for event in events for block in event.get("blocks", ()) if block["kind"] != "draft"]
    width, height = shutil.get_terminal_size()
    text = "\n\n".join("\n".join(line for _, line in one["rows"]) or one["text"] for one in blocks[-height:])
    lines = text[-width * height :].split("\n")
    rows = [line[at : at + width] for line in lines for at in range(0, len(line) or 1, width)][-height // 2 :]
    # Wrapping is off, so that a row of wide letters still takes one row.
    print("\x1b[?7l", *(f"{row}\n" for row in rows), f"\x1b[?7h\x1b[{len(rows)}A", sep="", end="", flush=True)
    return events
