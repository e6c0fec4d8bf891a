"""All that the editor shows around the transcript: selectors, commands, usage, title and statuses."""

import uuid
from collections.abc import Iterator, Mapping

from actors.slash.approval import MEANINGS, mode_of
from actors.store import Stored
from actors.text import code, fenced, one_line, uncoloured
from actors.view import Command, Info, Json, State
from bridges import __version__
from bridges.acp import cards
from bridges.acp.memo import Shown
from bridges.acp.options import Options

SKIP = Command("skip", "Leave the open question unanswered", "builtin")
STOP = Command("stop", "Stop the turn that was running when you opened this thread", "builtin")
_UNKNOWN = "default"  # stands in until pi has said
_APPROVALS = {mode: f"Approvals: {mode}" for mode in MEANINGS}


class Status:
    def __init__(
        self, stored: Stored, shown: Shown, folders: list[str], options: Options, usage: bool
    ) -> None:
        self.first_prompt = ""
        self._stored, self._folders, self._options, self._usage = stored, folders, options, usage
        self._last: dict[str, object] = {}
        self._card = ""  # this turn's card of statuses and widgets
        self._shown = shown
        self._approve = mode_of({}, options.config)

    def note_choices(self, state: State) -> None:
        self._approve = mode_of(state.choices, self._options.config)

    def joined(self) -> Json:
        self._shown.joined = f"running-{uuid.uuid4().hex}"
        card = cards.note(
            self._shown.joined, f"pi is still working. `/{STOP.name}` stops it.", "", "in_progress"
        )
        return {"sessionUpdate": "tool_call", **card}

    def changes(self, state: State, asking: bool) -> Iterator[Json]:
        info = state.info
        self.note_choices(state)
        if self._changed("turn", (state.busy, len(state.queue))):
            yield _about({"running": state.busy, "queueDepth": len(state.queue)})
        if self._shown.joined and not state.busy:
            yield cards.closed(self._shown.joined, "completed") | {"title": "Reopened during this turn"}
            self._shown.joined = ""
        if self._changed("busy", state.busy):
            if state.busy:
                self._card = ""
            else:
                self.repeat_commands()
        if self._changed("title", title := one_line(info.name or self.first_prompt, 80)) and title:
            yield {"sessionUpdate": "session_info_update", "title": title}
        if self._changed("extras", (dict(state.statuses), dict(state.widgets))):
            yield from self._extras(state)
        if not info.version:  # pi has not spoken yet, and the editor may know more from an earlier one
            return
        if self._changed("commands", (info.commands, asking)):
            yield {
                "sessionUpdate": "available_commands_update",
                "availableCommands": self.commands(info, asking),
            }
        chosen = (info.model, info.models, info.thinking, info.thinking_levels, self._approve)
        if self._changed("selectors", chosen):
            yield {"sessionUpdate": "config_option_update", "configOptions": self.selectors(info)}
            yield {"sessionUpdate": "current_mode_update", "currentModeId": info.thinking or _UNKNOWN}
            yield _about(self.meta(info))
        known = self._usage and info.tokens is not None and info.context_window
        if known and self._changed("usage", (info.tokens, info.context_window, info.cost)):
            cost = {"amount": info.cost, "currency": "USD"}
            yield {
                "sessionUpdate": "usage_update",
                "used": info.tokens,
                "size": info.context_window,
                "cost": cost,
            }

    def repeat_commands(self) -> None:
        """Zed can miss them, and then refuses every slash command."""
        self._last.pop("commands", None)

    def commands(self, info: Info, asking: bool = False) -> list[Json]:
        commands = (*info.commands, *([SKIP] if asking else ()), *([STOP] if self._shown.joined else ()))
        return [_command(c) for c in commands if c.source not in self._options.hidden_sources]

    def selectors(self, info: Info) -> list[Json]:
        """Zed draws no menu later that a thread did not open with, so all are always there."""
        models = self._options.enabled(info.models)
        names = {model.id: model.name for model in info.models if model in models or model.id == info.model}
        levels = {level: f"Thinking: {level}" for level in (*info.thinking_levels, info.thinking) if level}
        return [
            _selector("model", "Model", "model", info.model, names),
            _selector("thinking", "Thinking", "thought_level", info.thinking, levels),
            _selector("approve", "Approvals", "_approvals", self._approve, _APPROVALS, MEANINGS),
        ]

    def opening(self, info: Info, startup: str | None = None) -> Json:
        """The result of each request that opens a thread."""
        selectors = self.selectors(info)
        thinking = next(selector for selector in selectors if selector["id"] == "thinking")
        modes = [{"id": option["value"], "name": option["name"]} for option in thinking["options"]]
        return {
            "configOptions": selectors,
            "modes": {"currentModeId": thinking["currentValue"], "availableModes": modes},
            "_meta": {"piAcp": self.meta(info) | {"startupInfo": startup}},
        }

    def meta(self, info: Info) -> Json:
        facts = {
            "version": __version__,
            "model": info.model,
            "contextWindow": info.context_window,
            "sessionFile": str(self._stored.path),
            "additionalDirectories": self._folders,
        }
        return {name: value for name, value in facts.items() if value}

    def _changed(self, name: str, value: object) -> bool:
        changed = self._last.get(name) != value
        self._last[name] = value
        return changed

    def _extras(self, state: State) -> Iterator[Json]:
        """At most one card a turn, which changes in place."""
        statuses = " · ".join(text for _, text in sorted(state.statuses.items()))
        widgets = uncoloured("\n".join(line for lines in state.widgets.values() for line in lines))
        if self._card or statuses or widgets:
            kind = "tool_call_update" if self._card else "tool_call"
            self._card = self._card or f"status-{uuid.uuid4().hex}"
            title = "Status " + (code(statuses or widgets.strip().partition("\n")[0]) or "cleared")
            yield {"sessionUpdate": kind, **cards.note(self._card, title, widgets and fenced(widgets))}


def _command(command: Command) -> Json:
    listed: Json = {"name": command.name, "description": command.description}
    if command.hint or command.source != "builtin":
        listed["input"] = {"hint": command.hint or "arguments"}
    return listed


def _about(facts: Json) -> Json:
    return {"sessionUpdate": "session_info_update", "_meta": {"piAcp": facts}}


def _selector(
    id: str, name: str, category: str, current: str, names: dict[str, str], about: Mapping[str, str] = {}
) -> Json:
    current = current or _UNKNOWN
    options = [
        {"value": value, "name": label, "description": about.get(value, value)}
        for value, label in (names if current in names else {current: current} | names).items()
    ]
    return {
        "id": id,
        "name": name,
        "category": category,
        "type": "select",
        "currentValue": current,
        "options": options,
    }
