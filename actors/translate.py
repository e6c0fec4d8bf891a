"""pi's messages and events become transcript items here, and nowhere else. Live and stored take one path."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from actors import wire
from actors.errors import LOG_IN
from actors.text import code
from actors.transcript import Transcript, now
from actors.view import Diff, Draft, Image, Json, Level, Notice, Outcome, Text, Tool, User

MAX_OUTPUT = 64_000  # characters of a tool's output; above the 50 KB to which pi cuts its own tools'
SLOW_CALL = 2000  # ms
_PATH = re.compile(r'"path": ?"([^"\\]+)"')
_EXIT = re.compile(r"Command exited with code (\d+)\Z")
_EMPTY = "The model's answer was empty. /retry asks it to go on."
_CUT_OFF = "The answer was cut off at the model's output limit. /retry continues it."


class Translator:
    def __init__(self, entries: Iterable[wire.Entry] = ()) -> None:
        self.transcript = Transcript()
        self.arrived: set[str] = set()  # ids of the prompts that pi has taken
        self.outcome: Outcome | None = None  # how the last message ended, if nothing more is due after it
        self._uses: dict[str, int] = {}
        self._answer = ("", 0)  # key and time of the assistant message that is streaming
        self._writing = ("", "", 0)  # the tool call that is streaming: its name, first text and time
        self._running: dict[str, Tool] = {}  # by call id; each joins the transcript when pi starts it
        for entry in entries:
            self._entry(entry)
        self.end_tools()

    def record(self, record: wire.Record) -> None:
        match record:
            case wire.Delta(thinking, index, text):
                key = f"{self._answer[0]}:{index}"
                old = self.transcript.items.get(key)
                whole = old.text + text if isinstance(old, Text) else text
                self.transcript.put(Text(key, self._answer[1], whole, thinking))
            case wire.Arguments():
                self._arguments(record)
            case wire.MessageEvent(type="message_start", message=message) if message.role == "assistant":
                self._begin(message)
            case wire.MessageEvent(type="message_end", message=message):
                self._message(message)
            case wire.Appended(entry=entry):
                self._entry(entry)
            case wire.ToolEvent():
                self._tool_event(record)
            case wire.Retry(attempt=attempt, max_attempts=most, delay_ms=delay):
                self.transcript.say(f"Retrying in {delay / 1000:g} s ({attempt} of {most}).", "warning")
            case wire.Retried(success=False):
                self.transcript.say("pi has stopped retrying. /retry tries again.", "aside")
            case wire.Compaction(type="compaction_start"):
                self.transcript.say("Compacting the conversation…", "aside")
            case wire.Compaction(result=wire.Compacted(tokens_before=tokens)):
                self._compacted(now(), tokens)
            case wire.Compaction(aborted=True):
                self.transcript.say("Compacting was cancelled.")
            case wire.Compaction(error_message=str(error)):
                self.transcript.say(error, "error")
            case wire.ExtensionError(extension_path=path, error=error):
                self.transcript.say(f"Extension {path} failed: {error}", "error")
            case wire.UiRequest(method="notify", message=str(text), notify_type=kind):
                levels: dict[str | None, Level] = {"warning": "warning", "error": "error"}
                self.transcript.say(text, levels.get(kind, "info"))
            case wire.UiRequest(method="set_editor_text"):
                self.transcript.put(Draft(record.id, now(), record.text))

    def adopt(self, stored: "Translator") -> bool:
        """Take in what pi's file holds and we have not seen. Returns whether there was any."""
        theirs, ours = stored.transcript, self.transcript
        self.end_tools()
        branched = not self.arrived <= stored.arrived
        news = [item for key, item in theirs.items.items() if key not in ours.items]
        self.arrived, self.outcome, self._uses = stored.arrived, stored.outcome, stored._uses
        if branched or not ours.items:
            self.transcript = theirs
            return branched or bool(news)
        for key, item in theirs.items.items():
            match ours.items.get(key), item:
                case None, _:
                    ours.put(item)
                case Text() as old, Text() if len(item.text) > len(old.text):
                    ours.put(item)
                case Tool() as old, Tool() if item.status != old.status:
                    ours.put(item)
        return bool(news)

    def end_tools(self) -> None:
        """No result will come for the calls that are still running."""
        for call in self._running:
            if tool := self._tool(call):
                output = f"{tool.output}\n\nInterrupted.".lstrip("\n")
                self.transcript.put(replace(tool, status="failed", output=output))
        self._running.clear()

    def key_of(self, call: str) -> str:
        """That of a running tool call, or none."""
        return self._running[call].key if call in self._running else ""

    def outputs(self) -> dict[str, str]:
        """What each running call has printed so far."""
        return {call: tool.output for call in self._running if (tool := self._tool(call))}

    def show_diff(self, call: str, diff: Diff) -> None:
        if tool := self._tool(call):
            self.transcript.put(replace(tool, diff=diff))

    def _entry(self, entry: wire.Entry) -> None:
        if entry.message:
            if entry.message.role == "assistant":
                self._begin(entry.message)
            self._message(entry.message)
        elif entry.type == "custom_message":
            at = _milliseconds(entry.timestamp)
            self._message(
                wire.Message(role="custom", content=entry.content, display=entry.display, timestamp=at)
            )
        elif entry.type == "compaction":
            self._compacted(_milliseconds(entry.timestamp), entry.tokens_before)

    def _key(self, name: str) -> str:
        """Times and call ids can repeat, so number the repeats."""
        self._uses[name] = uses = self._uses.get(name, 0) + 1
        return name if uses == 1 else f"{name}~{uses}"

    def _begin(self, message: wire.Message) -> None:
        self.end_tools()
        at = int(message.timestamp)
        self._answer = (self._key(f"a{at}"), at)

    def _message(self, message: wire.Message) -> None:
        at, put = int(message.timestamp), self.transcript.put
        match message.role:
            case "user":
                tag = message.piact
                key = tag.id if tag else self._key(f"u{at}")
                self.arrived.add(key)
                self.outcome = None
                put(User(key, at, message.typed(), _images(message), tag.attached if tag else ()))
            case "assistant":
                self._assistant(message)
            case "toolResult":
                self.outcome = None
                self._result(message.tool_call_id, message, message.is_error)
                if message.nested_calls:
                    self._nested(at, message.nested_calls.calls)
            case "custom" | "hookMessage" if message.display:
                put(Notice(self._key("custom"), at, message.text()))
            case "bashExecution":
                shell = Tool(self._key("shell"), at, "bash", {"command": message.command})
                code = message.exit_code
                put(
                    replace(shell, status="failed" if code else "done", output=message.output, exit_code=code)
                )

    def _assistant(self, message: wire.Message) -> None:
        (key, at), put, stop = self._answer, self.transcript.put, message.stop_reason
        for index, block in enumerate(message.blocks()):
            if text := block.text or block.thinking:
                item = Text(f"{key}:{index}", at, text, block.type == "thinking")
                if self.transcript.items.get(item.key) != item:
                    put(item)
            elif block.type == "toolCall" and stop not in ("error", "aborted"):
                self._call(block.id, at, block.name, block.arguments)
        if stop == "stop" and not message.blocks():
            put(Notice(f"{key}:end", at, _EMPTY, "warning"))
        if stop == "error":
            self.outcome = Outcome(
                "failed", _readable(message.error_message or "The model's provider failed.")
            )
            put(Notice(f"{key}:end", at, self.outcome.error, "error"))
            if self.outcome.error.startswith("401"):
                put(Notice(f"{key}:advice", at, f"{LOG_IN} Then /retry tries again.", "aside"))
        elif stop == "length" and not self._running:  # with a call, pi goes on by itself
            self.outcome = Outcome("cut_off")
            put(Notice(f"{key}:end", at, _CUT_OFF, "warning"))
        elif stop == "aborted":
            self.outcome = Outcome("cancelled")
            if message.text():
                put(Notice(f"{key}:end", at, "The answer was stopped here.", "aside"))
        else:
            self.outcome = None if self._running else Outcome("done")

    def _compacted(self, at: int, tokens: int | None) -> None:
        size = f" from {tokens:,} tokens" if tokens else ""
        self.transcript.put(Notice(self._key("compaction"), at, f"Compacted the conversation{size}."))

    def _tool(self, call: str) -> Tool | None:
        item = (first := self._running.get(call)) and self.transcript.items.get(first.key, first)
        return item if isinstance(item, Tool) else None

    def _call(self, call: str, at: int, name: str, args: Any) -> None:
        self._running[call] = Tool(self._key(call), at, name, _object(args))

    def _arguments(self, piece: wire.Arguments) -> None:
        """A slow call would look like a hang, since it is no item until it is whole."""
        tool, text, began = (piece.tool, "", now()) if piece.tool else self._writing
        self._writing = (tool, text := (text + piece.text)[:500], began)
        if tool and now() - began > SLOW_CALL:
            path = _PATH.search(text)
            what = f"{code(tool)} {code(path[1])}" if path else code(tool)
            self.transcript.say(f"The model is writing a call: {what}…", "aside")
            self._writing = ("", "", 0)

    def _nested(self, at: int, calls: list[wire.NestedCall]) -> None:
        for call in calls:
            if call.id not in self._uses:  # live, each had events of its own
                self._call(call.id, at, call.name, call.arguments)
                self._result(call.id, wire.Message(content=call.error), call.status != "ok")

    def _tool_event(self, event: wire.ToolEvent) -> None:
        tool = self._tool(event.tool_call_id)
        if event.type == "tool_execution_start":
            if tool is None:  # one tool calls another
                self._call(event.tool_call_id, now(), event.tool_name, event.args)
            self.transcript.put(tool or self._running[event.tool_call_id])
        elif tool and event.partial_result and (output := event.partial_result.text()):
            self.transcript.put(replace(tool, output=output[-MAX_OUTPUT:]))
        elif event.result:
            self._result(event.tool_call_id, event.result, event.is_error)

    def _result(self, call: str, result: wire.Message, failed: bool) -> None:
        if (tool := self._tool(call)) is None:
            return
        del self._running[call]
        output, details = result.text(), _object(result.details)
        code = _exit_code(output, failed) if tool.name == "bash" else None
        if (excess := len(output) - MAX_OUTPUT) > 0:
            output = (
                f"{output[:MAX_OUTPUT]}\n[{excess:,} more characters are in pi's file of this conversation.]"
            )
        stored_diff = _diff(details.pop("piact", None))
        diff = None if failed else tool.diff or stored_diff
        status: Any = "failed" if failed else "done"
        self.transcript.put(
            Tool(
                tool.key, tool.at, tool.name, tool.args, status, output, _images(result), code, diff, details
            )
        )


def _readable(error: str) -> str:
    """A provider's error is often its status, and then JSON with a sentence in it."""
    status, brace, rest = error.partition("{")
    with suppress(ValueError):
        match wire.loads((brace + rest).encode()):
            case {"message": str(words), **more} | {"error": {"message": str(words), **more}}:
                if more.keys() <= {"type", "code", "param", "status"}:  # other fields may hold the cause
                    return status + words
    return error


def _exit_code(output: str, failed: bool) -> int | None:
    if not failed:
        return 0
    exited = _EXIT.search(output[-40:])
    return int(exited[1]) if exited else None


def _diff(stored: Any) -> Diff | None:
    """As our extension keeps it with a tool's result."""
    match stored:
        case {"path": str(path), "before": str() | None as old, "after": str(new), "first_line": int(line)}:
            return Diff(path, old, new, line)
    return None


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _images(message: wire.Message) -> tuple[Image, ...]:
    return tuple([Image(block.data, block.mime_type) for block in message.blocks() if block.type == "image"])


def _milliseconds(iso: str) -> int:
    try:
        return int(datetime.fromisoformat(iso).timestamp() * 1000)
    except ValueError:
        return 0
