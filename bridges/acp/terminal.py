"""Zed's terminal cards can only be appended to, while pi reports a sliding tail of a command's output."""

from dataclasses import dataclass

from actors.view import Json, Tool
from bridges.acp.markup import coloured

MAX_STREAMED = 200_000  # characters; past this, a card waits for the command's end
_GAP = "\n[…]\n"


@dataclass(slots=True)
class Terminal:
    sent: int = 0
    tail: str = ""  # the output as it last was; after a restart, only its end

    @property
    def mark(self) -> tuple[int, str]:
        return self.sent, self.tail[-64:]

    def advance(self, tool: Tool) -> Json:
        """The `_meta` that brings the card up to date."""
        meta: Json = {}
        if tool.status != "running" or self.sent < MAX_STREAMED:
            output = coloured(tool.output)
            grew = self.sent <= len(output) and output.endswith(self.tail, 0, self.sent)
            data = output[self.sent :] if grew else unseen(self.tail, output)
            if data:
                meta["terminal_output"] = {"terminal_id": tool.key, "data": data}
                self.sent, self.tail = self.sent + len(data), output
        if tool.status != "running":
            code = int(tool.status == "failed") if tool.exit_code is None else tool.exit_code
            meta["terminal_exit"] = {"terminal_id": tool.key, "exit_code": code}
        return meta


def unseen(old: str, new: str) -> str:
    """What `new` has beyond its overlap with the end of `old`."""
    if new.startswith(old):
        return new[len(old) :]
    kept = old.rstrip("\n")  # pi trims a tail that it has cut
    start = -1
    while (start := kept.find(new[: min(32, len(kept))], start + 1)) >= 0:
        if new.startswith(kept[start:]):
            return new[len(kept) - start :].removeprefix(old[len(kept) :])
    return _GAP + new
