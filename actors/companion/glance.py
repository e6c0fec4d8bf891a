"""What the tutor may know of a working chat, from its stored entries: bounded, and with no secrets."""

import os
from collections.abc import Sequence
from contextlib import suppress

from actors import describe, store, wire
from actors.checkpoints import files
from actors.checkpoints.files import File
from actors.checkpoints.history import History, joined
from actors.ide import secrets
from actors.store import Stored
from actors.text import one_line
from actors.translate import Translator
from actors.view import Info, Item, Json, Text, Tool, User

MAX_MESSAGE = 600
RECENT_TOOLS = 5
MAX_DIFF = 40_000
MAX_FILE_DIFF = 12_000
MAX_FILES = 100


def snapshot(stored: Stored, entries: Sequence[wire.Entry], project_key: str, is_open: bool) -> Json:
    """In the format of pi-companion's host-snapshot.json."""
    told = Translator(entries)
    items = told.transcript.items.values()
    asked = [item.text for item in items if isinstance(item, User)]
    answered = [item.text for item in items if isinstance(item, Text) and not item.thinking]
    optional = {
        "model": describe.stored(entries, Info()).model,
        "lastEntryType": entries[-1].type if entries else "",
        "latestUser": _bounded(asked),
        "latestAssistant": _bounded(answered),
    }
    return {
        "version": 2,
        "source": "explicit",
        "capturedAt": store.timestamp(),
        "sessionId": stored.id,
        "cwd": stored.cwd,
        "projectKey": project_key,
        "phase": "working" if is_open and asked and not told.outcome else "idle",
        "entryCount": len(entries),
        **{name: value for name, value in optional.items() if value},
        "recentTools": [one_line(item.name, 60) for item in items if isinstance(item, Tool)][-RECENT_TOOLS:],
    }


def _bounded(texts: list[str]) -> str:
    """Masked before it is cut, since half a secret may not look like one."""
    return one_line(secrets.masked(texts[-1][: MAX_MESSAGE * 16]), MAX_MESSAGE) if texts else ""


def last_diff(stored: Stored, entries: Sequence[wire.Entry]) -> str:
    """Of the last turn that changed files."""
    recorded_for, recorded = _checkpoint(stored)
    turns = _turns(list(Translator(entries).transcript.items.values()))
    for age, (prompt, tools) in enumerate(reversed(turns)):
        edits = [tool for tool in tools if tool.name in ("edit", "write") and tool.status == "done"]
        if recorded and prompt.startswith(recorded_for):
            parts = recorded
        elif edits:
            parts = [_of_tool(stored, tool) for tool in edits]
            if any(tool.name == "bash" for tool in tools):
                parts.insert(0, "What its shell commands changed is not known.")
        else:
            continue
        when = f"{age} before its last, since no later one changed a file" if age else "its last"
        return _cut("\n".join([f"The working chat's turn ({when}): {_bounded([prompt])}", *parts]), MAX_DIFF)
    return "No change to a file is recorded for the working chat."


def _checkpoint(stored: Stored) -> tuple[str, list[str]]:
    """The start of its prompt, and its diffs. Only a piact conversation has one, with what shells changed."""
    history = History(stored.id)
    for point in reversed(history.index.checkpoints):
        if changes := joined(point.changes):
            parts = ["The user has since undone this."] if point.redo is not None else []
            parts += [f"Not shown: {what} ({why})." for what, why in point.uncovered.items()][:MAX_FILES]
            for change in changes[:MAX_FILES]:
                with suppress(OSError):  # the chat has moved on, and dropped that text
                    diff = files.unified(change.path, history.load(change.before), history.load(change.after))
                    parts.append(_guarded(change.path, diff))
            return point.prompt, [*parts, f"Files changed in all: {len(changes):,}."]
    return "", []


def _turns(items: Sequence[Item]) -> list[tuple[str, list[Tool]]]:
    """A prompt that follows a tool call has steered the turn, not begun one."""
    turns: list[tuple[str, list[Tool]]] = []
    for before, item in zip([None, *items], items, strict=False):
        if isinstance(item, User) and not (turns and isinstance(before, Tool) and before.status == "done"):
            turns.append((item.text, []))
        elif isinstance(item, Tool) and turns:
            turns[-1][1].append(item)
    return turns


def _of_tool(stored: Stored, tool: Tool) -> str:
    """pi records an edit's patch, but not what a write replaced."""
    path = os.path.join(stored.cwd, os.path.expanduser(str(tool.args.get("path")).removeprefix("@")))
    written = File(str(tool.args.get("content")).encode(), 0)
    return _guarded(path, str(tool.details.get("patch") or files.unified(path, None, written)))


def _guarded(path: str, diff: str) -> str:
    if secrets.is_secret(path):
        return f"{path} changed. It may hold secrets, so its text is left out."
    return _cut(diff, MAX_FILE_DIFF)


def _cut(text: str, limit: int) -> str:
    return (
        text
        if len(text) <= limit
        else f"{text[:limit]}\n[{len(text) - limit:,} more characters are left out.]"
    )
