"""What editor context adds to a prompt on the real pi, and to a cursor move in Vim and Neovim.

    python -m benchmarks.context [--rounds 100]

Each timed prompt has a new selection of 200 lines. Connected and unconnected chats take turns.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable

from actors.view import Json
from bridges.vim.editor import PLUGIN
from tests.support.home import Home, script
from tests.support.ide import folder_in, output_of, publish, selection, state

MOVES = 5000
TIMED = f"""
call setline(1, repeat(['some text on a line'], {MOVES}))
file main.txt
function! Moves() abort
  let began = reltime()
  for line in range(1, {MOVES})
    call cursor(line, 1)
    doautocmd <nomodeline> CursorMoved
  endfor
  return reltimefloat(reltime(began)) * 1000 / {MOVES}
endfunction
autocmd CursorMoved * :
let without = Moves()
let began = reltime()
call piact#ide#start()
let starting = reltimefloat(reltime(began)) * 1000
let added = Moves() - without
let began = reltime()
for _ in range(100) | doautocmd FocusLost | endfor
call writefile([json_encode([added, reltimefloat(reltime(began)) * 10, starting])], 'result')
qa!
"""


class Chat:
    """A bare client of `piact acp` or of a plain pi, so that none of the time is its own."""

    def __init__(self, home: Home, plain: bool, connected: bool) -> None:
        command = ["pi", "--mode", "rpc"] if plain else ["piact", "acp"]
        pipe, self._plain, self._session = subprocess.PIPE, plain, ""
        self._process = subprocess.Popen(command, cwd=home.project, env=home.env, stdin=pipe, stdout=pipe)
        if not plain:
            self._send(id=1, method="initialize", params={"protocolVersion": 1})
            self._send(id=2, method="session/new", params={"cwd": str(home.project), "mcpServers": []})
            self._session = self._until(b'"sessionId"')["result"]["sessionId"]
        if connected:
            self._prompt("/ide")
            asked = self._until(b'"select"' if plain else b"request_permission")
            if plain:
                self._send(type="extension_ui_response", id=asked["id"], value=asked["options"][0])
            else:
                self._send(id=asked["id"], result={"outcome": {"outcome": "selected", "optionId": "0"}})
            self._until(b'"response"' if plain else b'"stopReason"')

    def first_word(self) -> float:
        began = time.perf_counter()
        self._prompt(script({"text": "Word"}))
        self._until(b'"text_delta"' if self._plain else b'Word"')
        took = time.perf_counter() - began
        self._until(b'"agent_settled"' if self._plain else b'"stopReason"')
        return took * 1000

    def _prompt(self, text: str) -> None:
        if self._plain:
            return self._send(type="prompt", message=text)
        params = {"sessionId": self._session, "prompt": [{"type": "text", "text": text}]}
        self._send(id=3, method="session/prompt", params=params)

    def _send(self, **message: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _until(self, mark: bytes) -> Json:
        assert self._process.stdout
        return dict(json.loads(next(line for line in self._process.stdout if mark in line)))


def prompts(home: Home, plain: bool, rounds: int) -> str:
    """The lines are short, since a longer conversation is slower whatever made it long."""
    publish(folder_in(home), state())
    chats = [Chat(home, plain, connected) for connected in (False, True)]
    times: tuple[list[float], list[float]] = ([], [])
    for round in range(rounds):
        publish(folder_in(home), state(selection=selection(f"{round}\n" * 200, 1, 200)))
        for chat, taken in zip(chats, times, strict=True):
            taken.append(chat.first_word())
    assert f"{rounds - 1}\\n" * 200 in home.model_saw()
    without, connected = map(statistics.median, times)
    return f"{connected - without:+.2f} ms a prompt ({without:.1f} ms to the first word without)"


def moves(home: Home, editor: str) -> str:
    (timed := home.root / "timed.vim").write_text(TIMED)
    command = [editor, "-N", "-u", "NONE", "-i", "NONE", "-n", "-es", "-S", PLUGIN, "-S", str(timed)]
    subprocess.run(command, cwd=home.project, env=home.env, stdin=subprocess.DEVNULL, timeout=120)
    added, write, starting = json.loads((result := home.project / "result").read_text())
    os.remove(result)
    return f"{added:+.3f} ms a cursor move; {write:.2f} ms a write; {starting:.1f} ms after start-up"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    cases: dict[str, Callable[[Home], str]] = {
        "piact conversation": lambda home: prompts(home, False, rounds),
        "plain pi": lambda home: prompts(home, True, rounds),
        "Vim": lambda home: moves(home, "vim"),
        "Neovim": lambda home: moves(home, "nvim"),
    }
    for name, measure in cases.items():
        with Home() as home:
            output_of(home, "setup", "pi")
            print(f"{name:20}{measure(home)}", flush=True)


if __name__ == "__main__":
    main()
