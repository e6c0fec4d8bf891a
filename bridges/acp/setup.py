"""`piact setup zed`: our entry in Zed's settings."""

import json
import os
import shutil
import stat
import sys
from pathlib import Path

from actors import config, jsonc, places, recipe, store
from actors.errors import Refused
from actors.view import Json
from bridges.acp import finding

NAME = "piact"
_SERVERS = "agent_servers"
_ENTRY = (_SERVERS, NAME)
_CARRIED = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "PIACT_PI_COMMAND")  # paths, never secrets


def settings_file() -> Path:
    configs = Path.home() / ".config" if sys.platform == "darwin" else Path(places.config_file()).parents[1]
    return configs / "zed/settings.json"


def agents() -> Json:
    """The agent servers in Zed's settings."""
    return _read(settings_file())[1]


def setup(remove: bool) -> str:
    path = settings_file()
    text, servers = _read(path)
    if NAME in servers and not is_ours(servers[NAME]):
        raise Refused(f'The agent "{NAME}" in {path} does not run `piact acp`. Rename it, and try again.')
    if remove:
        if NAME not in servers:
            return f"piact is not in {path}."
        text = jsonc.remove(text, _ENTRY)
        _write(path, jsonc.remove(text, (_SERVERS,)) if jsonc.is_bare(text, _SERVERS) else text)
        return f"Removed piact from {path}."
    launch = finding.own_launch()  # a Zed started from an icon may lack pi and Node on its PATH
    pi, node = (
        shutil.which(name, path=launch.env.get("PATH")) for name in (config.command(launch)[0], "node")
    )
    changed = _with_entry(text, servers.get(NAME), [pi, node])
    if changed == text:
        done = "piact is already in"
    else:
        _write(path, changed)
        done = "Updated piact in" if NAME in servers else "Added piact to"
    if not pi:
        return f"{done} {path}.\nBut pi was not found. Run `{recipe.INSTALL}`, and then this again."
    return f"{done} {path}.\nIn Zed's agent panel, press + and choose {NAME}."


def is_ours(entry: object) -> bool:
    match entry:
        case {"command": str(command), "args": list(args)}:
            return "acp" in args and (os.path.basename(command) == NAME or NAME in args)
    return False


def _with_entry(text: str, old: Json | None, programs: list[str | None]) -> str:
    folders = dict.fromkeys(os.path.dirname(os.path.abspath(program)) for program in programs if program)
    env = {name: os.environ[name] for name in _CARRIED if name in os.environ}
    if folders:
        env[finding.PATH_VARIABLE] = os.pathsep.join(folders)
    script = Path(sys.executable).with_name(NAME)
    command, *args = [str(script), "acp"] if script.exists() else [sys.executable, *places.RUN_PIACT, "acp"]
    if old is None:
        return jsonc.put(text, _ENTRY, {"type": "custom", "command": command, "args": args, "env": env})
    if old.get("command") != command:  # the user's own arguments after `acp` stay
        args += old["args"][old["args"].index("acp") + 1 :]
        text = jsonc.put(jsonc.put(text, (*_ENTRY, "command"), command), (*_ENTRY, "args"), args)
    for name, value in env.items():
        text = jsonc.put(text, (*_ENTRY, "env", name), value)
    return text


def _read(path: Path) -> tuple[str, Json]:
    try:
        text = path.read_bytes().decode()
        settings = jsonc.loads(text)
    except FileNotFoundError:
        return "", {}
    except json.JSONDecodeError as error:
        raise Refused(f"Fix line {error.lineno} of {path}, and try again: {error.msg}.") from None
    except UnicodeDecodeError:
        raise Refused(f"Save {path} as UTF-8, and try again.") from None
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None
    servers = (settings.get(_SERVERS) or {}) if isinstance(settings, dict) else None
    if not isinstance(servers, dict):
        raise Refused(f'Fix {path}, and try again: it and its "{_SERVERS}" must be JSON objects.')
    return text, servers


def _write(path: Path, text: str) -> None:
    file = path.resolve()  # a link into a dotfiles folder stays a link
    try:
        mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o600
        file.parent.mkdir(parents=True, exist_ok=True)
        store.replace_file(file, text.encode())
        file.chmod(mode)
    except OSError as error:
        raise Refused(f"Cannot write {file}: {error.strerror}. Make it writable, and try again.") from None
