"""Starts a pi. A new hub does this before it has loaded the rest of itself, so the imports stay light."""

import subprocess
import uuid
from pathlib import Path
from typing import NamedTuple

from actors.errors import Refused
from actors.places import HUB_MARK, PI_MARK
from actors.recipe import Recipe

THIS_HUB = uuid.uuid4().hex  # marks all that its pi processes start


class Spawned(NamedTuple):
    popen: subprocess.Popen[bytes]
    recipe: Recipe
    mark: str


def spawn(recipe: Recipe, session: Path | None) -> Spawned:
    mark, pipe = uuid.uuid4().hex, subprocess.PIPE
    try:
        popen = subprocess.Popen(
            [*recipe.command, *(("--session", str(session)) if session else ("--no-session",))],
            cwd=recipe.cwd,
            env={**recipe.env, PI_MARK: mark, HUB_MARK: THIS_HUB},
            umask=recipe.umask,
            start_new_session=True,
            bufsize=0,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot run {recipe.command[0]}: {error}. Reinstall pi.") from None
    return Spawned(popen, recipe, mark)
