"""The built-in slash commands. Each is written once, here, and every editor sends it as a prompt."""

from actors.slash import approval, basic, companion, ide, review, tool_hooks  # noqa: F401 (they register)
from actors.slash.registry import CONTEXTS, ONLY_IN_PI, WAKINGS, BuiltIn, find, listed, parse

__all__ = ["CONTEXTS", "ONLY_IN_PI", "WAKINGS", "BuiltIn", "find", "listed", "parse"]
