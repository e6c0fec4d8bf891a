"""What an editor sees of a conversation, and what it sends. Nothing here is particular to one editor.

A transcript is a list of items. An item that changes is replaced by one with the same `key`. Items that
pi stores have the same key live and replayed. `at` is Unix time in milliseconds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Level = Literal["aside", "info", "warning", "error"]  # an aside is never a command's result
Verdict = Literal["allow_once", "allow_always", "reject_once"]


@dataclass(frozen=True, slots=True)
class Image:
    data: str  # base64
    mime_type: str


@dataclass(frozen=True, slots=True)
class Attachment:
    """Text that the model reads after the prompt. The transcript shows only its name, if it has one."""

    text: str
    name: str = ""
    uri: str = ""


@dataclass(frozen=True, slots=True)
class Prompt:
    id: str  # sending an id again never runs it again
    text: str
    images: tuple[Image, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    steer: bool = True  # during a turn: join it, rather than wait for the next


@dataclass(frozen=True, slots=True)
class User:
    """A prompt as it was typed. Its key is the prompt's id."""

    key: str
    at: int
    text: str
    images: tuple[Image, ...] = ()
    attached: tuple[tuple[str, str], ...] = ()  # name and URI


@dataclass(frozen=True, slots=True)
class Text:
    """One block of the model's answer or thinking. While it streams, it grows at its end."""

    key: str
    at: int
    text: str
    thinking: bool = False


@dataclass(frozen=True, slots=True)
class Diff:
    """A file's text around a write. A large file's replayed diff is only the part from `first_line` on."""

    path: str
    before: str | None  # None: the file is new
    after: str
    first_line: int = 1


@dataclass(frozen=True, slots=True)
class Tool:
    key: str
    at: int
    name: str
    args: Json
    status: Literal["running", "done", "failed"] = "running"
    output: str = ""  # replaced on each change; a long-running shell's is a sliding tail
    images: tuple[Image, ...] = ()
    exit_code: int | None = None
    diff: Diff | None = None
    details: Json = field(default_factory=dict)  # the tool's own, such as `diff` and `fullOutputPath`


@dataclass(frozen=True, slots=True)
class Notice:
    """Words of piact, pi or an extension: never the model's. Every failure of a turn has one."""

    key: str
    at: int
    text: str
    level: Level = "info"


@dataclass(frozen=True, slots=True)
class Draft:
    """Text for the input box: an extension's, or a prompt that could not run."""

    key: str
    at: int
    text: str
    unsent: str | None = None  # the id of the prompt that comes back


def unsent_key(prompt: str) -> str:
    """The key of the draft that gives back the prompt with this id."""
    return f"unsent:{prompt}"


Item = User | Text | Tool | Notice | Draft


@dataclass(frozen=True, slots=True)
class Dialog:
    """An extension's question. The answer is a bool for `confirm`, else a string; None cancels."""

    id: str
    kind: Literal["confirm", "select", "input", "editor"]
    title: str
    message: str = ""  # a confirm's text, an input's placeholder, or an editor's first text
    options: tuple[str, ...] = ()
    syntax: str = ""  # if the message is code: diff, sh or json
    verdicts: tuple[Verdict, ...] = ()  # if it asks for an approval: what each option means
    tool: str = ""  # and the key of the call that it is about; `Live.ask` takes pi's id for it
    diff: Diff | None = None  # and the write that it would allow


@dataclass(frozen=True, slots=True)
class Write:
    """pi is about to write a file. Answer with the text that the editor saved, None to use the disk, or
    False if the file is no longer as pi read it."""

    id: str
    diff: Diff


@dataclass(frozen=True, slots=True)
class Outcome:
    reason: Literal["done", "cancelled", "cut_off", "failed"]
    error: str = ""


@dataclass(frozen=True, slots=True)
class Model:
    id: str  # provider/id
    name: str


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    description: str
    source: str  # builtin, extension, prompt or skill
    hint: str = ""  # of its arguments
    path: str = ""


@dataclass(frozen=True, slots=True)
class Info:
    """The last that is known of pi. Until it first wakes, only what the stored file tells."""

    name: str = ""
    model: str = ""
    thinking: str = ""
    models: tuple[Model, ...] = ()
    thinking_levels: tuple[str, ...] = ()
    commands: tuple[Command, ...] = ()
    version: str = ""
    sees_images: bool = True
    tokens: int | None = None
    context_window: int = 0
    cost: float = 0.0  # US dollars
    auto_compaction: bool = True
    steering_mode: str = ""
    follow_up_mode: str = ""


@dataclass(frozen=True, slots=True)
class State:
    """All of a conversation that is not its transcript."""

    phase: Literal["parked", "starting", "idle", "contacting", "working"] = "parked"
    busy: bool = False  # a turn is open, whatever pi's phase
    info: Info = Info()
    queue: tuple[Prompt, ...] = ()  # sent during the turn, and not yet seen by the model
    ended: Mapping[str, Outcome] = field(default_factory=dict)  # the latest prompts, by id, oldest first
    dialogs: tuple[Dialog, ...] = ()
    statuses: Mapping[str, str] = field(default_factory=dict)
    widgets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    choices: Mapping[str, str] = field(default_factory=dict)  # of slash commands, such as `approve`
    editors: tuple[str, ...] = ()  # the name of each that has it open


@dataclass(frozen=True, slots=True)
class View:
    """What changed since the last view. However slow its reader, nothing piles up."""

    whole: bool  # `items` is the entire transcript: on joining, after a restart or a change of branch
    items: tuple[Item, ...]  # in transcript order; one with a new key goes at the end
    state: State
    writes: tuple[Write, ...] = ()  # open ones, for the editor that offered to save and sent the prompt
