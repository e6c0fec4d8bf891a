"""How soon `piact companion QUESTION` prints its first word, against `pi -p`, on the real pi.

python -m benchmarks.companion [--rounds 20]
"""

import argparse
import os
import pty
import statistics
import subprocess
import time

from tests.support.home import Home
from tests.support.ide import output_of

QUESTION = "how does this work?"
KEY_PAUSE = 0.1  # a quick typist's


def first_word(home: Home, *command: str) -> float:
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, QUESTION], cwd=home.project, env=home.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout and process.stdout.read(4) == b"Echo"
        took = time.perf_counter() - began
        process.stdout.read()
    return took * 1000


def typed_in_chat(home: Home) -> float:
    """From Enter. The typing begins as soon as the input box shows."""

    def read_until(mark: bytes) -> None:
        shown = b""
        while mark not in shown:
            shown += os.read(ours, 1 << 16)

    ours, theirs = pty.openpty()
    env = home.env | {"TERM": "xterm-256color"}
    with subprocess.Popen(["piact", "companion"], cwd=home.project, env=env, stdin=theirs, stdout=theirs):
        read_until(b"Ctrl-D")
        for key in QUESTION:
            os.write(ours, key.encode())
            time.sleep(KEY_PAUSE)
        began = time.perf_counter()
        os.write(ours, b"\r")
        read_until(b"Echo")
        took = time.perf_counter() - began
        os.write(ours, b"\x04")
    os.close(ours)
    os.close(theirs)
    return took * 1000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=20)
    rounds = range(parser.parse_args().rounds)
    with Home() as home:
        first_word(home, "piact", "companion")
        pairs = [(first_word(home, "pi", "-p"), first_word(home, "piact", "companion")) for _ in rounds]
        plain, warm = map(statistics.median, zip(*pairs, strict=True))
        starts, typed = [], []
        for _ in rounds:
            output_of(home, "companion", "reset")
            starts.append(first_word(home, "piact", "companion"))
            output_of(home, "companion", "reset")
            typed.append(typed_in_chat(home))
    print(f"{'pi -p':56}{plain:6.0f} ms")
    for name, took in (
        ("the tutor's pi is running", warm),
        ("it must start", statistics.median(starts)),
        ("a first question typed in its chat", statistics.median(typed)),
    ):
        print(f"{'piact companion, ' + name:56}{took:6.0f} ms  {plain / took:.1f}x")


if __name__ == "__main__":
    main()
