"""The `g:pi_chat_*` options. A bad one is named, and its default is used."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveFloat, ValidationError

from actors.view import Json


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    args: tuple[str, ...] = ()
    no_session: bool = False
    streaming_behavior: Literal["followUp", "steer"] = "followUp"
    show_thinking: bool = False
    context_file: bool = True
    master_prompt: str = ""
    tool_diff: bool = True
    tool_diff_max: NonNegativeInt = 200
    tool_output: NonNegativeInt = 5
    run_timeout: NonNegativeFloat = 300
    per_file: bool = True
    session_resume: bool = True
    session_fallback_dir: bool = True
    session_dir: str = ""
    resume_max_messages: NonNegativeInt = 50

    # The plugin needs these before the hub has answered, so it has their defaults. Here they are checked.
    split: Literal["vsplit", "split", "new"] | None = None
    width: PositiveFloat | None = None
    thinking_height: NonNegativeFloat | None = None
    map: str | None = None
    markdown: int | None = None
    track_files: int | None = None
    quit_with_last_window: int | None = None
    autosave_context: int | None = None


def read(values: Json) -> tuple[Options, dict[str, str]]:
    """The options, and a complaint for each bad one, by name."""
    try:
        return Options.model_validate(values), {}
    except ValidationError as error:
        complaints = {}
        for problem in error.errors():
            name = str(problem["loc"][0])
            reason = problem["msg"].replace("Input", "It").replace("tuple", "list")
            if problem["type"] == "extra_forbidden":
                reason = "There is no such option"
            value = json.dumps(values[name], ensure_ascii=False)
            complaints[name] = f"Ignored g:pi_chat_{name} = {value}. {reason}; see :help piact-options."
        return Options.model_validate({k: v for k, v in values.items() if k not in complaints}), complaints
