"""The commands that pi's own terminal has, and RPC mode lacks."""

import re
from pathlib import Path

import trio

from actors import reading, wire
from actors.errors import Refused
from actors.live import Live
from actors.slash.registry import built_in, given_or_picked, one_of, pick

QUEUE_MODES = ("all", "one-at-a-time")


@built_in()
async def help(live: Live, _: str) -> str:
    """List the commands"""
    commands = sorted(live.info.commands, key=lambda command: command.name)
    return "The commands:" + "".join(f"\n- /{one.name}: {one.description}".rstrip(": ") for one in commands)


@built_in("instructions for the summary", alone=True)
async def compact(live: Live, instructions: str) -> str:
    """Summarise the conversation, to free the model's context"""
    await live.pi.call("compact", **{"customInstructions": instructions} if instructions else {})
    return ""  # pi's own events tell


@built_in("on, off or toggle")
async def autocompact(live: Live, choice: str) -> str:
    """Turn automatic compaction on or off, in pi's global settings"""
    choice = one_of(choice or "toggle", ("on", "off", "toggle"))
    enabled = not live.info.auto_compaction if choice == "toggle" else choice == "on"
    await live.pi.call("set_auto_compaction", enabled=enabled)
    if (await live.pi.call("get_state"))["autoCompactionEnabled"] != enabled:
        return "That is saved, but compaction.enabled in this project's .pi/settings.json beats it."
    return f"Turned automatic compaction {'on' if enabled else 'off'}, in pi's global settings."


@built_in()
async def export(live: Live, _: str) -> str:
    """Save the conversation as an HTML file in its folder"""
    name = re.sub(r"[^\w.-]", "_", live.stored.id)
    saved = await live.pi.call(
        "export_html", outputPath=str(Path(live.stored.cwd, f"pi-session-{name}.html"))
    )
    return f"Exported to {saved['path']}"


@built_in()
async def session(live: Live, _: str) -> str:
    """Show the conversation's file, size and cost"""
    stats = await live.pi.call("get_session_stats")
    tokens, used = stats["tokens"], live.info.tokens
    context = f"Context: {used:,} of {live.info.context_window:,} tokens\n" if used else ""
    return (
        f"Conversation: {live.stored.id}\nFile: {live.stored.path}\nFolder: {live.stored.cwd}\n"
        f"Messages: {stats['totalMessages']:,}, with {stats['toolCalls']:,} tool calls\n"
        f"Tokens: {tokens['input']:,} in, {tokens['output']:,} out, {tokens['cacheRead']:,} from the cache\n"
        f"{context}Cost: ${stats['cost']:.4f}"
    )


@built_in("the new name")
async def name(live: Live, wanted: str) -> str:
    """Name the conversation"""
    if not wanted:
        return f"The name is {live.info.name}." if live.info.name else "No name yet. Give one: /name NAME"
    await live.pi.call("set_session_name", name=wanted)
    return f"Named the conversation {wanted}."


@built_in("all or one-at-a-time")
async def steering(live: Live, mode: str) -> str:
    """Show or set how steering messages reach the model, in pi's global settings"""
    if mode:
        await live.pi.call("set_steering_mode", mode=one_of(mode, QUEUE_MODES))
    return f"Steering mode: {mode.lower() or live.info.steering_mode}"


@built_in("all or one-at-a-time")
async def follow_up(live: Live, mode: str) -> str:
    """Show or set how extensions' follow-ups reach the model, in pi's global settings"""
    if mode:
        await live.pi.call("set_follow_up_mode", mode=one_of(mode, QUEUE_MODES))
    return f"Follow-up mode: {mode.lower() or live.info.follow_up_mode}"


@built_in()
async def changelog(live: Live, _: str) -> str:
    """Show what is new in the installed pi"""
    path = trio.Path(live.package_dir, "CHANGELOG.md")
    try:
        releases = (await path.read_text(encoding="utf-8", errors="replace")).split("\n## ")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None
    plain = re.sub(r"\[([^]]*)\]\([^)]*\)|^#+ |\*\*", r"\1", "\n".join([*releases[1:4], ""]), flags=re.M)
    return plain[:20_000].rpartition("\n")[0] + f"\nThe rest is in {path}"


@built_in("provider/id, or part of a name")
async def model(live: Live, wanted: str) -> str:
    """Choose this conversation's model"""
    ids = [model.id for model in live.info.models]
    exact = [id for id in ids if wanted.lower() in (id.lower(), id.lower().partition("/")[2])]
    matches = exact or [id for id in ids if wanted.lower() in id.lower()]
    if not matches:
        raise Refused(f"No model that you have credentials for matches {wanted!r}. /model lists them.")
    title = f"Model (now {live.info.model or 'none'})"
    chosen = matches[0] if wanted and len(matches) == 1 else await pick(live, title, matches)
    if chosen:
        await live.set_model(chosen)
    return f"Model: {chosen or live.info.model}"


@built_in("a level")
async def thinking(live: Live, level: str) -> str:
    """Choose how hard the model thinks in this conversation"""
    if level := await given_or_picked(live, level, "Thinking", live.info.thinking_levels):
        await live.pi.call("set_thinking_level", level=level)
    return f"Thinking: {level or live.info.thinking}"


@built_in(alone=True)
async def retry(live: Live, _: str) -> str:
    """Continue a turn that failed or was cut off, without sending it again"""
    if not (last := await trio.to_thread.run_sync(_last_message, live.stored.path)):
        raise Refused("There is no turn to continue yet.")
    # pi leaves a failed answer out of the next request. Any other would end it, which providers may refuse.
    answered = last.stop_reason in ("stop", "length")
    await live.pi.operate("continue", text="Go on from where you stopped." if answered else "").wait()
    return ""


def _last_message(path: Path) -> wire.Message | None:
    """Of the live branch. Only the file's end is parsed."""
    wanted: str | None = ""
    for entry in reading.entries(reversed(path.read_bytes().split(b"\n"))):
        if wanted in ("", entry.id):
            if entry.message and entry.message.role != "system":
                return entry.message
            wanted = entry.parent_id
    return None


@built_in(alone=True, renews=True)
async def reload(live: Live, _: str) -> str:
    """Read pi's settings, instructions, extensions, skills and prompt files again"""
    return "pi starts again, with its files as they are now."


@built_in("yes or no", alone=True, renews=True)
async def trust(live: Live, choice: str) -> str:
    """Decide whether pi may load this project's own settings and extensions"""
    question = f"Trust {live.stored.cwd}? Its extensions can run any code."
    if not (choice := await given_or_picked(live, choice, question, ("yes", "no"))):
        return "Nothing was decided."
    await live.pi.operate("trust", trusted=choice == "yes").wait()
    return f"{live.stored.cwd} is {'now' if choice == 'yes' else 'not'} trusted."
