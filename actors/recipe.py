"""All that is fixed when a pi process starts. A spare serves only a launch whose recipe equals its own."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from actors import config, places, store
from actors.errors import Refused
from actors.launch import Launch

INSTALL = "npm install -g @earendil-works/pi-coding-agent"
GUEST = "extensions/piact.js"  # our own, which `piact setup pi` puts in pi's folder
# Read now: a reinstall may take the file away while this hub still runs.
_EXTENSION = Path(__file__).with_name("extension.mjs").read_bytes()
_SETTINGS = ("settings.json", "models.json", "auth.json", "trust.json", "mcp.json", "extensions")
_PACKAGES = ("npm/package-lock.json", "git")
_CODE = (".js", ".ts", ".mjs", ".cjs")
_MOST_FILES = 2000  # of one folder, which could be a whole repository

Stamp = tuple[int, int] | None


@dataclass(frozen=True, slots=True)
class Recipe:
    command: tuple[str, ...]
    cwd: str
    env: Mapping[str, str] = field(repr=False)
    umask: int
    program: Stamp
    files: Mapping[str, Stamp] = field(repr=False)

    @property
    def outdated(self) -> bool:
        """pi has been reinstalled."""
        return _stamp(self.command[0]) not in (self.program, None)

    def allows_spare(self) -> bool:
        """A spare's own session ends when it is taken or dropped, and an extension may commit at that."""
        for file in (file for file in self.files if file.endswith(_CODE) and not file.endswith(GUEST)):
            with suppress(OSError, ValueError):
                if b"session_shutdown" in Path(file).read_bytes():
                    return False
        return True


def of(launch: Launch) -> Recipe:
    if not os.path.isdir(launch.cwd):
        raise Refused(f"The folder {launch.cwd} is gone. Restore it, or start a conversation in another.")
    name, *arguments = config.command(launch)
    wanted = str(store.resolve(launch, name)) if "/" in name else name
    if not (program := shutil.which(wanted, path=launch.env.get("PATH", os.defpath))):
        raise Refused(
            f"Cannot find `{name}`. Install pi with `{INSTALL}`, put it on the editor's PATH "
            f"(for Zed, run `piact setup zed` again), or set pi_command in {places.config_file()}."
        )
    command = (program, *arguments, "--mode", "rpc", "-e", bundled("piact.mjs", _EXTENSION), *launch.args)
    env = {name: value for name, value in launch.env.items() if name not in places.MARKS}
    files = {file: _stamp(file) for root in _sources(launch) for file in _files(root)}
    return Recipe(command, launch.cwd, env, launch.umask, _stamp(program), files)


def bundled(name: str, source: bytes) -> str:
    """The path of a copy of one of our extensions, which no reinstall can take from a running pi."""
    path = Path(places.state_dir("extension"), hashlib.sha256(source).hexdigest()[:16], name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        store.replace_file(path, source)
    return str(path)


def _sources(launch: Launch) -> Iterator[Path]:
    """What a pi reads only once: it keeps an extension's code even when it changes conversations."""
    for folder in (store.agent_dir(launch), Path(launch.cwd, ".pi")):
        yield from (folder / name for name in _SETTINGS + _PACKAGES)
        for source in store.sources(folder, "extensions", "packages"):
            yield store.resolve(launch, source, folder)
    for flag, value in pairwise(launch.args):
        if flag in ("-e", "--extension"):
            yield store.resolve(launch, value)


def _files(root: Path) -> list[str]:
    found = [] if root.is_dir() else [str(root)]
    for count, (folder, subfolders, names) in enumerate(os.walk(root, followlinks=True)):
        subfolders[:] = [name for name in subfolders if name not in ("node_modules", ".git")]
        found += [f"{folder}/{name}" for name in names if name.endswith((*_CODE, ".json"))]
        if count + len(found) > _MOST_FILES:
            break
    return found


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    # pi itself makes an empty auth.json, which is as good as none.
    return (status.st_ino, status.st_ctime_ns) if status.st_size > len("{}\n") else None
