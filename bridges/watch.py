"""`piact ps --watch`: the supervision tree, live."""

import sys
import time
from typing import Any

from rich.live import Live
from rich.text import Text
from rich.tree import Tree

from actors.errors import Refused
from bridges import control
from bridges.text import brief, counted

PAUSE = 0.25


def watch() -> int:
    if not sys.stdout.isatty():
        raise Refused("--watch needs a terminal. `piact ps --json` has the same tree.")
    with Live(auto_refresh=False, screen=True) as live:
        while True:
            try:
                live.update(picture(control.ask("ps")), refresh=True)
            except Refused as error:
                live.update(Text(str(error), "red"), refresh=True)
            time.sleep(PAUSE)


def picture(status: dict[str, Any] | None) -> Tree:
    if not status:
        return Tree("No hub is running. Ctrl-C quits.")
    notes = {"hub": f"pid {status['hub']['pid']} · piact {status['hub']['version']} · Ctrl-C quits"}
    for row in status["conversations"]:
        facts = [row["state"], row["pi_pid"] and f"pi {row['pi_pid']}", *row["editors"], row["name"]]
        notes[f"session {row['id']}"] = " · ".join(
            filter(None, [*facts, control.home_relative(row["folder"])])
        )

    def branch(node: dict[str, Any]) -> Tree:
        restarts = f"  {counted(node['restarts'], 'restart')}" if node["restarts"] else ""
        note = brief(notes.get(node["name"], ""))
        tree = Tree(
            Text.assemble(brief(node["name"]), (restarts, "red"), (f"  {note}", "dim")), guide_style="dim"
        )
        tree.children += map(branch, node["children"])
        return tree

    return branch(status["hub"]["tree"])
