"""What pi's own terminal lists when it starts. Reads the disk."""

from collections.abc import Sequence
from pathlib import Path

from actors import store
from actors.launch import Launch
from actors.text import code
from actors.view import Info

_CONTEXT_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")  # a folder's first one counts


def listing(launch: Launch, info: Info, folders: list[str]) -> str:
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
