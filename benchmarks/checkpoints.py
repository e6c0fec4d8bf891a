"""What checkpoints add to a turn in a large git repository, on the real pi.

    python -m benchmarks.checkpoints [--files 50000] [--rounds 15]

The same turns run, in alternation, in that repository and in a folder with no git.
"""

import argparse
import statistics
import subprocess
import time
from functools import partial

from benchmarks.client import Acp, timed
from tests.support.home import Home, bash, script, write

READ = {"tools": [{"name": "read", "args": {"path": "0/0.txt"}}]}
TURNS = {
    "an answer": lambda n: script({"text": "words"}),
    "a read": lambda n: script(READ),
    "a write": lambda n: script(write("new.txt", str(n))),
    "a shell call that changes nothing": lambda n: script(bash("true")),
    "a shell call that changes a committed file": lambda n: script(bash(f"echo more >> 0/{n}.txt")),
    "the same, if the model then takes 0.3 s": lambda n: script(
        bash(f"echo more >> 1/{n}.txt"), {"hang": 0.3}
    ),
}


def fill(home: Home, count: int) -> None:
    for n in range(count):
        (folder := home.project / str(n // 100)).mkdir(exist_ok=True)
        (folder / f"{n % 100}.txt").write_text(f"file {n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with Home() as large, Home() as plain:
        fill(large, options.files)
        fill(plain, 100)
        time.sleep(1)  # git rereads a file that is as new as its index

        def git(words: str) -> None:
            subprocess.run(["git", *words.split()], cwd=large.project, check=True, capture_output=True)

        for words in (
            "init",
            "add .",
            "-c gc.auto=0 -c user.name=b -c user.email=b@example.invalid commit -qm all",
        ):
            git(words)
        clients = Acp(large), Acp(plain)
        for client in clients:
            client.new()
            client.turn("warm up")
        time.sleep(2)  # for the spares to start
        for name, prompt in TURNS.items():
            rounds = [
                [*(timed(client.turn, prompt(n)) for client in clients), timed(partial(git, "status"))]
                for n in range(options.rounds)
            ]
            tracked, untracked, status = map(statistics.median, zip(*rounds, strict=True))
            added = tracked - untracked
            print(f"{name:44}{tracked:7.1f} ms, {added:+7.1f}: {added / status:.2f}x git's {status:.0f} ms")


if __name__ == "__main__":
    main()
