"""Decides what is final enough for the scrollback, which cannot be taken back, and what is live. No IO."""

import re

from bridges.terminal.protocol import Block, Event

_FENCE = re.compile(r" *(`{3,}(?=[^`]*$)|~{3,})(.*)")


def settled(markdown: str) -> int:
    """Up to where no later text can change the layout: the last line that surely starts a block."""
    end, at, fence, after_gap = 0, 0, "", False
    for line in markdown.split("\n"):
        if after_gap and line[:1].strip():  # an indented line may belong to a list
            end = at
        at += len(line) + 1
        found = _FENCE.match(line)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
        after_gap = not fence and not line.strip()
    return end


def own_words(text: str, style: str) -> Block:
    rows = [(style, line) for line in text.split("\n")]
    return Block(key="", kind="info", text="", start=0, rows=rows, running=False)


class Scroll:
    def __init__(self) -> None:
        self._due: list[Block] = []
        self._live: dict[str, Block] = {}
        self._texts: dict[str, str] = {}  # the whole of each answer and thought
        self._printed: dict[str, int] = {}  # how much of each block
        self._prompt = ""  # the latest one's key
        self._heading = ""

    def take(self, event: Event) -> None:
        blocks = [block for block in event.get("blocks", ()) if block["kind"] != "draft"]
        if "heading" in event:
            self._start_over(event["heading"], {block["key"] for block in blocks})
        for block in blocks:
            key = block["key"]
            if block["kind"] == "user":
                self._prompt = key
            if not block["rows"]:
                self._texts[key] = self._texts.get(key, "")[: block["start"]] + block["text"]
            if key not in self._printed or self._rest(key):
                self._live[key] = block

    def _start_over(self, heading: str, keys: set[str]) -> None:
        """After a crash the transcript goes on. After a rewind it is another, and is printed anew."""
        for key in [key for key in self._live if key not in keys]:
            self._finish(key)
        if not self._heading or (self._prompt and self._prompt not in keys):
            self._heading, self._prompt, self._printed = heading, "", {}
            self.say(own_words(f"── {heading}", "dim"))

    def say(self, block: Block) -> None:
        self._due.append(block)

    def due(self, busy: bool) -> list[Block]:
        """What to print now. It is in the transcript's order, and never comes again."""
        for key, block in list(self._live.items()):
            if busy and block["running"]:
                break
            if busy and not block["rows"] and key == self._growing():
                if end := settled(self._rest(key)):
                    self._print(key, self._rest(key)[:end])
                break
            self._finish(key)
        due, self._due = self._due, []
        return due

    def live(self) -> list[Block]:
        return [self._with_text(key, self._rest(key)) for key in self._live]

    def _growing(self) -> str:
        """A notice or a slash command can come in the middle of an answer."""
        return next(k for k, b in reversed(self._live.items()) if b["kind"] in ("answer", "thinking", "tool"))

    def _rest(self, key: str) -> str:
        return self._texts.get(key, "")[self._printed.get(key, 0) :]

    def _with_text(self, key: str, text: str) -> Block:
        block = self._live[key].copy()
        block["text"] = text
        return block

    def _print(self, key: str, text: str) -> None:
        self._due.append(self._with_text(key, text))
        self._printed[key] = self._printed.get(key, 0) + len(text)

    def _finish(self, key: str) -> None:
        self._print(key, self._rest(key))
        del self._live[key]
