"""The short wordings that Vim's chat and the terminal's have in common."""

import json
import os

from actors.view import Dialog, Info, Level, Prompt, Tool
from bridges.text import brief

MARKS: dict[Level, str] = {"aside": "ℹ", "info": "ℹ", "warning": "⚠", "error": "⛔"}
QUIET_TOOLS = ("read", "edit", "write")  # their output repeats the file, or the diff


def short_path(path: str, folder: str) -> str:
    return os.path.relpath(path, folder) if path.startswith(folder.rstrip("/") + "/") else path


def subject(item: Tool, folder: str) -> str:
    args = item.args
    path = short_path(str(args.get("path") or ""), folder)
    if known := " ".join(str(part) for part in (args.get("command"), args.get("pattern"), path) if part):
        return known
    return json.dumps(args, ensure_ascii=False) if args else ""


def headline(item: Tool, folder: str) -> str:
    """On one line, where a script's lines must not read as one command."""
    about = subject(item, folder).strip().replace("\n", " ⏎ ")
    return f"{brief(item.name)} {brief(about)}".rstrip()


def queued(prompt: Prompt) -> str:
    return f"↳ {'steering' if prompt.steer else 'queued'}: {brief(prompt.text)}"


def choices(dialog: Dialog) -> list[tuple[str, str | bool]]:
    """Each one's label, and the answer that it stands for."""
    if dialog.kind == "confirm":
        return [("Yes", True), ("No", False)]
    numbered = enumerate(dialog.options, 1)  # some have their numbers already, as /rewind's do
    return [(brief(option).removeprefix(f"{n}. "), option) for n, option in numbered]


def usage(info: Info) -> str:
    parts = []
    if info.tokens and info.context_window:
        size = info.context_window
        window = f"{size / 1e6:.2g}M" if size >= 1e6 else f"{size / 1e3:.0f}k"
        parts.append(f"{info.tokens / size:.1%}/{window}")
    if info.tokens or info.cost:
        parts.append(f"${info.cost:.2f}")
    return " ".join(parts)
