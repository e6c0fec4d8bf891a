"""The folders and MCP servers that an editor gives a thread become pi's launch."""

import re
from dataclasses import replace

from actors.launch import Launch
from actors.view import Json
from bridges.acp.params import McpServer, Pair, Workspace
from bridges.acp.remote import ELSEWHERE

_TRANSPORTS = ("stdio", "http")


def launch_for(base: Launch, workspace: Workspace) -> Launch:
    servers: dict[str, Json] = {}
    for server in workspace.mcp_servers or ():
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", server.name) or "server"  # all that pi takes
        while name in servers:
            name += "-2"
        if server.type in _TRANSPORTS:
            servers[name] = _config(server)
    folders = "".join(f"\n- {folder}" for folder in workspace.additional_directories or ())
    told = f"Besides the working directory, the user's project has these folders:{folders}"
    return replace(base, cwd=workspace.cwd, mcp=servers, instructions=told if folders else "")


def warnings(workspace: Workspace) -> list[str]:
    return [
        f"The MCP server {server.name} is left out: pi runs on another machine. Set it up there."
        if server.type == ELSEWHERE
        else f"The MCP server {server.name} is left out: pi takes stdio and http, and not {server.type}."
        for server in workspace.mcp_servers or ()
        if server.type not in _TRANSPORTS
    ]


def _config(server: McpServer) -> Json:
    if server.type == "http":
        return {"url": server.url, "headers": _literal(server.headers), "exposure": "direct"}
    return {
        "command": server.command,
        "args": list(server.args),
        "env": _literal(server.env),
        "exposure": "direct",
    }


def _literal(pairs: tuple[Pair, ...]) -> dict[str, str]:
    """pi would expand `$NAME`, and run a value that starts with `!`."""
    return {pair.name: re.sub(r"\$|^!", r"$\g<0>", pair.value) for pair in pairs}
