"""A stand-in for `pi --mode rpc`, which plays the scripts of `fake_pi.script`."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

from fake_pi import VERSION
from fake_pi.rpc import serve
from fake_pi.session import Refusal, Session


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fake_pi", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument("--mode", choices=["rpc"], required=True)
    parser.add_argument("--session", type=Path, metavar="FILE")
    parser.add_argument("--no-session", action="store_true")
    parser.add_argument(
        "-e", "--extension", metavar="FILE", help="act as piact's extension, whatever FILE is"
    )
    options, _other_flags = parser.parse_known_args()
    try:
        if options.no_session:
            session = Session(None)
        elif options.session:
            session = Session(options.session.absolute())
        else:
            session = Session.create()
    except Refusal as error:
        sys.exit(f"Error: {error}")
    os._exit(asyncio.run(serve(session, extended=bool(options.extension))))  # a thread still holds stdin


if __name__ == "__main__":
    main()
