"""An editor on another machine. Its folders, files and programs are not ours, whatever their paths."""

from dataclasses import replace

from actors.view import Json
from bridges.acp.jsonrpc import Request
from bridges.link import Link

ELSEWHERE = "editor-machine"  # the type of such an MCP server
_LOCAL_ONLY = ("fs", "terminal", "auth", "terminal-auth")  # capabilities


def is_remote(link: Link) -> bool:
    return "--remote" in link.hello.args


def translated(request: Request, link: Link) -> Request:
    """The request, as it is meant for the relay's own folder. What is malformed stays so."""
    if not (is_remote(link) and isinstance(request.params, dict)):
        return request
    params = dict(request.params)
    for name, value in request.params.items():
        match name, value:
            case "cwd", _:
                params[name] = link.hello.cwd
            case "additionalDirectories", _:
                params[name] = []
            case "mcpServers", list():
                params[name] = [s | {"type": ELSEWHERE} if isinstance(s, dict) else s for s in value]
            case "clientCapabilities", dict():
                params[name] = _portable(value)
    return replace(request, params=params)


def _portable(capabilities: Json) -> Json:
    return {
        name: _portable(value) if name == "_meta" and isinstance(value, dict) else value
        for name, value in capabilities.items()
        if name not in _LOCAL_ONLY
    }
