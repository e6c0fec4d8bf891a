"""What the terminal and the hub say to each other: one JSON object on each line.

The terminal's requests are in `channel.Request`. The hub's text is safe to print as it is.
"""

from typing import Literal, TypedDict

Row = tuple[str, str]  # a style of rich's, and one line


class Block(TypedDict):
    """An item of the transcript. One that changes comes again under its key."""

    key: str
    kind: Literal["user", "answer", "thinking", "tool", "aside", "info", "warning", "error", "draft"]
    text: str
    start: int  # `text` replaces what came before from this offset on
    rows: list[Row]  # how it looks, unless it is Markdown
    running: bool


class Question(TypedDict):
    id: str
    title: str
    rows: list[Row]  # all of it, with the title
    choices: list[tuple[str, str | bool]]  # label and answer; none if any text will do
    first_text: str


class Status(TypedDict):
    busy: bool
    line: str
    rows: list[Row]  # waiting prompts, and extensions' widgets
    question: Question | None


class Event(TypedDict, total=False):
    heading: str  # `blocks` is the transcript's whole end: on joining, after a crash or a rewind
    history: list[str]
    blocks: list[Block]
    status: Status
    commands: list[tuple[str, str]]  # name and description
    ended: dict[str, tuple[str, str]]  # this terminal's prompts, each with a reason and an error
    conversations: list[tuple[str, str]]  # id and label
    refused: str  # why a request failed
    unsent: str  # its text
    fatal: str
    stopped: bool  # by `piact stop`; the next request starts another hub
