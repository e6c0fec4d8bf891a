"""/approve, and the gate that every tool call passes."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import trio

from actors.checkpoints import files
from actors.checkpoints.files import File
from actors.config import ApprovalMode, Config
from actors.errors import Refused
from actors.live import Live
from actors.slash.registry import built_in, context, one_of
from actors.view import Dialog, Diff, Json, Prompt, Verdict

ONCE, REJECT, EXPLAIN = "Allow once", "Reject", "Reject and say why"
WHY_NOT = Dialog("", "input", "Why not? The model will read this.")
READ_ONLY = "The user has made this conversation read-only. You can still use read, grep, find and ls."
MEANINGS = {
    "off": "pi runs tools without asking",
    "edits": "pi asks before anything that can change a file",
    "all": "pi asks before every tool",
    "read-only": "pi may only read and search",
}


def mode_of(choices: Mapping[str, str], config: Config) -> str:
    """The conversation's own choice, or else the user's default."""
    return choices.get("approve", config.approve)


@built_in("off, edits, all or read-only")
async def approve(live: Live, mode: str) -> str:
    """Show or set which tools need your approval in this conversation"""
    if mode:
        await live.choose("approve", one_of(mode, get_args(ApprovalMode)))
        await live.choose("allowed", "")
    mode = mode_of(live.choices, live.config)
    return f"Approvals: {mode}. {MEANINGS[mode]}."


@context
async def offer_search(live: Live, _: Prompt) -> tuple[()]:
    """pi leaves these off and searches with the shell, which these modes hold back."""
    if mode_of(live.choices, live.config) in ("edits", "read-only"):
        await live.pi.operate("activate", tools=["grep", "find", "ls"]).wait()
    return ()


async def admit_call(live: Live, call: str, name: str, args: Json, kind: str) -> None:
    """Raises `Refused` with what the model should read. A write is asked about later, with its diff."""
    mode = mode_of(live.choices, live.config)
    if mode == "off" or (kind == "read" and mode != "all"):
        return
    if mode == "read-only":
        raise Refused(READ_ONLY)
    if kind != "write":
        if name == "bash" and isinstance(command := args.get("command"), str):
            shown, syntax = command, "sh"
        else:
            shown, syntax = json.dumps(args, indent=2, ensure_ascii=False), "json"
        await _ask(live, name, Dialog("", "select", f"Run {name}?", shown, syntax=syntax, tool=call))


async def admit_write(live: Live, call: str, diff: Diff) -> None:
    if (mode := mode_of(live.choices, live.config)) == "read-only":
        raise Refused(READ_ONLY)
    if mode != "off" and "edits" not in _allowed(live):
        old, new = (None if text is None else File(text.encode(), 0) for text in (diff.before, diff.after))
        name = live.short(os.path.realpath(diff.path))  # a link may lead out of the project
        shown = await trio.to_thread.run_sync(files.unified, name, old, new)
        title = f"{'Change' if old else 'Create'} {name}?"
        await _ask(live, "edits", Dialog("", "select", title, shown, syntax="diff", tool=call, diff=diff))


def _allowed(live: Live) -> list[str]:
    return live.choices.get("allowed", "").split("\n")


async def _ask(live: Live, subject: str, question: Dialog) -> None:
    if subject in _allowed(live):
        return
    always = f"Allow {subject} for this conversation"
    options: dict[str, Verdict] = {
        ONCE: "allow_once",
        always: "allow_always",
        REJECT: "reject_once",
        EXPLAIN: "reject_once",
    }
    answer = await live.ask(replace(question, options=tuple(options), verdicts=tuple(options.values())))
    if answer == always:
        await live.choose("allowed", "\n".join([*_allowed(live), subject]))
    elif answer == EXPLAIN and (reason := await live.ask(WHY_NOT)):
        raise Refused(f"The user rejected this: {reason}")
    elif answer != ONCE:
        raise Refused("The user did not allow this.")
