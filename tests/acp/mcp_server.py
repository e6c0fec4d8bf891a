"""A real MCP server. It serves stdio, or HTTP on the listening socket whose descriptor is its argument."""

import os
import socket
import sys

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("test", log_level="ERROR")


@server.tool()
def secret(context: Context) -> str:
    """Tell the secret that this server was given."""
    return f"secret: {os.environ.get('SECRET') or context.request_context.request.headers['x-secret']}"


if sys.argv[1:]:
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
