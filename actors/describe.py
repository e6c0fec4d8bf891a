"""What pi, or its file, says about a conversation."""

from collections.abc import Iterable
from dataclasses import replace

from actors import messages as m
from actors import slash, wire
from actors.live import Live
from actors.pi import Pi
from actors.view import Command, Info, Json, Model


def _model_id(model: Json) -> str:
    return f"{model['provider']}/{model['id']}"


def stored(entries: Iterable[wire.Entry], info: Info) -> Info:
    for entry in entries:
        if entry.type == "session_info":
            info = replace(info, name=entry.name or "")
        elif entry.type == "model_change":
            info = replace(info, model=f"{entry.provider}/{entry.model_id}")
        elif entry.type == "thinking_level_change":
            info = replace(info, thinking=entry.thinking_level)
    return info


async def first(pi: Pi, info: Info) -> Info:
    models = pi.request("get_available_models")
    info = await changeable(pi, info)
    listed = (await models.wait())["models"]
    return replace(
        info, models=tuple(Model(_model_id(model), model.get("name") or model["id"]) for model in listed)
    )


async def again(live: Live) -> None:
    old, live.info = live.info, await changeable(live.pi, live.info)
    if (old.model, old.thinking) != (live.info.model, live.info.thinking):
        await live.warn_if_refused(live.choose("model", f"{live.info.model} {live.info.thinking}"))
    await live.conversation.tell(m.Described(live.info))


async def changeable(pi: Pi, info: Info) -> Info:
    """All that a turn can change."""
    questions = ("get_state", "get_session_stats", "get_available_thinking_levels", "get_commands")
    replies = [pi.request(question) for question in questions]  # all at once, for one round trip
    state, stats, levels, listed = [await reply.wait() for reply in replies]
    model = state.get("model") or {"provider": "unknown"}
    theirs = [
        Command(
            command["name"],
            command.get("description") or "",
            command["source"],
            path=(command.get("sourceInfo") or {}).get("path", ""),
        )
        for command in listed["commands"]
        if command["name"] != "piact"
    ]
    built_in = slash.listed()
    taken = {command.name for command in built_in}
    return replace(
        info,
        name=state.get("sessionName") or "",
        model="" if model["provider"] == "unknown" else _model_id(model),
        thinking=state.get("thinkingLevel", ""),
        thinking_levels=tuple(levels["levels"]),
        commands=(*built_in, *(command for command in theirs if command.name not in taken)),
        tokens=(stats.get("contextUsage") or {}).get("tokens"),
        sees_images="image" in model.get("input", ["image"]),
        context_window=model.get("contextWindow") or 0,
        cost=stats.get("cost") or 0.0,
        auto_compaction=state.get("autoCompactionEnabled", True),
        steering_mode=state.get("steeringMode", ""),
        follow_up_mode=state.get("followUpMode", ""),
    )
