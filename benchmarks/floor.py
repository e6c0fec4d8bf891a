"""Bare pi's own times, which no adapter can beat, and what piact costs at rest.

python -m benchmarks.floor [--rounds 5]
"""

import argparse
import json
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator

import psutil

from benchmarks.client import Acp, timed
from tests.support.acp import piact
from tests.support.home import Home, script, wait_for
from tests.support.hub import configure, states, status

Rows = Iterator[tuple[str, float]]
REST = 10


def bare_pi(home: Home) -> Rows:
    def prompt(text: str, until: bytes) -> None:
        assert pi.stdin and pi.stdout
        pi.stdin.write(json.dumps({"type": "prompt", "message": text}).encode() + b"\n")
        pi.stdin.flush()
        assert any(until in line for line in pi.stdout)

    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        ["pi", "--mode", "rpc"], cwd=home.project, env=home.env, stdin=pipe, stdout=pipe
    ) as pi:
        prompt("ping", b'"text_delta"')
        yield "bare pi: launch to first word, ms", (time.perf_counter() - start) * 1000
        assert pi.stdout and any(b'"agent_settled"' in line for line in pi.stdout)
        yield "bare pi: 50,000-delta burst, ms", timed(prompt, script({"count": 50_000}), b'"agent_settled"')


def at_rest(home: Home) -> Rows:
    yield "piact --help, ms", min(timed(piact, home, "--help") for _ in range(3))
    configure(home, "park_after = 2")
    client = Acp(home)
    for _ in range(8):
        client.new()
        client.turn("ping")
    wait_for(lambda: set(states(home).values()) == {"parked"}, "all are parked")
    ours = [psutil.Process(pid) for pid, name in home.processes().items() if name != "pi"]
    assert status(home)["hub"]["pid"] in [process.pid for process in ours]
    yield "8 threads parked, beside the spare, PSS MB", sum(p.memory_full_info().pss for p in ours) / 2**20
    before = sum(sum(process.cpu_times()[:2]) for process in ours)
    time.sleep(REST)
    used = sum(sum(process.cpu_times()[:2]) for process in ours) - before
    yield f"hub and relay, CPU in {REST} idle seconds, ms", used * 1000
    prompt = [{"type": "text", "text": "ping"}]
    yield (
        "a parked thread to first word, ms",
        timed(lambda: client.request("session/prompt", b"Echo", prompt=prompt)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    samples = defaultdict(list)
    for suite in (bare_pi, at_rest) * parser.parse_args().rounds:
        with Home() as home:
            for name, value in suite(home):
                samples[name].append(value)
    for name, values in samples.items():
        print(f"{name:48}{statistics.median(values):8.1f}")


if __name__ == "__main__":
    main()
