"""`piact setup vim` and `piact setup nvim`: a native package that loads the plugin from this piact."""

import os
from contextlib import suppress
from pathlib import Path

from actors.errors import Refused
from bridges.vim.editor import PLUGIN, literal, own_command

SIGNATURE = '" Written by `piact setup`'
# A loader and not a copy, so that an upgrade of piact is an upgrade of the plugin.
LOADER = """\
{signature}, format 1. `piact setup {editor} --remove` removes it.
let s:plugin = {plugin}
if filereadable(s:plugin)
  let g:piact_command = get(g:, 'piact_command', {command})
  execute 'source' fnameescape(s:plugin)
else
  command! -nargs=* PiOpen echomsg 'piact has moved or gone. Run `piact setup {editor}` again.'
endif
"""


def setup(editor: str, remove: bool) -> str:
    home = _user_folder(editor)
    package = home / "pack/piact/start/piact"
    # lazy.nvim loads no native packages, but keeps Neovim's site folder on 'runtimepath'.
    loaders = [root / "plugin/piact.vim" for root in ([package, home] if editor == "nvim" else [package])]
    text = LOADER.format(signature=SIGNATURE, editor=editor, plugin=literal(PLUGIN), command=own_command())
    try:
        found = {loader: os.fsdecode(loader.read_bytes()) for loader in loaders if loader.exists()}
        for loader, old in found.items():
            if not old.lstrip("\ufeff").startswith(SIGNATURE):
                raise Refused(f"piact did not write {loader}. Move it away, and try again.")
        if remove:
            for loader in found:
                _remove(loader, home)
            return f"{'Removed the plugin from' if found else 'The plugin is not installed in'} {package}."
        if found == dict.fromkeys(loaders, text):
            return f"The plugin is already installed in {package}."
        for loader in loaders:
            loader.parent.mkdir(parents=True, exist_ok=True)
            loader.write_bytes(os.fsencode(text))
    except OSError as error:
        raise Refused(f"Cannot change {error.filename}: {error.strerror}.") from None
    return f"Installed the plugin in {package}. Start {editor} and run :PiOpen, or :help piact."


def _remove(loader: Path, home: Path) -> None:
    loader.unlink()
    with suppress(OSError):  # a folder that holds something else stays
        for folder in loader.relative_to(home).parents[:-1]:
            (home / folder).rmdir()


def _user_folder(editor: str) -> Path:
    """One that is in the editor's default 'packpath'."""
    home = Path.home()
    if editor == "nvim":
        data = os.environ.get("XDG_DATA_HOME") or home / ".local/share"
        return Path(data, os.environ.get("NVIM_APPNAME") or "nvim", "site")
    # Vim 9.1 moves to the XDG folder when its vimrc is there and nowhere else.
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "vim")
    classic = (home / ".vimrc").exists() or (home / ".vim/vimrc").exists()
    return xdg if (xdg / "vimrc").exists() and not classic else home / ".vim"
