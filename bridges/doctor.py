"""`piact doctor`: checks what piact depends on, and gives the fix for each fault. It changes nothing."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import trio

from actors import config, greeting, places, recipe, store
from actors.errors import Refused
from actors.launch import Launch
from actors.pi import Died, Pi
from actors.spawn import spawn
from bridges import control
from bridges.acp import setup
from bridges.acp.finding import own_launch

TIMEOUT = 60
OLDEST_PI = ".".join(map(str, greeting.OLDEST_PI))
OLDEST_NODE, OLDEST_VIM, OLDEST_NEOVIM = "22.19", "9.0", "0.10"
_MEND = "Run `pi` here, and mend or remove the extension or setting that it names."
_OLD_PACKAGES = {"pi-ide-context": "/ide", "pi-companion": "/companion"}
_VIM_FOLDERS = (".vim", ".config/vim")
_VIM_PLUGIN_PLACES = ("", "pack/*/start/*/", "plugged/*/", "bundle/*/")


@dataclass(frozen=True, slots=True)
class Finding:
    verdict: Literal["ok", "note", "FAULT"]
    text: str
    fix: str = ""


def doctor() -> int:
    launch, faults = own_launch(), 0
    checks: dict[str, Callable[[Launch], Iterator[Finding]]] = {
        "Node": _node,
        "pi": _pi,
        "Vim": _vim,
        "Neovim": _neovim,
        "Zed": _zed,
        "hub": _hub,
        "old tools": _old_tools,
    }
    for subject, check in checks.items():
        try:
            findings = list(check(launch))
        except Refused as error:
            findings = [Finding("FAULT", str(error))]
        for finding in findings:
            fix = f"\n{'':17}Fix: {finding.fix}" if finding.fix else ""
            print(f"{finding.verdict:6} {subject:9} {finding.text}{fix}", flush=True)
            faults += finding.verdict == "FAULT"
    print(f"\n{faults} to fix." if faults else "\nNothing to fix.")
    return int(faults > 0)


def _output(launch: Launch, *command: str) -> str | None:
    """None: there is no such program."""
    try:
        done = subprocess.run(
            command, env=launch.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT
        )
    except FileNotFoundError:
        return None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refused(f"Cannot run {command[0]}: {error}. Install it again.") from None
    return (done.stderr if done.returncode else done.stdout or done.stderr).decode(errors="replace").strip()


def _version(output: str, oldest: str, fix: str) -> Finding:
    if not (found := re.search(r"(?<![^\sv])\d+(\.\d+)+", output.partition("\n")[0])):
        return Finding("FAULT", f"It does not tell its version: {output[-500:]}", fix)
    if [int(n) for n in found[0].split(".")] < [int(n) for n in oldest.split(".")]:
        return Finding("FAULT", f"{found[0]} is too old: piact needs {oldest} or newer.", fix)
    return Finding("ok", found[0])


def _node(launch: Launch) -> Iterator[Finding]:
    fix = f"Install Node.js {OLDEST_NODE} or newer."
    output = _output(launch, "node", "--version")
    # pi also comes as one program that needs no Node, and the next check tries it.
    yield Finding("note", "Not on PATH.", fix) if output is None else _version(output, OLDEST_NODE, fix)


def _pi(launch: Launch) -> Iterator[Finding]:
    config.load()
    command = config.command(launch)
    if (output := _output(launch, *command, "--version")) is None:
        fix = f"Run `{recipe.INSTALL}`, or set pi_command in {places.config_file()}."
        yield Finding("FAULT", f"There is no program {command[0]}.", fix)
        return
    if "Node.js v" in output and next(_node(launch)).verdict == "FAULT":
        yield Finding("note", "It does not run on that Node.")
        return
    yield (version := _version(output, OLDEST_PI, f"Run `{recipe.INSTALL}`."))
    if version.verdict == "ok":
        yield trio.run(_credentials, launch)


async def _credentials(launch: Launch) -> Finding:
    """Starts pi as the hub does, which also shows an extension that breaks it."""
    pi = Pi(spawn(recipe.of(launch), session=None))
    finding = Finding("FAULT", f"It was not ready after {TIMEOUT} s.", _MEND)
    try:
        with trio.move_on_after(TIMEOUT):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(pi.serve, _ignore)
                if count := len((await pi.call("get_available_models"))["models"]):
                    finding = Finding("ok", f"Models with credentials: {count}")
                else:
                    finding = Finding("FAULT", "No model has credentials.", "Run `pi`, and type /login.")
                nursery.cancel_scope.cancel()
    except* (Died, Refused):
        finding = Finding("FAULT", f"It does not start. {pi.last_words}", _MEND)
    finally:
        await pi.end()
    return finding


async def _ignore(records: object) -> None:
    """What extensions say as they start is not for us."""


def _vim(launch: Launch) -> Iterator[Finding]:
    fix = f"To use `piact vim`, install Vim {OLDEST_VIM} or newer with +job, +channel and +popupwin."
    if (output := _output(launch, "vim", "--version")) is None:
        yield Finding("note", "Not on PATH.")
    elif output.startswith("NVIM"):
        yield Finding("ok", "It is Neovim.")
    elif {"+job", "+channel", "+popupwin"} <= set(output.split()):
        yield _version(output, OLDEST_VIM, fix)
    else:
        yield Finding("FAULT", "It was built without a feature that the plugin needs.", fix)


def _neovim(launch: Launch) -> Iterator[Finding]:
    output = _output(launch, "nvim", "--version")
    fix = f"To use `piact nvim`, install Neovim {OLDEST_NEOVIM} or newer."
    yield Finding("note", "Not on PATH.") if output is None else _version(output, OLDEST_NEOVIM, fix)


def _zed(launch: Launch) -> Iterator[Finding]:
    entries = [entry for entry in setup.agents().values() if setup.is_ours(entry)]
    fix = "Run `piact setup zed`."
    if not entries:
        yield Finding("note", f"piact is not in {setup.settings_file()}.", fix)
    for entry in entries:
        command = str(entry.get("command"))
        found = shutil.which(command)
        yield Finding("ok", f"It runs {command}") if found else Finding("FAULT", f"{command} is gone.", fix)


def _hub(launch: Launch) -> Iterator[Finding]:
    try:
        status = control.ask("ps")
    except OSError as error:
        fix = "Make that folder writable, or point XDG_STATE_HOME at one that is."
        yield Finding("FAULT", f"Cannot use {error.filename}: {error.strerror}.", fix)
    else:
        yield Finding("ok", f"Running, pid {status['hub']['pid']}." if status else "An editor will start it.")


def _old_tools(launch: Launch) -> Iterator[Finding]:
    yield from [*_old_plugin(), *old_packages(launch), *_old_adapter()] or [
        Finding("ok", "None is installed.")
    ]


def _old_plugin() -> Iterator[Finding]:
    for folder in _VIM_FOLDERS:
        for place in _VIM_PLUGIN_PLACES:
            for file in Path.home().glob(f"{folder}/{place}plugin/pi_chat.vim"):
                fix = f"Remove {file.parents[1] if place else file}, and its line in your vimrc."
                yield Finding("FAULT", "vim-pi-chat defines the same :Pi commands.", fix)


def old_packages(launch: Launch) -> Iterator[Finding]:
    for folder, flag in ((store.agent_dir(launch), ""), (Path(launch.cwd, ".pi"), " -l")):
        for source in store.sources(folder, "packages"):
            for name, command in _OLD_PACKAGES.items():
                if name in source:
                    local = store.resolve(launch, source, folder)  # `pi remove` starts from another folder
                    typed = shlex.quote(os.path.normpath(local) if local.exists() else source)
                    yield Finding("FAULT", f"{name} also takes {command}.", f"Run `pi remove{flag} {typed}`.")


def _old_adapter() -> Iterator[Finding]:
    with suppress(Refused):  # the check of Zed has told of it
        for name, entry in setup.agents().items():
            if "pi-acp" in f"{name} {entry}" and not setup.is_ours(entry):
                text = (
                    f'pi-acp is Zed\'s agent "{name}". It takes no lock, so a thread open in both would fork.'
                )
                yield Finding("note", text, f"Use one at a time, or remove it from {setup.settings_file()}.")
