"""An editor on another machine. Its folders, files and programs are not ours, whatever their paths."""

from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from actors.view import Json
from bridges.acp.jsonrpc import Request
from bridges.link import Link

ELSEWHERE = "editor-machine"  # the scheme of such a file's URI, and the type of such an MCP server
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
            case "prompt", list():
                params[name] = [_block(block) for block in value]
    return replace(request, params=params)


def _portable(capabilities: Json) -> Json:
    return {
        name: _portable(value) if name == "_meta" and isinstance(value, dict) else value
        for name, value in capabilities.items()
        if name not in _LOCAL_ONLY
    }


def _block(block: Any) -> Any:
    match block:
        case {"type": "resource_link", "uri": str(uri)} if not _on_the_web(uri):
            note = f"({unquote(uri)} is on the user's own machine. You cannot read it from this one.)"
            return {"type": "text", "text": note}
        case {"type": "resource", "resource": {"uri": str(uri)}} if uri.startswith("file:"):
            moved = f"{ELSEWHERE}:{uri.removeprefix('file:')}"
            return block | {"resource": block["resource"] | {"uri": moved}}
    return block


def _on_the_web(uri: str) -> bool:
    return uri.startswith(("http:", "https:"))
