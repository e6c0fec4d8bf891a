"""The reload tracker: has the editor look at its files whenever a tool may have changed one."""

from dataclasses import dataclass

from actors.mailbox import Mailbox
from actors.view import Tool, View
from bridges.vim.protocol import Plugin


@dataclass(frozen=True, slots=True)
class Seen:
    chat: int
    view: View


async def track_reloads(mailbox: Mailbox[Seen], plugin: Plugin) -> None:
    """Any tool can write any file, so each call counts as it ends, whatever runs beside it."""
    working: set[int] = set()
    while True:
        seen = await mailbox.receive()
        tool_ended = any(isinstance(item, Tool) and item.status != "running" for item in seen.view.items)
        turn_ended = seen.chat in working and not seen.view.state.busy  # a hook or a command writes too
        (working.add if seen.view.state.busy else working.discard)(seen.chat)
        if tool_ended or turn_ended:
            plugin.call(seen.chat, "reload")
