"""config.toml. It is read again for each pi that starts, so a change needs no restart."""

import os
import shlex
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import Literal

from actors import places
from actors.errors import Refused
from actors.launch import Launch

ApprovalMode = Literal["off", "edits", "all", "read-only"]


@dataclass(frozen=True)
class Config:
    pi_command: tuple[str, ...] = field(default=("pi",), metadata={"min_length": 1})
    approve: ApprovalMode = "off"
    spare: bool = True
    parking: bool = True
    park_after: float = field(default=600, metadata={"gt": 0})
    keep_live: int = field(default=2, metadata={"ge": 0})
    max_live: int = field(default=32, metadata={"ge": 1})
    start_timeout: float = field(default=60, metadata={"gt": 0})
    frozen_after: float = field(default=60, metadata={"gt": 0})


def load() -> Config:
    path = Path(places.config_file())
    try:
        return _parse(path.read_text(encoding="utf-8-sig"), path)
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"Fix {path}, which must be TOML in UTF-8: {error}") from None


@lru_cache(maxsize=1)
def _parse(text: str, path: Path) -> Config:
    import tomllib  # these would hold up the first pi of a user who has no such file

    from pydantic import TypeAdapter, ValidationError

    values, names = tomllib.loads(text), [setting.name for setting in fields(Config)]
    if unknown := values.keys() - names:
        raise Refused(f"Fix `{min(unknown)}` in {path}. The only settings are {', '.join(names)}.")
    if isinstance(values.get("pi_command"), str):
        values["pi_command"] = shlex.split(values["pi_command"])
    if isinstance(values.get("approve"), str):
        values["approve"] = values["approve"].lower()
    try:
        return TypeAdapter(Config).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refused(f"Fix `{problem['loc'][0]}` in {path}. {problem['msg']}.") from None


def command(launch: Launch) -> tuple[str, ...]:
    """What to run as pi."""
    try:
        program, *arguments = (
            launch.command or shlex.split(launch.env.get("PIACT_PI_COMMAND", "")) or load().pi_command
        )
    except ValueError as error:
        raise Refused(f"Fix PIACT_PI_COMMAND, which is read as a shell would: {error}.") from None
    return (os.path.expanduser(program), *arguments)
