"""The commands and their options. Help and shell completion are made from this."""

import argparse

from bridges import __version__

EXAMPLES = """\
examples:
  piact vim main.py      Vim on main.py, with the chat open
  piact setup nvim       add the plugin to Neovim, for :PiOpen
  piact setup zed        add the agent to Zed
  piact attach           join a conversation from this terminal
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

    acp = command("acp", "serve the Agent Client Protocol on standard input and output")
    acp.add_argument("--standalone", action="store_true", help=standalone)
    acp.add_argument("--terminal-login", action="store_true", help="open pi, to log in")

    setup = command("setup", "add piact to an editor")
    setup.add_argument("target", choices=("vim", "nvim", "zed"))
    setup.add_argument("--remove", action="store_true", help="take it out again")

    command("doctor", "check pi, Node, credentials and editors")
    ps = command("ps", "show the hub and its conversations").add_mutually_exclusive_group()
    ps.add_argument("--json", action="store_true", help="for a program to read")
    command("stop", "end the hub, every pi and all that they started")
    return parser
