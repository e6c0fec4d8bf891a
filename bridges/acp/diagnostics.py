"""The methods that pi-acp had for looking into a thread."""

from actors.view import Json
from bridges.acp.thread import Thread


async def _session(thread: Thread) -> Json:
    stored = thread.window.stored
    return {
        "sessionId": stored.id,
        "cwd": stored.cwd,
        "additionalDirectories": thread.folders,
        "sessionFile": str(stored.path),
    }


async def _state(thread: Thread) -> Json:
    return {"state": await thread.window.call("get_state")}


async def _commands(thread: Thread) -> Json:
    commands = thread.status.commands(await thread.window.wake())
    return {"source": "pi-rpc", "count": len(commands), "availableCommands": commands}


async def _reload_commands(thread: Thread) -> Json:
    """pi reads its prompts, skills and extensions as it starts, so an idle one is started afresh."""
    if not thread.state.busy:
        await thread.window.restart()
    result = await _commands(thread)
    thread.repeat_commands()
    return result


METHODS = {
    "pi-acp/session": _session,
    "pi-acp/state": _state,
    "pi-acp/commands": _commands,
    "pi-acp/reloadCommands": _reload_commands,
}
