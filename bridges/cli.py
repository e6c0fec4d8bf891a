"""The command line. Each command imports only what it needs, so that editors' commands start at once."""

import os
import sys

from actors.errors import Refused
from bridges import __version__

EXAMPLES = """\
examples:
  piact vim main.py      Vim on main.py, with the chat open
  piact setup nvim       add the plugin to Neovim, for :PiOpen
  piact setup zed        add the agent to Zed
  piact ps               what is running, and where
"""


def run(argv: list[str]) -> int:
    try:
        match argv:
            case ["acp"]:
                return _relay("acp", [])
            case ["vim" | "nvim" as editor, *args] if args not in (["--help"], ["-h"]):
                return _vim(editor, args)
            case ["hub"]:
                from bridges import daemon

                return daemon.main()
        return _parsed(argv)
    except (Refused, OSError) as error:
        print(f"piact: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _relay(kind: str, args: list[str]) -> int:
    if os.environ.get("PIACT_STANDALONE"):
        from bridges import daemon

        return daemon.standalone(kind, args)
    from bridges.relay import Relay

    return Relay(kind, args).run()


def _vim(editor: str, args: list[str]) -> int:
    """Every argument but our own two is Vim's."""
    if "--standalone" in args:
        args.remove("--standalone")
        os.environ["PIACT_STANDALONE"] = "1"
    if args[:1] == ["--stdio"]:
        return _relay("vim", args[1:])
    from bridges.vim.editor import launch

    return launch(editor, args)


def _parsed(argv: list[str]) -> int:
    import argparse

    parser = argparse.ArgumentParser(
        prog="piact",
        description="The pi coding agent in Vim, Neovim and Zed.",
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
        editor.add_argument("args", nargs="*", metavar="ARG", help=f"passed to {title}")
    acp = command("acp", "serve the Agent Client Protocol on standard input and output")
    acp.add_argument("--standalone", action="store_true", help=standalone)
    acp.add_argument("--terminal-login", action="store_true", help="open pi, to log in")
    setup = command("setup", "add piact to an editor")
    setup.add_argument("target", choices=("vim", "nvim", "zed"))
    setup.add_argument("--remove", action="store_true", help="take it out again")
    command("doctor", "check pi, Node, credentials and editors")
    command("ps", "show the hub and its conversations").add_argument("--json", action="store_true")
    command("stop", "end the hub, every pi and all that they started")

    options = parser.parse_args(argv)
    match options.command:
        case "acp" if options.terminal_login:
            from bridges.acp.login import terminal_login

            return terminal_login()
        case "acp":
            if options.standalone:
                os.environ["PIACT_STANDALONE"] = "1"
            return _relay("acp", [])
        case "setup" if options.target == "zed":
            from bridges.acp import setup as zed

            print(zed.setup(options.remove))
        case "setup":
            from bridges.vim import setup as vim

            print(vim.setup(options.target, options.remove))
        case "doctor":
            from bridges.doctor import doctor

            return doctor()
        case "ps" | "stop":
            from bridges import control

            print(control.ps(options.json) if options.command == "ps" else control.stop())
        case _:
            parser.print_help()
    return 0
