"""The user's choices for this bridge: pi's settings, and all that pi-acp read, under pi-acp's names."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from actors import store, wire
from actors.config import Config, load
from actors.errors import Refused
from actors.launch import Launch
from actors.view import Model

_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def switch(launch: Launch, variable: str, default: bool) -> bool:
    value = launch.env.get(variable, "").strip().lower()
    return value in _ON if value in _ON + _OFF else default


@dataclass(frozen=True, slots=True)
class Options:
    quiet: object  # pi's `quietStartup`
    hidden_sources: frozenset[str]  # of commands
    models: tuple[str, ...]  # patterns
    config: Config

    @classmethod
    def read(cls, launch: Launch) -> "Options":
        settings = store.settings(launch)
        extensions = settings.get("enableExtensionCommands") is not False
        wanted = {
            "extension": switch(launch, "PI_ACP_ENABLE_EXTENSION_COMMANDS", extensions),
            "skill": settings.get("enableSkillCommands") is not False,
        }
        models, config = settings.get("enabledModels"), Config()
        with suppress(Refused):  # then no pi starts, and the user is told why
            config = load()
        return cls(
            settings.get("quietStartup", settings.get("quietStart")),
            frozenset(source for source, shown in wanted.items() if not shown),
            tuple(map(str, models)) if isinstance(models, list) else (),
            config,
        )

    def enabled(self, models: Sequence[Model]) -> set[Model]:
        return {model for pattern in self.models for model in _matches(pattern, models)} or set(models)


def _matches(pattern: str, models: Sequence[Model]) -> list[Model]:
    """As in pi: an id, else a glob or a part of an id or name; then the same without a thinking level."""
    wanted = pattern.strip().lower()
    glob = wanted if {*"*?["} & {*wanted} else f"*{wanted.replace('/', '/*', 1)}*"
    ids = {model: (model.id.lower(), model.id.lower().partition("/")[2]) for model in models}
    return (
        [model for model in models if wanted in ids[model]]
        or [m for m in models if any(fnmatchcase(name, glob) for name in (*ids[m], m.name.lower()))]
        or (_matches(wanted.rpartition(":")[0], models) if ":" in wanted else [])
    )


def mapped(launch: Launch, id: str) -> tuple[Path | None, list[str]]:
    """The file and the additional directories that pi-acp recorded for a thread. Its map is never written."""
    folder = store.resolve(launch, launch.env.get("PI_ACP_DIR") or "~/.pi/pi-acp")
    with suppress(OSError, ValueError, LookupError, TypeError):
        entry = wire.loads((folder / "session-map.json").read_bytes())["sessions"][id]
        folders = [path for path in entry.get("additionalDirectories", ()) if os.path.isabs(path)]
        return Path(entry["sessionFile"]), folders
    return None, []
