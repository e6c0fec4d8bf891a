"""How an editor wants its pi run. A launch holds an environment, so it is never stored or logged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Launch:
    cwd: str  # for a new conversation; a stored one has its own
    env: Mapping[str, str] = field(repr=False)
    umask: int = 0o022
    args: tuple[str, ...] = ()  # more of pi's flags
    instructions: str = ""  # added to pi's system prompt
    mcp: Mapping[str, Any] = field(default_factory=dict, repr=False)  # as pi's registerMcpServer takes them
    command: tuple[str, ...] = ()  # beats config.toml's
    project: str = ""  # the editor's folder, where that is not `cwd`

    def option(self, flag: str) -> str | None:
        """The value of one of pi's flags."""
        return self.args[self.args.index(flag) + 1] if flag in self.args[:-1] else None
