"""The lists of :PiModel, :PiEffort and :PiSessions. Each choice holds the request that it makes."""

import time
from dataclasses import replace
from pathlib import Path

import trio

from actors import catalog, reading, store
from actors.client import Window
from actors.errors import NO_MODEL, Refused
from actors.launch import Launch
from bridges.text import brief
from bridges.vim.context import as_typed
from bridges.vim.panel import Panel

MOST_LISTED = 200
MOST_SEARCHED = 5000


async def setting(window: Window, panel: Panel, what: str) -> None:
    info = await window.wake()
    command, now, names = ("/model", info.model, [model.id for model in info.models])
    if what == "effort":
        command, now, names = ("/thinking", info.thinking, list(info.thinking_levels))
    if not names:
        raise Refused(NO_MODEL)
    choices = [(f"{'*' if name == now else ' '} {name}", {"text": f"{command} {name}"}) for name in names]
    panel.call("pick", what.capitalize(), "send", choices)


async def conversation(window: Window, panel: Panel, cwd: str, query: str) -> None:
    folders = [cwd] if Path(window.stored.cwd).is_relative_to(cwd) else [cwd, window.stored.cwd]
    if found := await trio.to_thread.run_sync(_search, window.launch, folders, query):
        choices = [(_label(one, window.stored.id), {"id": one.id}) for one in found]
        panel.call("pick", "Conversations", "resume", choices)
    else:
        holding = f" holds {query!r}" if query else ""
        panel.note(f"No conversation under {' or '.join(folders)}{holding}.")


def _search(launch: Launch, folders: list[str], query: str) -> list[catalog.Summary]:
    """The conversations in and under the folders that hold every word, newest first. Blocks."""
    words = query.casefold().split()
    most = MOST_SEARCHED if words else MOST_LISTED
    found = {one.id: one for cwd in folders for one in catalog.page(replace(launch, cwd=cwd), 0, most)}
    listed = sorted(found.values(), key=lambda summary: summary.updated, reverse=True)
    return [summary for summary in listed if _holds(summary, words)][:MOST_LISTED]


def _holds(summary: catalog.Summary, words: list[str]) -> bool:
    if not (missing := [word for word in words if word not in summary.title.casefold()]):
        return True
    entries = reading.branch(store.Stored(summary.id, summary.path, summary.cwd))
    messages = (entry.message for entry in entries if entry.message)
    said = "\n".join(m.typed() for m in messages if m.role in ("user", "assistant"))
    return all(word in said.casefold() for word in missing)


def _label(summary: catalog.Summary, current: str) -> str:
    when = time.strftime("%b %d %H:%M", time.localtime(summary.updated))
    return f"{when} {'*' if summary.id == current else ' '} {brief(as_typed(summary.title)[0], 60)}"
