"""What scripts/test does: set up, then lint, types, the import rule and the tests."""

import os
import subprocess
import sys

from environment import ROOT, VENV, make_tools, make_venv


def main() -> None:
    make_venv("dev")
    make_tools()
    workers = min(2 * (os.cpu_count() or 1), 8)  # more than there are cores: the tests mostly wait
    failed = []
    for name, (program, *arguments) in {
        "lint": ["ruff", "check"],
        "format": ["ruff", "format", "--check"],
        "types": ["mypy"],
        "imports": ["lint-imports", "--no-logo"],
        "tests": ["pytest", f"--numprocesses={workers}", "--dist=worksteal", *sys.argv[1:]],
    }.items():
        print(f"== {name}", flush=True)
        if subprocess.run([VENV / "bin" / program, *arguments], cwd=ROOT).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
    print("All checks passed.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
