"""Starts a pi. A new hub does this before it has loaded the rest of itself, so the imports stay light."""

import fcntl
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

import trio

from actors.errors import Refused
from actors.places import HUB_MARK, PI_MARK
from actors.recipe import Recipe

PIPE_SIZE = 1 << 20
THIS_HUB = uuid.uuid4().hex  # marks all that its pi processes start


class Spawned(NamedTuple):
    process: trio.Process
    recipe: Recipe
    mark: str


async def spawn(recipe: Recipe, session: Path | None) -> Spawned:
    mark, pipe = uuid.uuid4().hex, subprocess.PIPE
    try:
        process = await trio.lowlevel.open_process(
            [*recipe.command, *(("--session", str(session)) if session else ("--no-session",))],
            cwd=recipe.cwd,
            env={**recipe.env, PI_MARK: mark, HUB_MARK: THIS_HUB},
            umask=recipe.umask,
            start_new_session=True,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot run {recipe.command[0]}: {error}. Reinstall pi.") from None
    with suppress(AttributeError, OSError):  # Linux only, and up to a quota
        fcntl.fcntl(cast(trio.lowlevel.FdStream, process.stdout), fcntl.F_SETPIPE_SZ, PIPE_SIZE)
    return Spawned(process, recipe, mark)
