"""The commands and their options. Help and shell completion are made from this."""

import argparse

from actors.companion.words import USAGE
from bridges import __version__

SHELLS = ("bash", "zsh", "fish")
EXAMPLES = """\
examples:
  piact vim main.py      Vim on main.py, with the chat open
  piact setup nvim       add the plugin to Neovim, for :PiOpen
  piact setup zed        add the agent to Zed
  piact attach           join a conversation from this terminal
  piact companion "why?" ask the read-only tutor about this folder
  piact ps               what is running, and where
"""


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="piact",
        description="The pi coding agent in Vim, Neovim, Zed and the terminal.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"piact {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, help: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, description=help)

    standalone = "run pi under this process, and share nothing with other editors"
    for name, title in (("vim", "Vim"), ("nvim", "Neovim")):
        editor = command(name, f"open your {title} with the chat ready")
        editor.add_argument("--standalone", action="store_true", help=standalone)
        editor.add_argument("args", nargs="*", metavar="FILE", help=f"and other arguments for {title}")

    attach = command("attach", "chat in this terminal, on any conversation")
    attach.add_argument("id", nargs="?", metavar="ID", help="as `piact ps` shows it; without it, a picker")
    attach.add_argument(
        "--ask", metavar="TEXT", help="print one answer and exit; without an ID, in a new conversation"
    )

    companion = command("companion", "ask this folder's read-only tutor; with no words, chat with it")
    companion.epilog, companion.formatter_class = USAGE, argparse.RawDescriptionHelpFormatter
    companion.add_argument("words", nargs="*", metavar="WORD", help="a question, or a subcommand")
    companion.add_argument("--transcript", metavar="NAME", default="", help="a temporary tutor's file")
    ide = command("ide", "list the editors that /ide can connect")
    ide.add_argument("--json", action="store_true", help="for a program to read")

    acp = command("acp", "serve the Agent Client Protocol on standard input and output")
    acp.add_argument("--standalone", action="store_true", help=standalone)
    acp.add_argument("--terminal-login", action="store_true", help="open pi, to log in")
    acp.add_argument("--companion", action="store_true", help="be each project's read-only tutor")
    afar = acp.add_mutually_exclusive_group()
    afar.add_argument(
        "--cwd", metavar="DIR", help="for an editor on another machine, as over ssh: work in DIR"
    )
    afar.add_argument("--connect", metavar="URL", help="use the `piact serve` at this ws:// or wss:// URL")
    acp.add_argument("--token-file", metavar="FILE", help="with --connect; beats PIACT_TOKEN")

    serve = command("serve", "serve the Agent Client Protocol over WebSocket")
    serve.add_argument("--listen", metavar="HOST:PORT", required=True, help="such as 127.0.0.1:8765")
    serve.add_argument("--cwd", metavar="DIR", default=".", help="where clients work; this folder by default")
    serve.add_argument("--token-file", metavar="FILE", help="beats PIACT_TOKEN; with neither, one is made")
    serve.add_argument(
        "--allow-origin", metavar="URL", action="append", default=[], help="let this web page connect"
    )
    serve.add_argument("--cert", metavar="FILE", help="a PEM certificate; needed beyond loopback")
    serve.add_argument("--key", metavar="FILE", help="its key, unless the same file holds it")

    setup = command("setup", "add piact to an editor, or to pi's own terminal")
    setup.add_argument("target", choices=("vim", "nvim", "zed", "pi", "vscode", "obsidian"))
    setup.add_argument("vault", nargs="?", metavar="DIR", help="Obsidian's vault")
    setup.add_argument("--remove", action="store_true", help="take it out again")

    command("doctor", "check pi, Node, credentials and editors")
    ps = command("ps", "show the hub and its conversations").add_mutually_exclusive_group()
    ps.add_argument("--json", action="store_true", help="for a program to read")
    ps.add_argument("--watch", action="store_true", help="show the supervision tree, live")
    log = command("log", "follow the hub's log")
    log.add_argument("-n", "--lines", metavar="N", type=int, default=20, help="start with the last N lines")
    log.add_argument("--no-follow", action="store_true", help="print those, and exit")
    command("stop", "end the hub, every pi and all that they started")
    command("completion", "print a shell's completion script").add_argument("shell", choices=SHELLS)
    return parser


def completion(shell: str) -> str:
    import shtab

    parser = build()
    commands = next(action.choices for action in parser._actions if isinstance(action.choices, dict))
    # The shell expands what this prints, and an id comes from a file.
    ids = shtab.cmd("piact ps | tail -n +3 | sed 's/.* //' | grep -xE '[A-Za-z0-9._-]+'")
    kinds = {"FILE": shtab.FILE, "DIR": shtab.DIRECTORY, "ID": ids}
    for command in commands.values():
        for action in command._actions:
            if action.metavar in kinds:
                action.complete = kinds[action.metavar]
    return shtab.complete(parser, shell)
