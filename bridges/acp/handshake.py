"""The answer to `initialize`."""

from actors import places
from actors.launch import Launch
from actors.view import Json
from bridges import __version__
from bridges.acp.options import switch
from bridges.acp.params import Initialize

_LOGIN_VARIABLES = ("PATH", "PI_CODING_AGENT_DIR", "PI_ACP_PI_COMMAND", "PIACT_PI_COMMAND")


def result(editor: Initialize, launch: Launch, python: str) -> Json:
    prompts = {
        "image": True,
        "audio": False,
        "embeddedContext": switch(launch, "PI_ACP_ENABLE_EMBEDDED_CONTEXT", True),
    }
    sessions = ("list", "resume", "fork", "close", "delete", "title", "additionalDirectories")
    always = (
        "loadSession",
        "additionalDirectories",
        "sessionClose",
        "sessionList",
        "sessionFork",
        "sessionResume",
    )
    advertised = {name: editor.has(name) for name in ("terminal", "fs", "nes", "elicitation", "auth")}
    return {
        "protocolVersion": 1,
        "agentInfo": {"name": "piact", "title": "pi", "version": __version__},
        "agentCapabilities": {
            "loadSession": True,
            "promptCapabilities": prompts,
            "mcpCapabilities": {"http": True, "sse": False},
            "sessionCapabilities": {name: {} for name in sessions},
        },
        "authMethods": [_login(editor, launch, python)],
        "_meta": {
            "piAcp": {"negotiated": dict.fromkeys(always, True) | prompts, "clientAdvertised": advertised}
        },
    }


def _login(editor: Initialize, launch: Launch, python: str) -> Json:
    method: Json = {
        "id": "pi_terminal_login",
        "name": "Log in to pi",
        "description": "Opens pi in a terminal. Type /login there, and quit pi when you are done.",
    }
    if editor.has("auth", "terminal"):
        method |= {"type": "terminal", "args": ["--terminal-login"], "env": {}}
    if editor.has("_meta", "terminal-auth"):
        env = {name: launch.env[name] for name in _LOGIN_VARIABLES if name in launch.env}
        args = [*places.RUN_PIACT, "acp", "--terminal-login"]
        method["_meta"] = {
            "terminal-auth": {"label": method["name"], "command": python, "args": args, "env": env}
        }
    return method
