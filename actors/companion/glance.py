"""What the tutor may know of a working chat, from its stored entries: bounded, and with no secrets."""

import difflib
import os
from collections.abc import Sequence

from actors import describe, store, wire
from actors.ide import secrets
from actors.store import Stored
from actors.text import one_line
from actors.translate import Translator
from actors.view import Info, Item, Json, Text, Tool, User

MAX_MESSAGE = 600
RECENT_TOOLS = 5
MAX_DIFF = 40_000
MAX_FILE_DIFF = 12_000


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
    """Of the last turn that edited or wrote files."""
    turns = _turns(list(Translator(entries).transcript.items.values()))
    for age, (prompt, tools) in enumerate(reversed(turns)):
        if edits := [tool for tool in tools if tool.name in ("edit", "write") and tool.status == "done"]:
            when = f"{age} turn(s) before the last, since no later turn edited a file" if age else "last"
            head = f"The working chat's turn ({when}): {_bounded([prompt])}\n"
            if any(tool.name == "bash" for tool in tools):
                head += "It also ran shell commands. What they changed is not shown.\n"
            return head + _cut("\n".join(_diff(stored, tool) for tool in edits), MAX_DIFF)
    return "The working chat has not edited or written a file. What its shell commands changed is not known."


def _turns(items: Sequence[Item]) -> list[tuple[str, list[Tool]]]:
    """A prompt that follows a tool call has steered the turn, not begun one."""
    turns: list[tuple[str, list[Tool]]] = []
    for before, item in zip([None, *items], items, strict=False):
        if isinstance(item, User) and not (turns and isinstance(before, Tool) and before.status == "done"):
            turns.append((item.text, []))
        elif isinstance(item, Tool) and turns:
            turns[-1][1].append(item)
    return turns


def _diff(stored: Stored, tool: Tool) -> str:
    """A plain pi records an edit's patch, but not what a write replaced."""
    written = str(tool.args.get("path")).removeprefix("@")
    path = tool.diff.path if tool.diff else os.path.join(stored.cwd, os.path.expanduser(written))
    if secrets.is_secret(path):
        return f"{path} changed. It may hold secrets, so its text is left out."
    if isinstance(patch := tool.details.get("patch"), str):
        return _cut(patch, MAX_FILE_DIFF)
    before, after = (tool.diff.before, tool.diff.after) if tool.diff else ("", tool.args.get("content"))
    lines = difflib.unified_diff(
        (before or "").splitlines(), str(after).splitlines(), path, path, lineterm=""
    )
    return _cut("\n".join(lines), MAX_FILE_DIFF)


def _cut(text: str, limit: int) -> str:
    return (
        text
        if len(text) <= limit
        else f"{text[:limit]}\n[{len(text) - limit:,} more characters are left out.]"
    )
