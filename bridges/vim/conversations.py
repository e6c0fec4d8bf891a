"""Which conversation a chat shows, and how its pi is run."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path

from actors import catalog, reading, store
from actors.errors import Refused
from actors.launch import Launch
from bridges.vim.options import Options
from bridges.vim.protocol import Request

_FILE_NAME = re.compile(r"[~.]*/\S+|\S+\.(md|txt)")  # no one means that as a rule


def id_for(path: str) -> str:
    """vim-pi-chat's id for the conversation about a file or a folder."""
    real = os.fsencode(os.path.realpath(path))
    return f"pchat-{len(real)}-{hashlib.sha256(real).hexdigest()}"


def own_id(request: Request, options: Options) -> str:
    return id_for(_file(request, options) or request.cwd)


def _file(request: Request, options: Options) -> str:
    """The one that a conversation would belong to, if any."""
    return request.file if options.per_file else ""


def choose(request: Request, options: Options, launch: Launch) -> tuple[str, str]:
    """The id to open, and "file" or "folder" if that has a past to resume. Blocks."""
    own, file = own_id(request, options), _file(request, options)
    candidates = [(own, "file" if file else "folder")]
    if file and options.session_fallback_dir:
        candidates.append((id_for(os.path.dirname(file)), "folder"))
    return next(((id, whose) for id, whose in candidates if _has_past(launch, id)), (own, ""))


def _has_past(launch: Launch, id: str) -> bool:
    stored = catalog.find(launch, id)
    try:
        with open(stored.path if stored else os.devnull, "rb") as file:
            return any(entry.message for entry in reading.entries(file))
    except OSError:
        return False


def launch_for(request: Request, options: Options, base: Launch) -> Launch:
    env = {name: value for name, value in {**base.env, **request.env}.items() if value is not None}
    base = replace(base, cwd=request.cwd or base.cwd, env=env)
    args = tuple(arg for arg in options.args if arg != "--no-session")
    chosen = store.resolve(base, options.session_dir)
    if options.session_dir and chosen != store.agent_dir(base) / "sessions":
        args += ("--session-dir", str(chosen))
    instructions = options.master_prompt
    if path := master_file(options, request, base):
        try:
            instructions = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise Refused(f"Cannot read g:pi_chat_master_prompt, {path}: {error.strerror}.") from None
    base = replace(base, project=request.companion or base.cwd)
    return replace(base, cwd=_folder(_file(request, options), base), args=args, instructions=instructions)


def _folder(file: str, editors: Launch) -> str:
    """The nearest to the file that exists, unless the editor's has a .pi, which pi would not look up for."""
    settings = Path(editors.cwd, ".pi")
    is_project = os.path.isdir(settings) and editors.cwd != os.path.realpath(editors.env.get("HOME", "/"))
    if not file or (is_project and Path(file).is_relative_to(editors.cwd)):
        return editors.cwd
    return next(str(above) for above in Path(file).parents if os.path.isdir(above))


def master_file(options: Options, request: Request, launch: Launch) -> Path | None:
    path = store.resolve(launch, options.master_prompt, Path(request.cwd))
    return path if os.path.isfile(path) or _FILE_NAME.fullmatch(options.master_prompt) else None
