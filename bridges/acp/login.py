"""`piact acp --terminal-login`: pi's own terminal interface, where /login stores credentials."""

import signal
import subprocess
import sys

from actors import config, recipe
from bridges.acp import finding


def terminal_login() -> int:
    launch = finding.own_launch()
    command = config.command(launch)
    print("Type /login in pi, and quit it when you are done.", flush=True)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is pi's to handle
    try:
        status = subprocess.call(command, env=launch.env)
    except OSError as error:
        fix = f"Install it with `{recipe.INSTALL}`, or set PIACT_PI_COMMAND."
        print(f"Cannot run {command[0]}: {error.strerror}. {fix}", file=sys.stderr)
        return 1
    return status if status >= 0 else 128 - status
