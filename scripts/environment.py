"""Makes .venv and .tools. Standard library only, since it runs before either exists."""

import fcntl
import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV, TOOLS = ROOT / ".venv", ROOT / ".tools"
PYTHON = VENV / "bin/python"
CONDA_PACKAGES = ["nodejs=24", "nvim", "tmux", "ripgrep", "fd-find"]
NPM_PACKAGES = ["@earendil-works/pi-coding-agent@1.11.0", "@agentclientprotocol/sdk@2.14.0", "acpx@0.19.1"]
# For type-checking the VS Code and Obsidian clients against their editors' published APIs.
TYPE_PACKAGES = ["typescript@5.9", "obsidian@1.4.11", "@types/vscode@1.75", "@types/node@18"]


def make_venv(extra: str = "") -> None:
    """Install this checkout, editable, into .venv."""

    def install() -> None:
        if not _venv_works():
            _run(sys.executable, "-m", "venv", "--clear", VENV)
        target = f"{ROOT}[{extra}]" if extra else ROOT
        _run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", target)

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    programs = [PYTHON, VENV / "bin/piact"]
    _once("piact and its Python packages", VENV / f".installed{extra}", project, programs, install)


def make_tools() -> None:
    """Install the real programs that the tests drive, and put them on this process's PATH."""
    conda, npm, types = TOOLS / "conda", TOOLS / "npm", TOOLS / "types"

    def from_conda() -> None:
        shutil.rmtree(conda, ignore_errors=True)
        _run(PYTHON, ROOT / "scripts/conda_install.py", conda, *CONDA_PACKAGES)

    def from_npm(folder: Path = npm, packages: list[str] = NPM_PACKAGES) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        quiet = ["--no-fund", "--no-audit", "--no-update-notifier", "--loglevel=error"]
        _run("npm", "install", "--prefix", folder, "--ignore-scripts", *quiet, *packages)

    for folder, programs, names, packages, install in (
        (conda, "bin", ["node", "npm", "nvim", "tmux", "rg", "fd"], CONDA_PACKAGES, from_conda),
        (npm, "node_modules/.bin", ["pi", "acpx"], NPM_PACKAGES, from_npm),
        (types, "node_modules/.bin", ["tsc"], TYPE_PACKAGES, lambda: from_npm(types, TYPE_PACKAGES)),
    ):
        paths = [folder / programs / name for name in names]
        _once(", ".join(packages), folder / ".installed", packages, paths, install)
        os.environ["PATH"] = f"{folder / programs}{os.pathsep}{os.environ['PATH']}"


def _once(what: str, stamp: Path, recipe: object, programs: list[Path], install: Callable[[], None]) -> None:
    """The stamp is written last, so an install that was cut short is done again."""
    wanted = json.dumps([str(ROOT), recipe])  # a moved checkout's programs point at the old place
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{stamp.parent.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == wanted and all(path.exists() for path in programs):
            return
        print(f"Installing {what} into {stamp.parent.relative_to(ROOT)} ...", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        install()
        stamp.write_text(wanted)


def _venv_works() -> bool:
    try:
        made_here = os.fsencode(VENV) in (VENV / "bin/activate").read_bytes()
        return made_here and not subprocess.run([PYTHON, "-m", "pip", "-V"], capture_output=True).returncode
    except OSError:
        return False


def _run(*command: str | Path) -> None:
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit(
            f"Set-up failed at: {shlex.join(map(str, command))}\nFix the cause above, and run this again."
        )
