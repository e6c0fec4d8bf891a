"""What pi's own terminal lists when it starts. Reads the disk."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from actors import store
from actors.launch import Launch
from actors.text import code
from actors.view import Info, Json
from bridges.acp import cards

_CONTEXT_FILES = (
    "AGENTS.override.md",
    "AGENTS.md",
    "AGENTS.MD",
    "CLAUDE.md",
    "CLAUDE.MD",
)  # the first counts


def greeting(
    launch: Launch, info: Info | None, folders: list[str], quiet: object
) -> tuple[str | None, list[Json]]:
    """As text, and as a card."""
    if not info or quiet is True:
        return None, []
    title, body = f"pi {info.version}", "" if quiet == "header" else _listing(launch, info, folders)
    card = cards.note(f"startup-{uuid.uuid4().hex}", title, body)
    return f"{title}\n\n{body}".strip(), [{"sessionUpdate": "tool_call", **card}]


def _listing(launch: Launch, info: Info, folders: list[str]) -> str:
    """As Markdown. A project's own resources show only through pi's commands, since they need trust."""
    agent, cwd = store.agent_dir(launch), Path(launch.cwd)
    firsts = (
        next((path for name in _CONTEXT_FILES if (path := folder / name).is_file()), None)
        for folder in (agent, *reversed(cwd.parents), cwd)
    )
    installed = [
        path for path in agent.glob("extensions/*") if path.suffix in (".js", ".ts") or path.is_dir()
    ]
    commanding = [Path(c.path) for c in info.commands if c.source == "extension" and c.path]
    sections: dict[str, Sequence[object]] = {
        "Context": [path for path in firsts if path],
        "Folders": folders,
        "Skills": [c.name.removeprefix("skill:") for c in info.commands if c.source == "skill"],
        "Prompts": [f"/{c.name}" for c in info.commands if c.source == "prompt"],
        "Extensions": sorted({*installed, *(path for path in commanding if path.parent not in installed)}),
        "Packages": store.sources(agent, "packages"),
    }
    lines = (
        f"**{title}:** " + ", ".join(code(str(name)) for name in names)
        for title, names in sections.items()
        if names
    )
    return "\n\n".join(lines)
