"""The reload tracker: has the editor look at its files whenever a tool may have changed one."""

import os
from dataclasses import dataclass

from actors.mailbox import Mailbox
from actors.view import State, Tool, View
from bridges.vim.protocol import Plugin


@dataclass(frozen=True, slots=True)
class Seen:
    chat: int
    view: View


async def track_reloads(mailbox: Mailbox[Seen], plugin: Plugin) -> None:
    """Any tool can write any file, so each call counts as it ends, whatever runs beside it."""
    states: dict[int, State] = {}
    writing: dict[str, str] = {}  # a file that is read halfway through a write would lose its cursor
    while True:
        seen = await mailbox.receive()
        tool_ended = False
        for tool in (item for item in seen.view.items if isinstance(item, Tool)):
            if tool.status != "running":
                tool_ended = True
                writing.pop(tool.key, None)
            elif tool.name in ("edit", "write"):
                writing[tool.key] = os.path.basename(str(tool.args.get("path")))
        now = seen.view.state
        last, states[seen.chat] = states.get(seen.chat, now), now
        # A hook or a command writes too, and one as quick as /undo begins and ends between two views.
        turn_ended = last.busy > now.busy or last.ended != now.ended
        if turn_ended:
            writing.clear()
        if tool_ended or turn_ended:
            plugin.call(seen.chat, "reload", list(writing.values()))
