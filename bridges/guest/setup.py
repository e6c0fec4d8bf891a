"""`piact setup pi`: a copy of the shim among the user's extensions, which works even if piact has gone."""

import json
import os
import sys
from pathlib import Path

from actors import places, recipe, store
from actors.errors import Refused
from actors.launch import Launch
from bridges.doctor import old_packages

SIGNATURE = "// Written by `piact setup pi`"


def setup(remove: bool) -> str:
    launch = Launch(os.getcwd(), dict(os.environ))
    path = store.agent_dir(launch) / recipe.GUEST
    old = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else None
    if old is not None and not old.startswith(SIGNATURE):
        raise Refused(f"piact did not write {path}. Move it away, and try again.")
    if remove:
        path.unlink(missing_ok=True)
        return f"Removed {path}." if old else f"There is no {path}."
    command = json.dumps([sys.executable, *places.RUN_PIACT])
    shim = Path(__file__).with_name("shim.js").read_text(encoding="utf-8").replace('["piact"]', command, 1)
    if old != shim:
        path.parent.mkdir(parents=True, exist_ok=True)
        store.replace_file(path, shim.encode())
    done = f"{path} is up to date." if old == shim else f"Installed {path}."
    lines = [f"{done} Start pi, or /reload it, for /ide, /context and /companion."]
    for clash in old_packages(launch):
        lines.append(f"{clash.text} {clash.fix} Until then, ours begins with /piact- instead.")
    return "\n".join(lines)
