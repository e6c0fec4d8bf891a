"""The launch that makes a tutor read-only. The driver applies it, so no editor can leave it out."""

from dataclasses import replace
from pathlib import Path

from actors import recipe, store
from actors.companion import role
from actors.launch import Launch

_GUARD = Path(__file__).with_name("guard.mjs").read_bytes()  # now: a reinstall may take the file away
_TOOLS = "read,grep,find,ls,host_snapshot,last_turn_diff,dispatch_directive"
# An extension could replace an allowed tool, so none is loaded.
_NOTHING_ELSE = ("--no-extensions", "--no-mcp", "--no-approve", "--no-skills", "--no-prompt-templates")


def confined(launch: Launch) -> Launch:
    """Of the editor's own flags, only the one that finds the user's credentials is kept."""
    kept = ("--agent-dir", folder) if (folder := launch.option("--agent-dir")) else ()
    args = (*kept, "--tools", _TOOLS, *_NOTHING_ELSE, "-e", recipe.bundled("guard.mjs", _GUARD))
    instructions = role.read(store.agent_dir(launch)).instructions
    return replace(launch, args=args, instructions=instructions, mcp={}, project="")
