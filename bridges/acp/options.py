"""The user's choices for this bridge: pi's settings, and all that pi-acp read, under pi-acp's names."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from actors import config, store, wire
from actors.errors import Refused
from actors.launch import Launch

_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)
_LOGGED_TEXT = 500


def switch(launch: Launch, variable: str, default: bool) -> bool:
    return _SWITCHES.get(launch.env.get(variable, "").strip().lower(), default)


@dataclass(frozen=True, slots=True)
class Options:
    quiet: object  # pi's `quietStartup`
    hidden_sources: frozenset[str]  # of commands
    models: tuple[str, ...]  # globs
    approve: str  # until a conversation chooses

    @classmethod
    def read(cls, launch: Launch) -> "Options":
        settings = store.settings(launch)
        extensions = settings.get("enableExtensionCommands") is not False
        wanted = {
            "extension": switch(launch, "PI_ACP_ENABLE_EXTENSION_COMMANDS", extensions),
            "skill": settings.get("enableSkillCommands") is not False,
        }
        models, approve = settings.get("enabledModels"), "off"
        with suppress(Refused):  # then no pi starts, and the user is told why
            approve = config.load().approve
        return cls(
            settings.get("quietStartup", settings.get("quietStart")),
            frozenset(source for source, shown in wanted.items() if not shown),
            tuple(map(str, models)) if isinstance(models, list) else (),
            approve,
        )


def packages(folder: Path) -> list[str]:
    """The sources of the pi packages that a folder's settings install."""
    listed = store.settings_in(folder).get("packages")
    return (
        [str(p.get("source") if isinstance(p, dict) else p) for p in listed]
        if isinstance(listed, list)
        else []
    )


def mapped(launch: Launch, id: str) -> tuple[Path | None, list[str]]:
    """The file and the additional directories that pi-acp recorded for a thread. Its map is never written."""
    folder = store.resolve(launch, launch.env.get("PI_ACP_DIR") or "~/.pi/pi-acp")
    with suppress(OSError, ValueError, LookupError, TypeError):
        entry = wire.loads((folder / "session-map.json").read_bytes())["sessions"][id]
        return Path(entry["sessionFile"]), [
            d for d in entry.get("additionalDirectories", ()) if os.path.isabs(d)
        ]
    return None, []


def trace(launch: Launch, event: str, lines: bytes) -> None:
    """Append frames to the debug log, if there is one."""
    if not (path := launch.env.get("PI_ACP_DEBUG_LOG")):
        return
    stamp = {"ts": datetime.now(UTC).isoformat(), "pid": os.getpid(), "event": event}
    with suppress(OSError, ValueError, RecursionError):
        file = store.resolve(launch, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            log.writelines(
                wire.dumps(stamp | {"frame": _brief(wire.loads(line))}) for line in lines.splitlines()
            )


def _brief(value: Any) -> Any:
    match value:
        case str():
            return value[:_LOGGED_TEXT]
        case list():
            return [_brief(part) for part in value]
        case dict():  # an MCP server's variables and headers hold its secrets
            return {name: _brief(part) for name, part in value.items() if name not in ("env", "headers")}
    return value
