"""Each feature through ACP on the real pi, on a large input and on one ten times as large.

python -m benchmarks.features [--rounds 3] [--only history]
"""

import argparse
import base64
import random
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from benchmarks.client import Acp, timed
from tests.support.home import Home, bash, edit, script, write

Rows = Iterator[tuple[str, float]]


def history(home: Home, client: Acp, scale: int) -> Rows:
    for _ in range(1000 * scale):
        home.write_session(10)
    client.params["sessionId"] = home.write_session(1250 * scale)
    yield "list 1,000 conversations", timed(client.call, "session/list")
    yield "list them again", timed(client.call, "session/list")
    yield "load 5,000 messages", timed(client.call, "session/load")
    client.turn("warm up")
    yield "a turn after them", timed(client.turn, "ping")
    yield "fork them", timed(client.call, "session/fork")


def prompts(home: Home, client: Acp, scale: int) -> Rows:
    text = "a line of some file\n" * 5000 * scale
    attached = {"type": "resource", "resource": {"uri": "file:///a.txt", "text": text}}
    yield "attach 100 kB of text", timed(client.turn, script({"text": "seen"}), attached)
    blob = base64.b64encode(random.randbytes(500_000 * scale)).decode()
    image = {"type": "image", "mimeType": "image/png", "data": blob}
    yield "attach a 500 kB image", timed(client.turn, script({"text": "seen"}), image)


def tools(home: Home, client: Acp, scale: int) -> Rows:
    yield "100,000 lines of shell output", timed(client.turn, script(bash(f"seq {100_000 * scale}")))
    calls = [call for n in range(10 * scale) for call in write(f"many/{n}", "text\n" * 50)["tools"]]
    yield "write 10 files at once", timed(client.turn, script({"tools": calls}))
    yield "/undo them", timed(client.turn, "/undo")


def review(home: Home, client: Acp, scale: int) -> Rows:
    lines = [
        f"value_{n} = {n % 7}\n" + "\n" * (n % 3 == 0) + "pass\n" * (n % 5 == 0) for n in range(5000 * scale)
    ]
    (path := home.project / "large.py").write_text("".join(lines))
    yield "edit a file of 7,500 lines", timed(client.turn, script(edit(path, "value_2500 =", "changed =")))
    yield "/diff of that", timed(client.turn, "/diff")
    path.write_text(path.read_text().replace("value_10 =", "mine ="))
    yield "/undo around a later edit", timed(client.turn, "/undo")
    assert "changed =" not in path.read_text() and "mine =" in path.read_text()
    subprocess.run(["git", "init", "-q"], cwd=home.project, check=True)
    client.turn(script(bash("sed -i 's/0 = /0 =  /' large.py")))
    yield "/diff of a change to every tenth line", timed(client.turn, "/diff")
    path.write_text(path.read_text().replace("value_15 =", "yours ="))
    yield "/undo of that, around a later edit", timed(client.turn, "/undo")
    assert "=  " not in path.read_text() and "yours =" in path.read_text()
    yield "/rewind", timed(client.turn, "/rewind 1 conversation")


def main() -> None:
    suites = {suite.__name__: suite for suite in (history, prompts, tools, review)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=suites)
    options = parser.parse_args()
    print(f"{'ms':44}{'as named':>10}{'x10':>10}")
    for suite in [suites[options.only]] if options.only else suites.values():
        samples: dict[str, dict[int, list[float]]] = defaultdict(partial(defaultdict, list))
        for scale in (1, 10) * options.rounds:
            with Home() as home:
                (client := Acp(home)).new()
                client.turn("warm up")
                time.sleep(1.5)  # for the spare to start
                for name, took in suite(home, client, scale):
                    samples[name][scale].append(took)
        for name, times in samples.items():
            print(
                f"{name:44}" + "".join(f"{statistics.median(each):10.0f}" for each in times.values()),
                flush=True,
            )


if __name__ == "__main__":
    main()
