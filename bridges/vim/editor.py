"""`piact vim` and `piact nvim`: the user's own editor, with the plugin loaded and the chat open."""

import os
import sys

from actors.errors import Refused

RUNTIME = os.path.join(os.path.dirname(os.path.abspath(__file__)), "runtime")
PLUGIN = os.path.join(RUNTIME, "plugin", "piact.vim")
NEEDED = {"vim": "Vim 9.0", "nvim": "Neovim 0.10"}


def literal(text: str) -> str:
    """A Vimscript string that holds exactly `text`."""
    return "'" + text.replace("'", "''").replace("\n", "'.\"\\n\".'") + "'"


def own_command() -> str:
    """A Vimscript list that runs this very piact."""
    return f"[{literal(sys.executable)}, '-I', '-m', 'piact']"


def launch(editor: str, args: list[str]) -> int:
    # With no locale Vim falls back to Latin-1, which has none of the chat's glyphs.
    before = f"let g:piact_command = {own_command()} | if &enc ==# 'latin1' | set enc=utf-8 | endif"
    # After the vimrc, since a plugin manager may reset 'runtimepath'.
    after = f"execute 'source' fnameescape({literal(PLUGIN)}) | call piact#launch()"
    try:
        os.execvp(editor, [editor, "-N", "--cmd", before, "-c", after, *args])
    except OSError as error:
        fix = f"Install {NEEDED[editor]} or newer, and put it on PATH."
        raise Refused(f"Cannot run `{editor}`: {error.strerror}. {fix}") from None
