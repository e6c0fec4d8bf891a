"""The built-in slash commands. Each is written once, here, and every editor sends it as a prompt."""

from actors import writes
from actors.slash import basic, companion, ide
from actors.slash.registry import CONTEXTS, WAKINGS, BuiltIn, find, listed, parse

__all__ = ["CONTEXTS", "WAKINGS", "BuiltIn", "basic", "companion", "find", "ide", "listed", "parse", "writes"]
