"""What the relay keeps for us, so that the next hub goes on where this one stopped."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from bridges.acp.params import Initialize, Workspace

Way = Literal["card", "tool", "form", "chat"]


@dataclass(slots=True)  # set for each item of a replay, where a model's checks cost
class Shown:
    """How far the editor has been shown a transcript."""

    # The latest items' keys, each with how many characters were sent.
    recent: dict[str, int] = field(default_factory=dict)
    # Open cards: how much output was sent, and how it ended.
    cards: dict[str, tuple[int, str]] = field(default_factory=dict)
    lent: dict[str, str] = field(default_factory=dict)  # tools whose cards show an approval, with its id
    newest: int = 0  # the latest item's time
    last: tuple[str, str] = ("", "")  # the kind and key of the last chunk, unless something has followed it
    joined: str = ""  # the card of a turn that the editor joined, and so has no stop button for


class Asked(BaseModel):
    """The dialogs that the editor has been asked."""

    opened_by: int = 0  # the line that opened the thread: one that is opened again asks under other ids
    open: dict[str, Way] = {}
    answered: list[str] = []  # and not yet seen to close
    in_chat: str = ""  # the one that the next message answers
    last_line: int = -1  # of the latest prompt: one that comes again is no answer
    answer_line: int = -1


class ThreadMemo(BaseModel):
    workspace: Workspace
    shown: Shown = Shown()
    asked: Asked = Asked()


class Memo(BaseModel):
    version: Literal[1] = 1
    editor: Initialize = Initialize.model_validate({"protocolVersion": 1})
    threads: dict[str, ThreadMemo] = {}
    saving: dict[str, str] = {}  # by request id: the files that the editor has yet to save
