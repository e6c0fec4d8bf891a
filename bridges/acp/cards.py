"""How a tool call looks: its kind, title, location and content."""

import os
from dataclasses import dataclass

from actors.text import code, fenced, one_line, uncoloured
from actors.view import Diff, Json, Tool
from bridges.acp.markup import bare, card_text, image_block
from bridges.text import plain

MAX_CONTENT = 20_000  # characters of output in a card
_STATUSES = {"running": "in_progress", "done": "completed", "failed": "failed"}
_FILE_TOOLS = ("read", "write", "edit")

# Each tool's kind, the word that starts its title, and the arguments that follow it.
_LOOKS = {
    "read": ("read", "Read", "path"),
    "ls": ("read", "List", "path"),
    "write": ("edit", "Write", "path"),
    "edit": ("edit", "Edit", "path"),
    "bash": ("execute", "Terminal", "command"),
    "term": ("execute", "Terminal", "action name command"),
    "find": ("search", "Find", "pattern path"),
    "grep": ("search", "Search for", "pattern path glob"),
    "webfetch": ("fetch", "Fetch", "url"),
    "websearch": ("fetch", "Search the web for", "query"),
    "todo": ("think", "Todo", "action text"),
    "subagent": ("think", "Subagent", "agent task"),
    "mcp": ("other", "MCP", "server tool"),
    "scratchpad": ("other", "Scratchpad", "action"),
    "memory_read": ("other", "Read memory", "target"),
    "memory_search": ("other", "Search memory for", "query"),
    "memory_write": ("other", "Write memory", "target"),
}
_LOOKS |= {"web_fetch": _LOOKS["webfetch"], "web_search": _LOOKS["websearch"]}


@dataclass(frozen=True, slots=True)
class Cards:
    cwd: str
    home: str
    session_file: str
    terminals: bool  # the editor draws terminal cards from `_meta`
    first_line: int  # what it calls a file's first line
    shares_files: bool = True  # on another machine, the same path is another file

    def is_terminal(self, tool: Tool) -> bool:
        return self.terminals and tool.name in ("bash", "term")

    def announce(self, tool: Tool) -> Json:
        card = self.redraw(tool, "tool_call")
        if self.is_terminal(tool):
            card["_meta"] = {"terminal_info": {"terminal_id": tool.key, "cwd": self.cwd}}
        if tool.name not in ("write", "edit"):  # their diffs say it better
            card["rawInput"] = tool.args
        return card

    def redraw(self, tool: Tool, kind: str = "tool_call_update") -> Json:
        card = self.progress(tool, kind)
        card["kind"], card["title"] = self._heading(tool)
        if self.is_terminal(tool):
            card["content"] = [{"type": "terminal", "terminalId": tool.key}]
        return card

    def progress(self, tool: Tool, kind: str = "tool_call_update") -> Json:
        """The parts of a card that change."""
        fields: Json = {"sessionUpdate": kind, "toolCallId": tool.key, "status": _STATUSES[tool.status]}
        if not self.is_terminal(tool):
            fields["content"] = self._content(tool)
        if self.shares_files and tool.name in _FILE_TOOLS and isinstance(path := tool.args.get("path"), str):
            location: Json = {"path": tool.diff.path if tool.diff else self._absolute(path)}
            line = tool.details.get("firstChangedLine") or tool.args.get("offset")
            if type(line) is int and 0 < line < 1 << 31:
                location["line"] = line - 1 + self.first_line
            fields["locations"] = [location]
        return fields

    def _heading(self, tool: Tool) -> tuple[str, str]:
        """Its kind and its title."""
        kind, verb, names = _LOOKS.get(tool.name) or _unknown(tool)
        values = {name: value for name in names.split() if isinstance(value := tool.args.get(name), str)}
        if kind == "execute":  # Zed shows this title as it is
            return kind, plain(" ".join(values.values())).strip() or verb
        if "path" in values or tool.name == "ls":
            path = self._absolute(values.get("path", "."))
            values["path"] = os.path.basename(path) if path == self.cwd else path.removeprefix(self.cwd + "/")
        words = [verb]
        for name, value in values.items():
            if shown := code(value):
                words.append(f"in {shown}" if kind == "search" and name != "pattern" else shown)
        return kind, " ".join(words) + (_lines(tool.args) if tool.name == "read" else "")

    def _absolute(self, path: str) -> str:
        path = path.removeprefix("@")  # as pi does
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        return os.path.normpath(os.path.join(self.cwd, path))

    def _content(self, tool: Tool) -> list[Json]:
        if tool.diff:
            return [diff_view(tool.diff)]
        content = []
        patch = tool.details.get("patch")  # all that an edit made outside piact has stored
        if output := uncoloured(patch if isinstance(patch, str) else tool.output):
            shown = output[-MAX_CONTENT:] if tool.name == "bash" else output[:MAX_CONTENT]
            content.append(card_text(fenced(shown)))
            if len(shown) < len(output):
                rest = str(tool.details.get("fullOutputPath") or self.session_file)
                content.append(card_text(f"This output is cut. The rest is in {code(rest)}."))
        return content + [{"type": "content", "content": image_block(image)} for image in tool.images]


def diff_view(diff: Diff) -> Json:
    """Zed drops the CRs of the new text only, and so would mark every line."""
    old = diff.before and bare(diff.before)
    return {"type": "diff", "path": diff.path, "oldText": old, "newText": bare(diff.after)}


def _unknown(tool: Tool) -> tuple[str, str, str]:
    """Its name, and the first argument that is text."""
    first = next((name for name, value in tool.args.items() if isinstance(value, str)), "")
    if tool.name.startswith("mcp__"):
        return "other", "MCP " + code(tool.name.removeprefix("mcp__").replace("__", "/", 1)), first
    return "other", code(tool.name) or "Tool", first


def _lines(args: Json) -> str:
    match args.get("offset") or 1, args.get("limit"):
        case int(first), int(count):
            return f" (lines {first} to {first + count - 1})"
        case int(first), _ if first > 1:
            return f" (from line {first})"
    return ""


def plan(tool: Tool) -> Json | None:
    """A todo tool's list, from its result or else from its arguments."""
    if "todo" not in tool.name.lower() or tool.status != "done":
        return None
    if not isinstance(todos := tool.details.get("todos", tool.args.get("todos")), list):
        return None
    return {"sessionUpdate": "plan", "entries": [_entry(todo) for todo in todos if isinstance(todo, dict)]}


def _entry(todo: Json) -> Json:
    status, priority = str(todo.get("status")).replace("-", "_"), todo.get("priority")
    if todo.get("done") or status in ("done", "closed"):
        status = "completed"
    return {
        "content": one_line(str(todo.get("text") or todo.get("content") or todo.get("title") or "")),
        "status": status if status in ("in_progress", "completed") else "pending",
        "priority": priority if priority in ("high", "low") else "medium",
    }


def note(id: str, title: str, markdown: str, status: str = "completed") -> Json:
    """A card for what is no tool call, but must not pass for the model's words."""
    content = [card_text(markdown)] if markdown else []
    return {"toolCallId": id, "title": title, "kind": "other", "status": status, "content": content}


def closed(id: str, status: str = "failed") -> Json:
    return {"sessionUpdate": "tool_call_update", "toolCallId": id, "status": status}
