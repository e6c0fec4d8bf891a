"""The user's gitignore-style lists of files that give no context, where pi-ide-context keeps them."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from actors import store
from actors.errors import Refused
from actors.ide.state import Editor
from actors.launch import Launch

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def excludes(launch: Launch, editor: Editor) -> bool:
    """By its own name, or by that of the file that it links to. Raises `Refused` if a list cannot be read."""
    rules = _read(store.agent_dir(launch) / "ide-context.ignore")
    named = (editor.file, launch.project or launch.cwd, editor.cwd)
    return any(_excludes(rules, *map(Path, paths)) for paths in (named, map(os.path.realpath, named)))


def _excludes(rules: tuple[str, ...], file: Path, project: Path, editors_folder: Path) -> bool:
    """Whatever the case, as in pi-ide-context."""
    root = next((one for one in (project, editors_folder) if file.is_relative_to(one)), file.anchor)
    if root == project:
        rules += _read(project / ".pi/ide-context.local.ignore")
    return bool(rules) and _compiled(rules).match_file(str(file.relative_to(root)).lower())


def _read(path: Path) -> tuple[str, ...]:
    try:
        return tuple(path.read_text(encoding="utf-8-sig").lower().splitlines())
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except UnicodeDecodeError:
        raise Refused(f"Save {path} as UTF-8.") from None
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Fix or remove it.") from None


@lru_cache(maxsize=16)
def _compiled(rules: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(rules)
    except ValueError as error:
        raise Refused(f"Fix ide-context.ignore or ide-context.local.ignore: {error}.") from None
