"""pi's records and stored entries. Fields and types that a newer pi adds are ignored."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from loguru import logger
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
    field_validator,
    with_config,
)
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticUseDefault, from_json

from actors.framing import MAX_LINE, Lines
from actors.view import Json

MAX_DEPTH = 200  # the fast parser's limit, and a little under the fast writer's


def scrub(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def loads(line: bytes) -> Any:
    """Parse JSON into text that is safe to encode. Raises ValueError."""
    try:
        return from_json(line)
    except ValueError:  # the fast parser refuses lone surrogates, and deep nesting
        try:
            return _tame(json.loads(line.decode("utf-8-sig", "replace")), MAX_DEPTH)
        except RecursionError:
            raise ValueError("nested too deeply") from None


def _tame(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        return {scrub(key): _tame(inner, depth - 1) for key, inner in value.items()} if depth else "…"
    if isinstance(value, list):
        return [_tame(inner, depth - 1) for inner in value] if depth else "…"
    return scrub(value) if isinstance(value, str) else value


def dumps(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


class Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


# A long conversation has tens of thousands of these, which are a third quicker to make than models.
@dataclass(slots=True)
class Block:
    type: str
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    arguments: Any = None
    data: str = ""
    mime_type: str = ""


class Tag(Wire):
    """Our extension's stamp on a user's message."""

    id: str
    text: str
    attached: tuple[tuple[str, str], ...] = ()


class NestedCall(Wire):
    id: str
    name: str
    arguments: Any = None
    status: str = ""
    error: str = ""


class NestedCalls(Wire):
    """All that pi stores of the calls that one tool made, as codemode does."""

    calls: list[NestedCall] = []


@dataclass(slots=True)
class Message:
    """A message of any role; also a tool's result, and a stored `custom_message`."""

    role: str = ""
    content: Annotated[list[Block] | str | None, Field(union_mode="left_to_right")] = None
    timestamp: FiniteFloat = 0
    stop_reason: str = ""
    error_message: str | None = None
    tool_call_id: str = ""
    is_error: bool = False
    details: Any = None
    display: bool = False
    command: str = ""
    output: str = ""
    exit_code: int | None = None
    nested_calls: NestedCalls | None = None
    piact: Tag | None = None

    def blocks(self) -> list[Block]:
        if isinstance(self.content, str):
            return [Block(type="text", text=self.content)]
        return self.content or []

    def text(self) -> str:
        return "\n".join([block.text for block in self.blocks() if block.type == "text"])

    def typed(self) -> str:
        """A user's message as it was typed, before pi expanded it."""
        return self.piact.text if self.piact else self.text()


@with_config(alias_generator=to_camel)
@dataclass(slots=True)
class Entry:
    """A line of a session file."""

    type: str
    id: str | None = None
    parent_id: str | None = None
    timestamp: str = ""
    message: Message | None = None
    cwd: Annotated[str, Field(pattern=r"^[^\x00]*$")] = ""
    name: str | None = None
    provider: str = ""
    model_id: str = ""
    thinking_level: str = ""
    content: list[Block] | str | None = None
    display: bool = False
    tokens_before: int | None = None


ENTRY = TypeAdapter(Entry)


class Response(Wire):
    id: str = ""
    success: bool
    data: Any = None
    error: str = ""


class MessageEvent(Wire):
    type: Literal["message_start", "message_end"]
    message: Message


class ToolEvent(Wire):
    type: Literal["tool_execution_start", "tool_execution_update", "tool_execution_end"]
    tool_call_id: str
    tool_name: str = ""
    args: Any = None
    partial_result: Message | None = None
    result: Message | None = None
    is_error: bool = False


class Appended(Wire):
    """What an extension stores as a turn ends has no other event."""

    entry: Entry


class Changed(Wire):
    """The conversation's name or thinking level, perhaps at an extension's wish."""


class RunEvent(Wire):
    type: Literal["agent_start", "agent_settled"]


class Retry(Wire):
    attempt: int
    max_attempts: int
    delay_ms: float


class Retried(Wire):
    success: bool


class Compacted(Wire):
    tokens_before: int | None = None


class Compaction(Wire):
    type: Literal["compaction_start", "compaction_end"]
    result: Compacted | None = None
    aborted: bool = False
    error_message: str | None = None


class ExtensionError(Wire):
    extension_path: str = ""
    error: str = ""


class UiRequest(Wire):
    id: str
    method: str
    title: str | None = None
    message: str | None = None
    options: tuple[str, ...] = ()
    placeholder: str | None = None
    prefill: str | None = None
    timeout: float | None = None
    notify_type: str | None = None
    status_key: str = ""
    status_text: str | None = None
    widget_key: str = ""
    widget_lines: tuple[str, ...] | None = None
    text: str = ""

    @field_validator("title", "message", "options", "placeholder", "prefill", "timeout", mode="wrap")
    @classmethod
    def _lenient(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        """pi passes on whatever an extension gave it, and then waits for our answer."""
        try:
            return validate(value)
        except ValidationError:
            raise PydanticUseDefault from None


@dataclass(slots=True)
class Arguments:
    """A piece of the tool call that the model is writing, which can take minutes."""

    tool: str  # only the first piece names it
    text: str


@dataclass(slots=True)
class Delta:
    thinking: bool
    index: int
    text: str


Event = (
    MessageEvent | ToolEvent | RunEvent | Appended | Changed | Retry | Retried | Compaction | ExtensionError
)
Record = Delta | Arguments | Response | UiRequest | Event

_MODELS: dict[str, type[Wire]] = {
    "response": Response,
    "message_start": MessageEvent,
    "message_end": MessageEvent,
    "tool_execution_start": ToolEvent,
    "tool_execution_update": ToolEvent,
    "tool_execution_end": ToolEvent,
    "entry_appended": Appended,
    "session_info_changed": Changed,
    "thinking_level_changed": Changed,
    "agent_start": RunEvent,
    "agent_settled": RunEvent,
    "auto_retry_start": Retry,
    "auto_retry_end": Retried,
    "summarization_retry_scheduled": Retry,
    "compaction_start": Compaction,
    "compaction_end": Compaction,
    "extension_error": ExtensionError,
    "extension_ui_request": UiRequest,
}
# These repeat whole messages, or a whole run, and are not worth parsing.
_REPEATS = (b'{"type":"agent_end"', b'{"type":"turn_end"')
# Nearly every line is a delta, so a run of them is cut out of its lines and parsed as one string.
_DELTA = re.compile(
    rb'"assistantMessageEvent":\{"type":"(text|thinking)_delta","contentIndex":(\d{1,9}),'
    rb'"delta":"([^"\\]*(?:\\.[^"\\]*)*)"\}\}\Z'
)


class Decoder:
    """pi's output in, records out."""

    def __init__(self, limit: int = MAX_LINE) -> None:
        self._lines = Lines(limit)
        self._half = ""  # of a surrogate pair that two deltas share
        self._junk = 0

    def feed(self, data: bytes) -> list[Record]:
        records: list[Record] = []
        block, parts = (b"", b""), list[bytes]()
        for line in self._lines.feed(data):
            match = line and line.startswith(b'{"type":"message_update"') and _DELTA.search(line)
            if parts and not (match and match.group(1, 2) == block):
                records += self._deltas(block, parts)
                parts = []
            if match:
                block = (match[1], match[2])
                parts.append(match[3])
            elif line is None:
                self._skip("a line over the limit")
            elif line.strip() and not line.startswith(_REPEATS):
                records += self._parse(line)
        if parts:
            records += self._deltas(block, parts)
        return records

    def _deltas(self, block: tuple[bytes, bytes], parts: list[bytes]) -> list[Record]:
        try:
            text = self._half + json.loads('"' + b"".join(parts).decode(errors="replace") + '"')
        except ValueError:
            return self._skip("a broken delta")
        self._half = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
        return [Delta(block[0] == b"thinking", int(block[1]), scrub(text.removesuffix(self._half)))]

    def _parse(self, line: bytes) -> list[Record]:
        self._half = ""
        try:
            value = loads(line)
            if model := _MODELS.get(value["type"]):
                return [model.model_validate(value)]  # type: ignore[list-item]
            event: Json = value.get("assistantMessageEvent") or {}
            if event.get("type") in ("text_delta", "thinking_delta"):
                text = "" + event["delta"]  # a TypeError, unless it is text
                return [Delta(event["type"] == "thinking_delta", int(event["contentIndex"]), text)]
            if event.get("type") in ("toolcall_start", "toolcall_delta"):
                return [Arguments("" + event.get("toolName", ""), "" + event.get("delta", ""))]
        except ValidationError as error:
            return self._skip(f"a {error.title} with a bad {error.errors()[0]['loc']}")
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            return self._skip(f"{len(line)} bytes that are no record")
        return []

    def _skip(self, what: str) -> list[Record]:
        self._junk += 1
        if self._junk.bit_count() == 1:  # ever rarer, so that a flood cannot fill the log
            logger.warning("skipped from pi: {} ({} so far)", what, self._junk)
        return []
