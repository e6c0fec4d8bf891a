"""The user's gitignore-style lists of files that give no context, where pi-ide-context keeps them."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from actors import store
from actors.errors import Refused
from actors.ide.state import Editor
from actors.launch import Launch
from actors.text import decoded

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def excludes(launch: Launch, editor: Editor) -> bool:
    """Raises `Refused` if a list cannot be read."""
    file, project = Path(editor.file), launch.project or launch.cwd
    rules = _read(store.agent_dir(launch) / "ide-context.ignore")
    for root, path in ((Path(project), file), (Path(project).resolve(), file.resolve())):
        if path.is_relative_to(root):
            rules += _read(root / ".pi/ide-context.local.ignore")
            return _matches(rules, path.relative_to(root))
    return _matches(rules, file.relative_to(editor.cwd if file.is_relative_to(editor.cwd) else file.anchor))


def _read(path: Path) -> tuple[str, ...]:
    try:
        return tuple(decoded(path.read_bytes()).lower().splitlines())
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Fix or remove it.") from None


def _matches(rules: tuple[str, ...], path: Path) -> bool:
    """Whatever the case, as in pi-ide-context."""
    return bool(rules) and _compiled(rules).match_file(str(path).lower())


@lru_cache(maxsize=16)
def _compiled(rules: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(rules)
    except ValueError as error:
        raise Refused(f"Fix ide-context.ignore or ide-context.local.ignore: {error}.") from None
