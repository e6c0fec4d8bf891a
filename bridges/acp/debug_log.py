"""The log of frames that PI_ACP_DEBUG_LOG asks for."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from actors import places, store, wire
from actors.launch import Launch

_LOGGED_TEXT = 500  # characters of each string


def trace(launch: Launch, event: str, lines: bytes) -> None:
    """Append frames to the debug log, if there is one."""
    if not (path := launch.env.get("PI_ACP_DEBUG_LOG")):
        return
    stamp = {"ts": datetime.now(UTC).isoformat(), "pid": os.getpid(), "event": event}
    with suppress(OSError, ValueError, RecursionError):
        file = store.resolve(launch, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "ab", opener=places.owner_only) as log:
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
