"""One question, whose answer goes to standard output. It imports only the standard library."""

import os
import sys

from actors.errors import Refused
from bridges.terminal import answers
from bridges.terminal.hub import Hub
from bridges.terminal.protocol import Block, Question

_FAILURES = {"cancelled": "The turn was cancelled.", "cut_off": "The answer is incomplete."}
_SPOILT = "The output also holds an attempt that broke off, so it is not one whole answer. Ask again."


def ask(target: list[str], question: str) -> int:
    """`target` is as `choose` takes it. It fails unless the answer is whole."""
    text, piped = question.strip(), _piped().strip("\r\n")
    if not text:
        text, piped = piped.strip(), ""
    if not text:
        raise Refused("The question is empty. Give it as an argument, or pipe it in.")
    with Hub() as hub:
        turn = Turn(hub, os.urandom(8).hex(), command=text.startswith("/"))
        hub.request("open", target=target)
        hub.request("send", id=turn.id, text=text, piped=piped, steer=False)
        try:
            return turn.follow()
        except KeyboardInterrupt:
            if turn.ours:
                hub.request("cancel")
            raise


def _piped() -> str:
    return "" if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")


class Turn:
    def __init__(self, hub: Hub, id: str, command: bool) -> None:
        self.id = id
        self.ours = False  # other windows' turns may come before and after it
        self._hub = hub
        self._command = command  # then a notice is the answer
        self._seen: dict[str, int] = {}  # how much of each block
        self._last = ("", "\n")  # the key and the text that were printed last
        self._error = ""  # the last that was printed
        self._broke_off = False

    def follow(self) -> int:
        for event in self._hub:
            outcome = event.get("ended", {}).get(self.id)
            for block in event.get("blocks", ()):
                if block["kind"] == "user" and block["key"] not in self._seen:
                    self.ours = block["key"] == self.id or (self.ours and not outcome)
                if self.ours:
                    self._show(block)
                self._seen.setdefault(block["key"], sys.maxsize)
            if self.ours and "status" in event and (question := event["status"]["question"]):
                self._answer(question)
            if outcome or "stopped" in event or event.get("unsent"):
                reason, error = outcome or ("failed", event.get("refused", "The hub was stopped."))
                return self._end(reason, error)
        return 1

    def _end(self, reason: str, error: str) -> int:
        answered = bool(self._last[0])
        self._print("", "")
        if error and error == self._error:
            return 1
        if reason != "done":
            raise Refused(error or _FAILURES[reason])
        if self._broke_off and not sys.stdout.isatty():
            raise Refused(_SPOILT)
        return int(bool(self._error) and not answered)  # an extension's command fails with only a notice

    def _show(self, block: Block) -> None:
        key, kind = block["key"], block["kind"]
        new = block["text"][max(self._seen.get(key, 0) - block["start"], 0) :]
        self._seen[key] = max(self._seen.get(key, 0), block["start"] + len(block["text"]))
        if new and (kind == "answer" or (kind == "info" and self._command)):
            self._print(key, new)
        elif new and kind in ("aside", "info", "warning", "error"):
            last_key, last_text = self._last
            gap = "\n" if sys.stdout.isatty() and not last_text.endswith("\n") else ""
            print(gap + new, file=sys.stderr)
            if kind == "error":
                self._error = new
                self._broke_off |= key == f"{last_key.partition(':')[0]}:end"  # of the message just printed

    def _print(self, key: str, text: str) -> None:
        """Blocks are a blank line apart, and the last one ends its line."""
        last_key, last_text = self._last
        gap = ""
        if key != last_key:
            gap = "" if last_text.endswith("\n") else "\n"
            if last_key and key:
                gap += "\n"
        sys.stdout.buffer.write((gap + text).encode())
        sys.stdout.buffer.flush()
        self._last = (key, text)

    def _answer(self, question: Question) -> None:
        if question["id"] in self._seen:
            return
        self._seen[question["id"]], value = 0, None
        print(*(line for _, line in question["rows"]), *answers.numbered(question), sep="\n", file=sys.stderr)
        if sys.stdin.isatty():
            print("answer: ", end="", file=sys.stderr, flush=True)
            if typed := sys.stdin.readline():
                value = answers.meant(question, typed.removesuffix("\n"))
        if value is None:
            print("The question was dismissed.", file=sys.stderr)
        self._hub.request("answer", id=question["id"], value=value)
