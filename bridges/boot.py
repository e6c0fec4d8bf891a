"""`piact hub`. The first pi starts before most of the hub is imported, so that the two load side by side."""

import os
from contextlib import suppress

from actors import config, recipe
from actors.errors import Refused
from actors.spawn import Spawned, spawn
from bridges.acp.finding import own_launch


def main(warm: bool) -> int:
    """`warm`: an ACP relay started us, so its first thread will want our own folder and environment."""
    spare: Spawned | None = None
    with suppress(Refused, OSError):  # that thread tells the user
        if warm and config.load().spare and (wanted := recipe.of(own_launch())).allows_spare():
            spare = spawn(wanted, None)
    os.chdir("/")
    from bridges import daemon

    return daemon.main(spare)
