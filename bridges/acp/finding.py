"""Finds pi for an editor that was started from a desktop icon, and so may lack it on its PATH."""

import os
import shutil
from dataclasses import replace

from actors import places
from actors.launch import Launch

PATH_VARIABLE = "PIACT_PATH"


def finding_pi(launch: Launch) -> Launch:
    """Where the editor's PATH has a pi, its programs come first; otherwise those that set-up found."""
    if command := launch.env.get("PI_ACP_PI_COMMAND"):
        launch = replace(launch, command=(command,))
    if recorded := launch.env.get(PATH_VARIABLE):
        own = launch.env.get("PATH", os.defpath)
        paths = (own, recorded) if shutil.which("pi", path=own) else (recorded, own)
        launch = replace(launch, env={**launch.env, "PATH": os.pathsep.join(paths)})
    return launch


def own_launch() -> Launch:
    """With this process's folder and environment."""
    return finding_pi(Launch(os.getcwd(), dict(os.environ), places.umask()))
