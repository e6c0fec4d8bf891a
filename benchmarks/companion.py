"""How soon `piact companion QUESTION` prints its first word, against `pi -p`, on the real pi.

python -m benchmarks.companion [--rounds 20]
"""

import argparse
import statistics
import subprocess
import time

from tests.support.home import Home
from tests.support.ide import output_of

QUESTION = "how does this work?"


def first_word(home: Home, *command: str) -> float:
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, QUESTION], cwd=home.project, env=home.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout and process.stdout.read(4) == b"Echo"
        took = time.perf_counter() - began
        process.stdout.read()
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
        starts = []
        for _ in rounds:
            output_of(home, "companion", "reset")
            starts.append(first_word(home, "piact", "companion"))
    print(f"{'pi -p':44}{plain:6.0f} ms")
    for name, took in (("the tutor's pi is running", warm), ("it must start", statistics.median(starts))):
        print(f"{'piact companion, ' + name:44}{took:6.0f} ms  {plain / took:.1f}x")


if __name__ == "__main__":
    main()
