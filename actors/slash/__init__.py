"""The built-in slash commands. Each is written once, here, and every editor sends it as a prompt."""

from actors import writes
from actors.slash import basic
from actors.slash.registry import CONTEXTS, BuiltIn, find, listed, parse

__all__ = ["CONTEXTS", "BuiltIn", "basic", "find", "listed", "parse", "writes"]
