"""What scripts/run does: set up, choose between the user's pi and the stand-in, and open Vim."""

import os
import shlex
import shutil
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

from environment import PYTHON, TOOLS, VENV, make_venv

NO_PI = """\
There is no pi on PATH, so this runs on a stand-in, which only echoes what you type.
To install the real one (it needs Node 22.19 or newer):

    npm install -g @earendil-works/pi-coding-agent
"""


def has_pi(env: Mapping[str, str]) -> bool:
    if env.get("PIACT_PI_COMMAND") or shutil.which("pi", path=env.get("PATH")):
        return True
    config = Path(env.get("XDG_CONFIG_HOME") or Path(env["HOME"], ".config"), "piact/config.toml")
    try:
        return bool(tomllib.loads(config.read_text(encoding="utf-8-sig")).get("pi_command"))
    except FileNotFoundError:
        return False
    except (OSError, ValueError):
        return True  # it may name one, and piact will say what is wrong with the file


def choose_pi(env: Mapping[str, str]) -> dict[str, str]:
    """The environment for piact."""
    if has_pi(env):
        return dict(env)
    print(NO_PI, file=sys.stderr)
    return {
        **{name: value for name, value in env.items() if name != "PI_CODING_AGENT_SESSION_DIR"},
        "PIACT_PI_COMMAND": shlex.join([str(PYTHON), "-I", "-m", "fake_pi"]),
        "PIACT_LABEL": "stand-in, not the real pi",
        "PI_CODING_AGENT_DIR": str(TOOLS / "stand-in"),  # keeps echoes out of the user's own conversations
    }


if __name__ == "__main__":
    try:
        make_venv()
    except KeyboardInterrupt:
        sys.exit(130)
    piact = str(VENV / "bin/piact")
    os.execve(piact, [piact, "vim", *sys.argv[1:]], choose_pi(os.environ))
