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
from pathlib import Path

import psutil

from actors import store
from benchmarks.client import Acp, timed
from tests.support.acp import piact
from tests.support.home import Home, script, wait_for
from tests.support.hub import configure, states, status

Rows = Iterator[tuple[str, float]]
REST = 10
PAUSE = 4  # seconds; as between a thread's two prompts in the ACP benchmark


def start_pi(home: Home, *flags: str) -> subprocess.Popen[bytes]:
    command, pipe = ["pi", "--mode", "rpc", *flags], subprocess.PIPE
    return subprocess.Popen(command, cwd=home.project, env=home.env, stdin=pipe, stdout=pipe)


def say(pi: subprocess.Popen[bytes], until: bytes, **command: str) -> None:
    assert pi.stdin and pi.stdout
    pi.stdin.write(json.dumps(command).encode() + b"\n")
    pi.stdin.flush()
    assert any(until in line for line in pi.stdout)


def bare_pi(home: Home) -> Rows:
    def prompt(text: str, until: bytes) -> None:
        say(pi, until, type="prompt", message=text)

    start = time.perf_counter()
    with start_pi(home) as pi:
        prompt("ping", b'"text_delta"')
        yield "bare pi: launch to first word, ms", (time.perf_counter() - start) * 1000
        assert pi.stdout and any(b'"agent_settled"' in line for line in pi.stdout)
        time.sleep(PAUSE)
        yield "bare pi: its second prompt to first word, ms", timed(prompt, "ping", b'"text_delta"')
        assert any(b'"agent_settled"' in line for line in pi.stdout)
        yield "bare pi: 50,000-delta burst, ms", timed(prompt, script({"count": 50_000}), b'"agent_settled"')


def bare_spare(home: Home) -> Rows:
    """A pi that has been started ahead, as our spare is, with our extension's warming."""

    def first_word() -> None:
        say(pi, b'"response"', type="switch_session", sessionPath=str(stored.path))
        say(pi, b'"text_delta"', type="prompt", message="ping")

    store.ensure(stored := store.Stored("new", home.root / "new.jsonl", str(home.project)))
    with start_pi(home, "--no-session", "-e", str(Path(store.__file__).with_name("extension.mjs"))) as pi:
        time.sleep(PAUSE)
        yield "a started pi: switch and first word, ms", timed(first_word)
        assert pi.stdout and any(b'"agent_settled"' in line for line in pi.stdout)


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
    for suite in (bare_pi, bare_spare, at_rest) * parser.parse_args().rounds:
        with Home() as home:
            for name, value in suite(home):
                samples[name].append(value)
    for name, values in samples.items():
        print(f"{name:48}{statistics.median(values):8.1f}")


if __name__ == "__main__":
    main()
