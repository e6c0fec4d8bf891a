"""Time the chat in Vim and Neovim on a pseudo-terminal, with the real pi on the scripted model.

    .venv/bin/python -m benchmarks.vim [--pi-nvim CHECKOUT] [--rounds 3]

It needs what scripts/test installs, and an otherwise idle machine. Each figure is the rounds' median.
"""

import argparse
import fcntl
import json
import os
import pty
import select
import statistics
import struct
import subprocess
import termios
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import psutil

from bridges.vim.conversations import id_for
from bridges.vim.editor import RUNTIME
from tests.support.home import TOOLS, Home, script

Rows = Iterator[tuple[str, float]]

PAUSE = 2.0  # a person's, between two actions
LONG = "5,000 messages: "
BURST, BURST_ROW = script({"count": 50_000, "last": "\nΨ\n"}), "50,000-delta burst on screen, ms"
STREAM = script({"text": "Ω\n", "count": 60_000, "delay": 0.0004})  # about 2,000 deltas a second
TO_CODE = "\x1c\x0e\x17ti"  # to the top left window, and insert
QUERIES = {b"\x1b[5n": b"\x1b[0n", b"\x1b[c": b"\x1b[?62c"}  # Neovim waits for these answers
VIMRC = "set nocompatible encoding=utf-8 noswapfile\nsyntax on\nlet g:pi_chat_resume_max_messages = 0\n"


def ms_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


class Terminal:
    def __init__(self, home: Home, program: str, plugin: str) -> None:
        (vimrc := home.root / "vimrc").write_text(VIMRC + plugin)
        self._fd, child = pty.openpty()
        self._letters = map(chr, range(0x4E00, 0x9FFF))  # each is new to the screen
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        subprocess.Popen(
            [program, "-u", vimrc, "-i", "NONE", "main.py"],
            cwd=home.project,
            env=home.env | {"TERM": "xterm-256color"},
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child)

    def read(self, seconds: float, until: str = "") -> None:
        deadline, tail = time.monotonic() + seconds, b""
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._fd], [], [], left)[0]:
                data = os.read(self._fd, 1 << 16)
                os.write(self._fd, b"".join(answer for query, answer in QUERIES.items() if query in data))
                tail = tail[-300:] + data
                if until and until.encode() in tail:
                    return
        if until:
            raise TimeoutError(
                f"{until} was not drawn within {seconds:g} s. The last output: {tail[-300:]!r}"
            )

    def press(self, keys: str, until: str = "") -> float:
        start = time.perf_counter()
        os.write(self._fd, keys.encode())
        self.read(60 if until else 0.5, until)
        return ms_since(start)

    def enter(self, text: str, until: str = "") -> float:
        self.press(text)
        return self.press("\r", until)

    def keystrokes(self, count: int, gap: float) -> list[float]:
        lags = []
        for _, letter in zip(range(count), self._letters, strict=False):
            lags.append(self.press(letter, letter))
            self.read(gap)
        return sorted(lags)


def prepare(home: Home, long: bool) -> list[str]:
    """Returns the arguments with which pi opens the same conversation."""
    (file := home.project / "main.py").write_text("\n" + "print('a line of code')\n" * 200)
    warm_up = ["pi", "--mode", "json", "--no-session", "hello"]
    subprocess.run(warm_up, cwd=home.project, env=home.env, input=b"", capture_output=True, check=True)
    if not long:
        return []
    old, new = home.write_session(1250), id_for(str(file))
    (stored,) = home.session_files()
    stored.write_text(stored.read_text().replace(old, new))
    return ["--session", str(stored.rename(str(stored).replace(old, new)))]


def bare_pi(home: Home, long: bool) -> Rows:
    command = ["pi", "--mode", "rpc", *prepare(home, long)]
    pi = subprocess.Popen(command, cwd=home.project, env=home.env, stdin=-1, stdout=-1)
    assert pi.stdin and pi.stdout
    for prompt in ("warm up", BURST):
        time.sleep(PAUSE)
        start = time.perf_counter()
        pi.stdin.write(json.dumps({"type": "prompt", "message": prompt}).encode() + b"\n")
        pi.stdin.flush()
        next(line for line in pi.stdout if b'"agent_settled"' in line[:40])
    yield BURST_ROW, ms_since(start)


def piact(home: Home, long: bool, program: str) -> Rows:
    prepare(home, long)
    terminal = Terminal(home, program, f"set runtimepath+={RUNTIME}")
    terminal.read(PAUSE)
    if not long:
        yield from start_up(home, program)
    yield ":PiOpen until the prompt shows, ms", terminal.enter(":PiOpen", "❯")
    yield "slowest keystroke while it loads, ms", terminal.keystrokes(200, 0.01)[-1]
    terminal.press("\x15")
    yield from chat(home, terminal)


def start_up(home: Home, program: str) -> Rows:
    log, later = home.root / "startup.log", home.root / "later"
    timed = f"+let t=reltime() | call piact#ide#start() | call writefile([reltimestr(reltime(t))], '{later}')"
    command = [
        program,
        "-esu",
        str(home.root / "vimrc"),
        "-i",
        "NONE",
        "--startuptime",
        str(log),
        timed,
        "+q",
    ]
    subprocess.run(command, env=home.env, input=b"", check=True)
    (sourced,) = (line for line in log.read_text().split("\n") if "plugin/piact.vim" in line)
    yield "the plugin's share of start-up, ms", float(sourced.split()[1])
    yield "  and once the screen is drawn (/ide's state file), ms", float(later.read_text()) * 1000


def pi_nvim(home: Home, checkout: Path) -> Rows:
    prepare(home, long=False)
    terminal = Terminal(home, "nvim", f"set runtimepath+={checkout}\nlua require('pi').setup()")
    terminal.read(1)
    terminal.enter(":Pi")
    yield from chat(home, terminal)


def chat(home: Home, terminal: Terminal) -> Rows:
    terminal.read(PAUSE)
    terminal.enter(script({"text": "Φ\n"}), "Φ")
    terminal.read(PAUSE)
    before = cpu_ms(home)
    yield BURST_ROW, terminal.enter(BURST, "Ψ")
    terminal.read(PAUSE)
    yield "  CPU of editor and bridge for it, ms", (cpu_ms(home) - before).total()
    terminal.enter(STREAM, "Ω")
    terminal.press(TO_CODE)
    before, start = cpu_ms(home), time.perf_counter()
    lags = terminal.keystrokes(300, 0.023)  # a gap that keeps no step with any plugin's redraws
    elapsed, used = ms_since(start), cpu_ms(home) - before
    yield "keystroke under 2,000 deltas/s, p50, ms", lags[149]
    yield "keystroke under 2,000 deltas/s, p99, ms", lags[296]
    yield "editor and bridge meanwhile, % of a core", used.total() * 100 / elapsed
    yield "  of which the editor", used["editor"] * 100 / elapsed


def cpu_ms(home: Home) -> Counter[str]:
    """Of all but pi."""
    used = Counter[str]()
    for pid, name in home.processes().items():
        if name not in ("pi", "pi-rpc"):
            used["editor" if "vim" in name else "bridge"] += round(
                sum(psutil.Process(pid).cpu_times()[:2]) * 1000
            )
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pi-nvim", type=Path, help="a checkout of alex35mil/pi.nvim, to compare with")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    os.environ["PATH"] = f"{TOOLS}/conda/bin:{TOOLS}/npm/node_modules/.bin:{os.environ['PATH']}"
    subjects = {
        "piact vim": lambda home, long: piact(home, long, "vim"),
        "piact nvim": lambda home, long: piact(home, long, "nvim"),
        "pi.nvim": lambda home, long: (
            pi_nvim(home, args.pi_nvim.resolve()) if args.pi_nvim and not long else ()
        ),
        "bare pi": bare_pi,
    }
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for long in (False, True) * args.rounds:
        for name, subject in subjects.items():
            with Home() as home:
                for row, value in subject(home, long):
                    samples[LONG * long + row][name].append(value)
    for row in (BURST_ROW, LONG + BURST_ROW):
        bare = statistics.median(samples[row]["bare pi"])
        for name, values in samples[row].items():
            samples[row.replace(BURST_ROW, "the burst, times bare pi's")][name] = [v / bare for v in values]
    print(f"{'':62}" + "".join(f"{name:>12}" for name in subjects))
    for row, values in samples.items():
        cells = (f"{statistics.median(values[name]):.2f}" if values[name] else "-" for name in subjects)
        print(f"{row:62}" + "".join(f"{cell:>12}" for cell in cells))


if __name__ == "__main__":
    main()
