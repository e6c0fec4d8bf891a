"""Keeps the text of secrets files from the tutor's `read` and `grep`, whose guard asks these hooks."""

import os
import re

import trio

from actors import store
from actors.dialogs import hook
from actors.errors import Refused
from actors.ide import secrets
from actors.live import Live
from actors.view import Json

_AFTER_NAME = re.compile(r"(?=([:-])\d+\1 )")  # grep prints `NAME:3: match` and `NAME-4- context`
_LEFT_OUT = "[Files that may hold secrets, such as .env, are not searched.]"


@hook
async def readable(live: Live, asked: Json) -> Json:
    """The path that pi is to use instead. It exists, so pi tries no other spelling of it."""
    path = os.path.normpath(store.resolve(live.launch, (asked.get("path") or ".").removeprefix("@")))
    if not os.path.exists(path):
        raise Refused(f"Path not found: {path}")
    if secrets.is_secret(path) and not os.path.isdir(path):
        raise Refused(f"{path} may hold secrets, so the companion cannot read it. The user can paste a part.")
    return {"text": path}


@hook
async def shareable(_: Live, asked: Json) -> Json:
    """What grep found. The note is always there, since it would otherwise tell that a secret matched."""
    lines = asked["found"].split("\n")
    kept = await trio.to_thread.run_sync(lambda: [one for one in lines if not _is_secret(asked["path"], one)])
    return {"text": "\n".join([*(kept or ["No matches found"]), _LEFT_OUT])}


def _is_secret(folder: str, line: str) -> bool:
    """A name may itself hold what ends one, so each reading of the line is tried."""
    names = (line[: end.start()] for end in _AFTER_NAME.finditer(line.partition("\0")[0]))
    return any(secrets.is_secret(f"{folder}/{name}") for name in names)
