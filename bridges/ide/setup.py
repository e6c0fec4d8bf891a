"""`piact setup vscode` and `piact setup obsidian`. Each client is one script, joined here from its parts."""

import json
import shutil
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

from actors import jsonc, places, store
from actors.errors import Refused
from actors.ide import secrets
from actors.text import one_line
from bridges import __version__

HERE = Path(__file__).parent
VSCODES = ("code", "code-insiders", "codium", "cursor", "code-server")
NAME = "piact"
ABOUT = {"version": __version__, "description": "Tells pi which file, cursor and selection you are at."}
PATIENCE = 120


def script(client: str) -> str:
    """Obsidian loads one file, which can require no other."""
    shared = (HERE / "state.js").read_text().replace("module.exports =", "return")
    shared = shared.replace('["SECRET FILES"]', json.dumps(secrets.PATTERNS))
    return (HERE / f"{client}.js").read_text().replace('require("./state.js")', f"(() => {{\n{shared}}})()")


def vscode(remove: bool) -> str:
    programs = [name for name in VSCODES if shutil.which(name)]
    if remove:
        having = [name for name in programs if f"{NAME}.{NAME}" in _run(name, "--list-extensions").split()]
        for name in having:
            _run(name, "--uninstall-extension", f"{NAME}.{NAME}")
        return f"Removed the extension from {', '.join(having)}." if having else "No VS Code on PATH has it."
    package = _vsix()
    if not programs:
        raise Refused(
            f"None of {', '.join(VSCODES)} is on PATH. Put one there, or in VS Code run "
            f"“Extensions: Install from VSIX” and choose {package}."
        )
    for name in programs:
        _run(name, "--install-extension", str(package), "--force")
    return f"Installed the extension in {', '.join(programs)}. Reload its windows, then type /ide in a chat."


def _vsix() -> Path:
    manifest = {"name": NAME, "publisher": NAME, **ABOUT, "license": "MIT", "main": "main.js"}
    wishes = {
        "engines": {"vscode": "^1.75.0"},
        "activationEvents": ["onStartupFinished"],
        "extensionKind": ["workspace"],  # on the machine that has the files, and pi
        "capabilities": {"untrustedWorkspaces": {"supported": True}},
    }
    path = Path(places.state_dir(), f"{NAME}.vsix")
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest | wishes, indent=2))
        package.writestr("extension/main.js", script("vscode"))
    return path


def _run(*command: str) -> str:
    try:
        done = subprocess.run(command, input="", capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        raise Refused(f"`{command[0]}` gave no answer in {PATIENCE} s. Try again.") from None
    if done.returncode:
        raise Refused(f"`{' '.join(command[:2])}` failed: {one_line(done.stderr or done.stdout, 600)}")
    return done.stdout


def obsidian(vault: str | None, remove: bool) -> str:
    if not vault:
        raise Refused("Name the vault's folder: piact setup obsidian VAULT")
    if not (settings := Path(vault, ".obsidian").expanduser()).is_dir():
        raise Refused(f"{vault} is no vault, since it has no .obsidian folder. Open it in Obsidian first.")
    folder, listed = settings / "plugins" / NAME, settings / "community-plugins.json"
    enabled = _enabled(listed)
    if remove:
        for name in ("main.js", "manifest.json"):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # a folder that holds something else stays
            folder.rmdir()
    else:
        manifest = {"id": NAME, "name": NAME, **ABOUT, "author": NAME, "minAppVersion": "1.4.0"}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "manifest.json").write_text(json.dumps(manifest | {"isDesktopOnly": True}, indent=2))
        (folder / "main.js").write_text(script("obsidian"))
    if (NAME in enabled) == remove:
        wanted = [name for name in enabled if name != NAME] if remove else [*enabled, NAME]
        store.replace_file(listed.resolve(), json.dumps(wanted, indent=2).encode())
    if remove:
        return f"The plugin is no longer in {vault}."
    return f"Installed the plugin in {folder}. Restart Obsidian, with community plugins turned on."


def _enabled(listed: Path) -> list[object]:
    with suppress(ValueError):
        value = jsonc.loads(listed.read_text(encoding="utf-8")) if listed.exists() else []
        if isinstance(value, list) or value == {}:
            return list(value)
    raise Refused(f"Fix {listed}, which must be a JSON list in UTF-8, and try again. Nothing was changed.")
