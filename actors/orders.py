"""All that a conversation tells its pi's driver."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from actors.launch import Launch
from actors.mailbox import Reply
from actors.view import Prompt

if TYPE_CHECKING:
    from actors.live import Live

Job = Callable[["Live"], Awaitable[Any]]


@dataclass(frozen=True, slots=True)
class Start:
    launch: Launch
    choices: dict[str, str]
    fresh: bool = False  # not on the spare


@dataclass(frozen=True, slots=True)
class Submit:
    """Answered by `Finished`, once pi has settled."""

    turn: str
    prompt: Prompt
    resume: bool = False  # pi's file has the prompt already: go on from there


@dataclass(frozen=True, slots=True)
class Request:
    job: Job
    reply: Reply[Any]


@dataclass(frozen=True, slots=True)
class Abort:
    pass


@dataclass(frozen=True, slots=True)
class Stop:
    force: bool  # otherwise only a pi that is idle, and has no job running


@dataclass(frozen=True, slots=True)
class Rested:
    """From the driver's own tasks: one of them has ended."""


Order = Start | Submit | Request | Abort | Stop | Rested
