"""How soon a second window shows a turn that is streaming, on the real pi.

    python -m benchmarks.join [--rounds 20] [--earlier 100]

The clock stops at the live answer's first word, so it includes the replay of every earlier turn.
"""

import argparse
import os
import pty
import statistics
import subprocess
import termios
import time
from collections.abc import Callable
from functools import partial

from benchmarks.client import Acp
from tests.support.home import Home, script

MARK = b"LIVEWORD"
PAUSE = 0.2  # between rounds, for the last window to leave


def running_client(home: Home, session: str) -> float:
    client, start = Acp(home, session), time.perf_counter()
    client.request("session/load", MARK)
    took = time.perf_counter() - start
    client.quit()
    return took


def new_client(home: Home, session: str) -> float:
    start = time.perf_counter()
    (client := Acp(home, session)).request("session/load", MARK)
    took = time.perf_counter() - start
    client.quit()
    return took


def new_terminal(home: Home, session: str, mark: bytes = MARK) -> float:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (50, 120))
    start, env, shown = time.perf_counter(), home.env | {"TERM": "xterm-256color"}, b""
    chat = subprocess.Popen(
        ["piact", "attach", session], cwd=home.project, env=env, stdin=theirs, stdout=theirs
    )
    os.close(theirs)
    while mark not in shown:
        shown += os.read(ours, 1 << 16)
    took = time.perf_counter() - start
    chat.kill()
    chat.wait()
    os.close(ours)
    return took


WINDOWS: dict[str, Callable[[Home, str], float]] = {
    "a running ACP client sends session/load": running_client,
    "`piact acp` starts, initializes and loads": new_client,
    "`piact attach ID` starts and draws": new_terminal,
    "the same, until its input box shows": partial(new_terminal, mark=b"Enter steers"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--earlier", type=int, default=100, help="turns before the live one")
    options = parser.parse_args()
    # JSON's escape keeps the mark out of the prompt, which is replayed too.
    prompt = script({"text": "LIVEWORD\n\n", "count": 100_000, "delay": 0.05}).replace("L", "\\u004c")
    for earlier in sorted({0, options.earlier}):
        with Home() as home:
            first = Acp(home, session := home.write_session(earlier))
            first.request("session/prompt", MARK, prompt=[{"type": "text", "text": prompt}])
            for name, join in WINDOWS.items():
                times = []
                for _ in range(options.rounds):
                    time.sleep(PAUSE)
                    times.append(join(home, session) * 1000)
                figures = f"median {statistics.median(times):6.1f} ms, slowest {max(times):6.1f} ms"
                print(f"{earlier:4} earlier turns  {name:44}{figures}", flush=True)
            first.quit()


if __name__ == "__main__":
    main()
