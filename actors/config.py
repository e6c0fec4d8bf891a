"""config.toml. It is read again for each pi that starts, so a change needs no restart."""

import shlex
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from actors import places
from actors.errors import Refused
from actors.launch import Launch

ApprovalMode = Literal["off", "edits", "all", "read-only"]


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    pi_command: tuple[str, ...] = Field(default=("pi",), min_length=1)
    approve: ApprovalMode = "off"
    spare: bool = True
    parking: bool = True
    park_after: float = Field(default=600, gt=0)
    keep_live: int = Field(default=3, ge=0)
    max_live: int = Field(default=32, ge=1)
    start_timeout: float = Field(default=60, gt=0)
    frozen_after: float = Field(default=60, gt=0)

    @field_validator("pi_command", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return shlex.split(value) if isinstance(value, str) else value


def load() -> Config:
    path = Path(places.config_file())
    try:
        return Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return Config()
    except ValidationError as error:
        problem = error.errors()[0]
        known = f"There is no such setting. The settings are {', '.join(Config.model_fields)}"
        reason = known if problem["type"] == "extra_forbidden" else problem["msg"]
        raise Refused(f"Fix `{problem['loc'][0]}` in {path}. {reason}.") from None
    except (OSError, ValueError) as error:
        raise Refused(f"Fix {path}, which must be TOML in UTF-8: {error}") from None


def command(launch: Launch) -> tuple[str, ...]:
    """What to run as pi."""
    try:
        return (
            launch.command or tuple(shlex.split(launch.env.get("PIACT_PI_COMMAND", ""))) or load().pi_command
        )
    except ValueError as error:
        raise Refused(f"Fix PIACT_PI_COMMAND, which is read as a shell would: {error}.") from None
