"""Views become events for one terminal, which hold only what it has not been told. No IO."""

import re
from collections.abc import Sequence

from actors.store import Stored
from actors.view import Dialog, Draft, Item, Notice, State, Text, Tool, User, View
from bridges import diffs, labels
from bridges.terminal.protocol import Block, Event, Question, Row, Status
from bridges.text import brief, counted, hanging, lines, pictured, plain

OUTPUT_ROWS = 6
DIFF_ROWS = 60
HISTORY = 200
_LEVELS = {"aside": "", "info": "", "warning": "yellow", "error": "red"}
_SIGNS = {"+": "green", "-": "red", "@": "cyan"}
_TOOL_MARKS = {"running": ("⚙", "yellow"), "done": ("✓", "cyan"), "failed": ("✗", "red")}
_DOING = {"starting": "starting pi", "contacting": "contacting pi"}


class Presenter:
    def __init__(self, stored: Stored, turns: int) -> None:
        self._stored = stored
        self._turns = turns  # how many of the latest to show on joining
        self._texts: dict[str, str] = {}
        self._told = Event()

    def event(self, view: View) -> Event:
        items, state, event = view.items, view.state, Event()
        if view.whole:
            prompts = {index: item.text for index, item in enumerate(items) if isinstance(item, User)}
            left_out = max(len(prompts) - self._turns, 0)
            items, self._texts = items[list(prompts)[left_out] if left_out else 0 :], {}
            parts = [state.info.name or self._stored.id, self._stored.cwd]
            if left_out:
                parts.append(f"{counted(left_out, 'earlier prompt')} left out")
            event["heading"] = " · ".join(map(brief, parts))
            event["history"] = list(prompts.values())[-HISTORY:]
        event["blocks"] = [self._block(item) for item in items]
        commands = [(brief(c.name), brief(c.description or c.hint, 80)) for c in state.info.commands]
        if commands != self._told.get("commands"):
            event["commands"] = self._told["commands"] = commands
        if (status := _status(state)) != self._told.get("status"):
            event["status"] = self._told["status"] = status
        return event

    def _block(self, item: Item) -> Block:
        block = Block(key=item.key, kind="info", text="", start=0, rows=[], running=False)
        match item:
            case User():
                extras = [name for name, _ in item.attached] + [image.mime_type for image in item.images]
                block["kind"], block["text"] = "user", item.text
                block["rows"] = [("bold", line) for line in hanging("❯", item.text)]
                block["rows"] += [("dim", f"  ⧉ {brief(name)}") for name in extras]
            case Text():
                old, self._texts[item.key] = self._texts.get(item.key, ""), item.text
                grown = old if item.text.startswith(old) else ""
                block["kind"] = "thinking" if item.thinking else "answer"
                block["start"] = len(grown) - grown.count("\r")
                block["text"] = pictured(item.text[len(grown) :])
            case Tool():
                block["kind"], block["running"] = "tool", item.status == "running"
                block["rows"] = _tool(item, self._stored.cwd)
            case Notice():
                block["kind"], block["text"] = item.level, plain(item.text)
                block["rows"] = _message(labels.MARKS[item.level], item.text, _LEVELS[item.level])
            case Draft():
                block["kind"], block["text"] = "draft", item.text  # the input box pictures what it must
        return block


def _tool(tool: Tool, folder: str) -> list[Row]:
    mark, style = _TOOL_MARKS[tool.status]
    rows = [(style, f"{mark} {labels.headline(tool, folder)}")]
    rows += _cut([(_SIGNS.get(row[:1], "dim"), f"  {row}") for row in diffs.preview(tool)], DIFF_ROWS)
    if tool.output.strip() and (tool.status == "failed" or tool.name not in labels.QUIET_TOOLS):
        output = [("dim", f"  │ {line[:300]}") for line in lines(tool.output)]
        rows += _cut(output[::-1], OUTPUT_ROWS)[::-1]  # a command's last lines say how it went
    return rows + [("dim", f"  ⧉ {brief(image.mime_type)}") for image in tool.images]


def _cut(rows: Sequence[Row], most: int) -> list[Row]:
    rest = [("dim", f"  … {counted(len(rows) - most, 'more line')}")] if len(rows) > most else []
    return [*rows[:most], *rest]


def _message(mark: str, text: str, style: str) -> list[Row]:
    """Every line as it was written, and a diff among them in its colours."""
    signs = _SIGNS if re.search(r"^(`{3,}diff|@@ )", text, re.MULTILINE) else {}
    return [(signs.get(line[2:3], style), line) for line in hanging(mark, text)]


def _question(dialog: Dialog) -> Question:
    editing = dialog.kind == "editor"
    return Question(
        id=dialog.id,
        title=brief(dialog.title),
        rows=_message("?", dialog.title if editing else f"{dialog.title}\n{dialog.message}", "magenta"),
        choices=labels.choices(dialog),
        first_text=dialog.message if editing else "",
    )


def _status(state: State) -> Status:
    info = state.info
    doing = "pi is asking" if state.dialogs else _DOING.get(state.phase, "working" if state.busy else "")
    windows = counted(len(state.editors), "window") if state.editors[1:] else ""
    parts = [doing, info.model, labels.usage(info), windows, *state.statuses.values()]
    rows = [("dim", labels.queued(prompt)) for prompt in state.queue]
    rows += [("", f"▏{brief(row)}") for widget in state.widgets.values() for row in widget]
    return Status(
        busy=state.busy,
        line=" · ".join(brief(part) for part in parts if part),
        rows=rows,
        question=_question(state.dialogs[0]) if state.dialogs else None,
    )
