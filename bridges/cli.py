"""The command line. Each command imports only what it needs, so that editors' commands start at once."""

import os
import sys

from actors.errors import Refused
from bridges import relay


def run(argv: list[str]) -> int:
    try:
        match argv:
            case ["acp"]:
                return relay.serve("acp", [])
            case ["vim" | "nvim" as editor, *args] if args not in (["--help"], ["-h"]):
                return _vim(editor, args)
            case ["guest"]:
                return relay.serve("guest", [])
            case ["companion", *words] if not (words and words[0].startswith("-")):
                return _companion(words)
            case ["hub", *flags]:
                from bridges import boot

                return boot.main(warm="--warm" in flags)
        return _parsed(argv)
    except BrokenPipeError:  # as under `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except (Refused, OSError) as error:
        print(f"piact: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _vim(editor: str, args: list[str]) -> int:
    """Every argument but our own two is Vim's."""
    if "--standalone" in args:
        args.remove("--standalone")
        os.environ["PIACT_STANDALONE"] = "1"
    if args[:1] == ["--stdio"]:
        return relay.serve("vim", args[1:])
    from bridges.vim.editor import launch

    return launch(editor, args)


def _companion(words: list[str], transcript: str = "") -> int:
    from bridges.guest.shell import companion

    return companion(" ".join(words), transcript)


def _folder(given: str) -> str:
    if not os.path.isdir(folder := os.path.abspath(os.path.expanduser(given))):
        raise Refused(f"The folder {folder} does not exist. Give another with --cwd.")
    return folder


def _parsed(argv: list[str]) -> int:
    from bridges.parser import build, completion

    parser = build()
    options = parser.parse_args(argv)
    match options.command:
        case "acp" if options.terminal_login:
            from bridges.acp.login import terminal_login

            return terminal_login()
        case "acp" if options.connect is not None:
            from bridges.remote.client import connect

            if options.companion:
                parser.error("--companion does not work with --connect. Use --cwd over ssh instead.")
            return connect(options.connect, options.token_file)
        case "acp":
            if options.standalone:
                os.environ["PIACT_STANDALONE"] = "1"
            flags = ["--companion"] if options.companion else []
            if options.cwd is None:
                return relay.serve("acp", flags)
            os.chdir(_folder(options.cwd))
            return relay.serve("acp", [*flags, "--remote"])
        case "serve":
            from bridges.remote.server import serve

            return serve(options, _folder(options.cwd))
        case "attach":
            from bridges.terminal import attach, once

            if options.ask is not None:
                return once.ask(attach.target_for(options.id), options.ask)
            return attach.chat(attach.target_for(options.id) if options.id else None)
        case "companion":
            return _companion(options.words, options.transcript)
        case "ide":
            from bridges.ide.listing import listing

            print(listing(options.json))
        case "setup" if options.target == "obsidian":
            from bridges.ide.setup import obsidian

            print(obsidian(options.vault, options.remove))
        case "setup" if options.vault:
            parser.error(f"`piact setup {options.target}` takes no folder")
        case "setup" if options.target == "vscode":
            from bridges.ide.setup import vscode

            print(vscode(options.remove))
        case "setup" if options.target == "pi":
            from bridges.guest import setup as pi

            print(pi.setup(options.remove))
        case "setup" if options.target == "zed":
            from bridges.acp import setup as zed

            print(zed.setup(options.remove))
        case "setup":
            from bridges.vim import setup as vim

            print(vim.setup(options.target, options.remove))
        case "doctor":
            from bridges.doctor import doctor

            return doctor()
        case "log":
            from bridges import log

            return log.show(options.lines, follow=not options.no_follow)
        case "completion":
            print(completion(options.shell))
        case "ps" if options.watch:
            from bridges.watch import watch

            return watch()
        case "ps" | "stop":
            from bridges import control

            print(control.ps(options.json) if options.command == "ps" else control.stop())
        case _:
            parser.print_help()
    return 0
