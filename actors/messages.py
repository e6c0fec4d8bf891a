"""All that a conversation is told: by editors, by its pi's driver and by the hub."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from actors import wire
from actors.launch import Launch
from actors.mailbox import Mailbox, Reply
from actors.orders import Job, Order
from actors.view import Dialog, Diff, Draft, Info, Item, Level, Prompt, State, View


class Cursor(NamedTuple):
    """How far an editor has read."""

    transcript: object  # its identity
    revision: int


@dataclass(frozen=True, slots=True)
class Editor:
    name: str
    process: tuple[int, int] | None = None  # pid and identity of the editor itself, not of its relay
    saves: bool = False  # wants a `Write` for each file that its prompts change
    id: str = ""  # of one window


# From editors.


@dataclass(frozen=True, slots=True)
class Watch:
    editor: Editor
    launch: Launch
    since: Cursor | None
    reply: Reply[tuple[Cursor, View]]


@dataclass(frozen=True, slots=True)
class Send:
    editor: Editor
    launch: Launch
    prompt: Prompt
    reply: Reply[None]


@dataclass(frozen=True, slots=True)
class Cancel:
    reply: Reply[None]
    wait: bool = False  # reply only when the turn has ended


@dataclass(frozen=True, slots=True)
class Answer:
    id: str
    value: str | bool | None
    reply: Reply[bool]


@dataclass(frozen=True, slots=True)
class Wake:
    editor: Editor
    launch: Launch
    reply: Reply[Info]
    fresh: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    launch: Launch
    job: Job
    reply: Reply[Any]


@dataclass(frozen=True, slots=True)
class Park:
    force: bool  # cancel the turn, and reply only when pi has gone
    reply: Reply[None]


@dataclass(frozen=True, slots=True)
class Remove:
    archive: bool
    reply: Reply[list[Draft]]


@dataclass(frozen=True, slots=True)
class Leave:
    editor: Editor
    quit: bool
    reply: Reply[None]


# From the driver.


@dataclass(frozen=True, slots=True)
class Attached:
    """A new driver, with no pi yet. Whatever the one before was doing is over."""

    orders: Mailbox[Order]


@dataclass(frozen=True, slots=True)
class Spawned:
    pid: int
    mark: str


@dataclass(frozen=True, slots=True)
class Described:
    info: Info


@dataclass(frozen=True, slots=True)
class Lost:
    """pi is gone, or would not start. `Attached` follows."""

    reason: str
    final: bool = False  # starting it again would go the same way


@dataclass(frozen=True, slots=True)
class Records:
    records: list[wire.Record]


@dataclass(frozen=True, slots=True)
class Sending:
    """pi is alive and about to get this prompt. The reply means that the journal says so."""

    prompt: str
    command: bool  # it may act without leaving a message in pi's file
    reply: Reply[None]


@dataclass(frozen=True, slots=True)
class Finished:
    prompt: str
    error: str = ""
    ran: bool = False  # the model was called, so its last message tells the outcome
    renew: bool = False  # what the prompt changed needs a fresh pi
    answer: str = ""  # a built-in command's, which shows only now: whoever sees it may act on it


@dataclass(frozen=True, slots=True)
class Say:
    text: str
    level: Level = "info"
    key: str = ""  # words with the same key show once


@dataclass(frozen=True, slots=True)
class Show:
    """For the editors alone: pi neither stores nor sees it."""

    item: Item


@dataclass(frozen=True, slots=True)
class Question:
    dialog: Dialog
    reply: Reply[str | bool | None]


@dataclass(frozen=True, slots=True)
class Saving:
    id: str
    call: str
    diff: Diff
    reply: Reply[str | bool | None]


@dataclass(frozen=True, slots=True)
class Withdrawn:
    id: str


@dataclass(frozen=True, slots=True)
class Chose:
    choices: dict[str, str]
    reply: Reply[None]


@dataclass(frozen=True, slots=True)
class Rewound:
    """pi has gone back to before this prompt, which the user gets to edit."""

    prompt: Prompt
    reply: Reply[None]


# From the hub, and from the conversation's own tasks.


@dataclass(frozen=True, slots=True)
class Peek:
    """A look that does not count as an editor's."""

    reply: Reply[View]


@dataclass(frozen=True, slots=True)
class Abandoned:
    """No editor has come back."""


@dataclass(frozen=True, slots=True)
class Status:
    reply: Reply[tuple[State, int | None]]  # with pi's pid


FromEditor = Watch | Send | Cancel | Answer | Wake | Call | Park | Remove | Leave | Abandoned | Status | Peek
FromDriver = (
    Spawned
    | Described
    | Lost
    | Records
    | Sending
    | Finished
    | Say
    | Show
    | Question
    | Saving
    | Withdrawn
    | Chose
    | Rewound
)
Message = FromEditor | Attached | FromDriver
