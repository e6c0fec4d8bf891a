"""The files that one chat has to do with: going to them, listing the changed ones, and news of reloads."""

import os
from itertools import takewhile

from actors.view import Tool, User
from bridges import diffs, labels
from bridges.vim import jumps
from bridges.vim.panel import Panel
from bridges.vim.protocol import Request

DISK_NEWS = {
    "changed": "reloaded {} (changed on disk)",
    "conflict": "{} changed on disk, but has unsaved changes. :e! takes the disk's text, :w! keeps yours.",
    "deleted": "{} was deleted on disk. Its buffer keeps the text, and :w brings the file back.",
}


class Files:
    def __init__(self, panel: Panel, folder: str) -> None:
        self._panel, self._display, self._folder = panel, panel.display, folder
        self._reloaded: dict[str, int] = {}

    def point(self, request: Request) -> None:
        """Go where a place in the chat leads, or else fold or unfold the tool that is there."""
        key, rows = self._display.chat.at(request.line)
        item = self._display.items.get(key)
        folders = (self._folder, request.cwd)
        if request.do == "jump" and (target := jumps.find(item, rows, request.column, folders)):
            self._panel.call("jump", *target)
        elif isinstance(item, Tool):
            if isinstance(whole := item.details.get("fullOutputPath"), str) and os.path.isfile(whole):
                self._panel.call("output", whole)
            else:
                self._display.fold(item)
                self._panel.call("cursor", request.line - len(rows) + 2)

    def list_changed(self) -> None:
        """Each with the line of its latest change, if an edit or a write made it."""
        done = (one for one in self._display.items.values() if isinstance(one, Tool) and one.status == "done")
        writes = (tool for tool in done if tool.diff or tool.name in ("edit", "write"))
        latest = {jumps.path_of(tool, self._folder): tool for tool in writes}
        changed = self._reloaded | {path: diffs.first_change(tool) for path, tool in latest.items() if path}
        self._panel.call("changes", [file for file in changed.items() if os.path.exists(file[0])])

    def report(self, news: str, path: str) -> None:
        if news == "changed":
            self._reloaded[path] = 1
            if self._turn_shows_diff_of(path):
                return
        text = DISK_NEWS.get(news, "{}").format(labels.short_path(path, self._folder))
        self._panel.note(text, "info" if news == "changed" else "warning")

    def _turn_shows_diff_of(self, path: str) -> bool:
        turn = takewhile(lambda item: not isinstance(item, User), reversed(self._display.items.values()))
        edits = (item for item in turn if isinstance(item, Tool) and item.diff)
        return any(jumps.path_of(edit, self._folder) == path for edit in edits)
