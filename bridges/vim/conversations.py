"""Which conversation a chat shows, and how its pi is run."""

import hashlib
import os
import time
from dataclasses import replace
from pathlib import Path

from actors import catalog, reading, store
from actors.errors import Refused
from actors.launch import Launch
from bridges.text import brief
from bridges.vim.context import as_typed
from bridges.vim.options import Options
from bridges.vim.protocol import Request

MOST_LISTED = 200
MOST_SEARCHED = 5000


def id_for(path: str) -> str:
    """vim-pi-chat's id for the conversation about a file or a folder."""
    real = os.fsencode(os.path.realpath(path))
    return f"pchat-{len(real)}-{hashlib.sha256(real).hexdigest()}"


def own_id(request: Request) -> str:
    return id_for(request.file or request.cwd)


def choose(request: Request, options: Options, launch: Launch) -> tuple[str, str]:
    """The id to open, and "file" or "folder" if that has a past to resume. Blocks."""
    candidates = [(own_id(request), "file" if request.file else "folder")]
    if request.file and options.session_fallback_dir:
        candidates.append((id_for(os.path.dirname(request.file)), "folder"))
    return next(((id, whose) for id, whose in candidates if has_past(launch, id)), (own_id(request), ""))


def has_past(launch: Launch, id: str) -> bool:
    stored = catalog.find(launch, id)
    try:
        with open(stored.path if stored else os.devnull, "rb") as file:
            return any(entry.message for entry in reading.entries(file))
    except OSError:
        return False


def launch_for(request: Request, options: Options, base: Launch) -> Launch:
    """pi works in the context file's folder, or in the nearest one above it that exists."""
    base = replace(base, cwd=request.cwd or base.cwd)
    folder = next((str(above) for above in Path(request.file).parents if os.path.isdir(above)), ".")
    args = tuple(arg for arg in options.args if arg != "--no-session")
    chosen = store.resolve(base, options.session_dir)
    if options.session_dir and chosen != store.agent_dir(base) / "sessions":
        args += ("--session-dir", str(chosen))
    instructions = options.master_prompt
    if path := master_file(options, request, base):
        try:
            instructions = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise Refused(f"Cannot read g:pi_chat_master_prompt, {path}: {error.strerror}.") from None
    base = replace(base, project=request.companion or base.cwd)
    return replace(base, cwd=folder if request.file else base.cwd, args=args, instructions=instructions)


def master_file(options: Options, request: Request, launch: Launch) -> Path | None:
    path = store.resolve(launch, options.master_prompt, Path(request.cwd))
    return path if os.path.isfile(path) else None


def search(launch: Launch, query: str) -> list[catalog.Summary]:
    """The conversations in and under `launch.cwd` that hold every word, newest first. Blocks."""
    words = query.casefold().split()
    listed = catalog.page(launch, 0, MOST_SEARCHED if words else MOST_LISTED)
    return [summary for summary in listed if _holds(summary, words)][:MOST_LISTED]


def _holds(summary: catalog.Summary, words: list[str]) -> bool:
    if not (missing := [word for word in words if word not in summary.title.casefold()]):
        return True
    entries = reading.branch(store.Stored(summary.id, summary.path, summary.cwd))
    messages = (entry.message for entry in entries if entry.message)
    said = "\n".join(m.typed() for m in messages if m.role in ("user", "assistant"))
    return all(word in said.casefold() for word in missing)


def label(summary: catalog.Summary, current: str) -> str:
    when = time.strftime("%b %d %H:%M", time.localtime(summary.updated))
    return f"{when} {'*' if summary.id == current else ' '} {brief(as_typed(summary.title)[0], 60)}"
