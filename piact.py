"""The `piact` command's entry point."""

import os
import sys


def main() -> None:
    # Our packages have common names, and a user's PYTHONPATH may hold others of the same name.
    if os.environ.get("PYTHONPATH") and not sys.flags.isolated:
        os.execv(sys.executable, [sys.executable, "-I", "-m", "piact", *sys.argv[1:]])
    from bridges.cli import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
