"""Vim or Neovim on a real terminal, used as a person does."""

import json
import os
import re
import shlex
import subprocess
import uuid
from contextlib import suppress

import psutil

from actors.store import folder_name
from tests.support.home import DEADLINE, alive, bash, require, script, wait_for

# F9 runs a script in any mode, without leaving that mode, and after every key that was typed before it.
VIMRC = """\
set nocompatible noswapfile noautoread nohidden ttimeout ttimeoutlen=10 laststatus=2
syntax on
noremap <F9> <Cmd>source $DO<CR>
noremap! <F9> <Cmd>source $DO<CR>
"""
STAMP = "2026-12-01T10:00:00.000Z"
USAGE = {"input": 9, "output": 9, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 18, "cost": {"total": 0}}
NORMAL = ("C-\\", "C-n")
CHAT, THINKING = "__PiChat__", "__PiChatThinking__"
HELP = "set eventignore=FileType | help"  # some builds of the editors fail to highlight it
SLEEP = bash("echo $$ > tool.pid; exec sleep 300")


class Editor:
    """`piact vim` on a file in `folder`. Any hit-enter prompt or Vim error fails the test."""

    def __init__(
        self, home, program, folder, name="main.txt", vimrc="", command=None, env=None, size=(200, 50)
    ):
        require(program)
        self.home, self.program, self.folder = home, program, folder
        self.file = folder / name if name else None
        self._own = home.root / uuid.uuid4().hex[:8]
        self._own.mkdir()
        (self._own / "vimrc").write_text(VIMRC + vimrc)
        self._log = home.root / f"{folder.name}.jsonl" if home.fake else home.model.log
        own = {"VIMINIT": f"source {self._own}/vimrc", "DO": f"{self._own}/do.vim"}
        self.env = home.env | own | {"FAKE_PI_REQUESTS": str(self._log)} | (env or {})
        argv = [*(command or ["piact", program]), "-i", "NONE", *([name] if name else [])]
        columns, lines = map(str, size)
        session = ("new-session", "-dP", "-F#{pane_pid}", "-x", columns, "-y", lines)
        self.pid = int(self.tmux(*session, "exec " + shlex.join(argv)))
        self.shows("~" if command else "❯")

    def tmux(self, *args, input=None):
        command = [require("tmux"), "-u", "-f", os.devnull, "-S", self._own / "tmux", *args]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, input=input, capture_output=True, text=True
        )
        return done.stdout

    def close(self):
        self.tmux("kill-server")

    def keys(self, *names):
        self.tmux("send-keys", *names)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def paste(self, text, marked):
        self.tmux("load-buffer", "-", ";", "paste-buffer", *["-p"] * marked, input=text)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def until(self, condition, what):
        try:
            return wait_for(condition, what, float(os.environ.get("VIM_TEST_DEADLINE", DEADLINE)))
        except TimeoutError as error:
            raise AssertionError(f"{error}\n{self.screen()}") from None

    def shows(self, text):
        self.until(lambda: text in self.screen(), f"the screen shows {text!r}")

    def start(self, command, expression="0"):
        """Run Ex commands, without waiting for them to end."""
        answer = self._own / "answer"
        answer.unlink(missing_ok=True)
        report = f"call writefile([json_encode([{expression}, v:errmsg])], '{answer}~')"
        (self._own / "do.vim").write_text(f"{command}\n{report}\ncall rename('{answer}~', '{answer}')\n")
        screen = self.tmux("capture-pane", "-p", ";", "send-keys", "F9")
        assert "Press ENTER" not in screen and "-- More --" not in screen, screen

    def result(self):
        answer = self._own / "answer"
        self.until(answer.exists, "the editor responds")
        value, error = json.loads(answer.read_text())
        assert not error, f"{error}\n{self.screen()}"
        return value

    def eval(self, expression, after=""):
        self.start(after, expression)
        return self.result()

    def ex(self, command):
        self.eval("0", after=command)

    def becomes(self, expression, value):
        self.until(lambda: self.eval(expression) == value, f"{expression} is {value!r}")

    def lines(self, name=CHAT):
        """Without the note of a slow start, which depends on how busy the machine is."""
        lines = self.eval(f"getbufline(bufnr('{name}'), 1, '$')")
        while (note := "ℹ pi is still starting…") in lines:
            del lines[lines.index(note) - 1 : lines.index(note) + 1]
        return lines

    def chat(self):
        return "\n".join(self.lines())

    def says(self, text):
        """Wait for text in the chat, on screen or not."""
        self.until(lambda: text in self.chat(), f"the chat says {text!r}")

    def draft(self):
        return self.chat().rpartition("\n❯ ")[2]

    def status(self):
        return self.eval("PiChatStatusText()")

    def windows(self):
        return self.eval("map(range(1, winnr('$')), 'bufname(winbufnr(v:val))')")

    def go_to_code(self):
        self.keys(*NORMAL, "C-w", "t")

    def point_at(self, text):
        """Put the cursor on the last place in the chat that has this text."""
        self.keys(*NORMAL)
        pattern = "\\V" + text.replace("\\", "\\\\").replace("'", "''")
        assert self.eval(f"search('{pattern}', 'b')", after="call win_gotoid(bufwinid('__PiChat__')) | $")

    def syntax_of(self, text):
        self.point_at(text)
        return self.eval("synIDattr(synID(line('.'), col('.'), 1), 'name')")

    def pick(self, number):
        """Choose in Vim's popup or Neovim's default picker. None is Escape."""
        self.shows("┌" if self.program == "vim" else "Type number")
        keys = ["j"] * ((number or 1) - 1) if self.program == "vim" else [str(number)]
        self.keys(*[*keys, "Enter"] if number else ["Escape"])
        self.until(lambda: not re.search("┌|Type number", self.screen()), "the picker closes")

    def confirm(self, question, key):
        """Answer a prompt of the editor's own. It would swallow a key that came right behind."""
        self.shows(question)
        self.keys(key)
        self.until(lambda: question not in self.screen(), "the prompt goes")

    def send(self, *steps, words=""):
        self.ex(f"PiSend {words} {script(*steps) if steps else ''}")

    def finish(self, *steps, words=""):
        """Play the steps, and wait for the end of their turn."""
        before = self.chat().count("\nΩ")
        self.send(*steps, {"text": "Ω"}, words=words)
        ended = lambda chat: chat.count("\nΩ") > before and "⏳" not in chat  # noqa: E731
        self.until(lambda: ended(self.chat()), "the turn ends")

    def pi(self):
        """The process id of this chat's pi, which a turn finds out."""
        (path := self._own / "pi.pid").unlink(missing_ok=True)
        self.finish(bash(f"echo $PPID > {path}"))
        return int(path.read_text())

    def stored(self):
        """The ids of the conversations that pi keeps for this folder."""
        files = (self.home.agent_dir / "sessions" / folder_name(str(self.folder))).glob("*.jsonl")
        return {file.stem.partition("_")[2]: file.read_text() for file in files}

    def relays(self):
        found = []
        for child in psutil.Process(self.pid).children(recursive=True):
            with suppress(psutil.Error):  # some other job, which has just ended
                found += [child] if "--stdio" in child.cmdline() else []
        return found

    def quit(self, command=":qa!"):
        """The relay outlives the editor until the hub has dealt with its leaving."""
        pids = [self.pid, *(relay.pid for relay in self.relays())]
        self.keys(*NORMAL, command, "Enter")
        self.until(lambda: not any(map(alive, pids)), "the editor and its relay exit")

    def requests(self):
        lines = self._log.read_bytes().split(b"\n") if self._log.exists() else []
        return [json.loads(line) for line in lines[:-1]]  # the last may be half written

    def model_saw(self, last=False):
        """The text of the model's newest request, or just of its last user message."""
        messages = self.requests()[-1]["messages"]
        if last:
            messages = [message for message in messages if message["role"] == "user"][-1:]
        return "\n".join(_text(message.get("content") or "") for message in messages)


def _text(content):
    return content if isinstance(content, str) else "\n".join(p.get("text") or json.dumps(p) for p in content)


def held(name="go"):
    """A tool call that runs until the test makes this file."""
    return bash(f"until [ -e {name} ]; do sleep 0.02; done")


def extension(**request):
    """A step in which the stand-in passes on an extension's request that needs no answer."""
    return {"garbage": json.dumps({"type": "extension_ui_request", "id": uuid.uuid4().hex, **request})}


def parallel(*steps):
    return {"tools": [tool for step in steps for tool in step["tools"]]}


def store(home, folder, id, *messages):
    """A conversation as vim-pi-chat left it. A message is a role, content and maybe its parent's index."""
    entries = [{"type": "session", "version": 3, "id": id, "timestamp": STAMP, "cwd": str(folder)}]
    for index, (role, content, *parent) in enumerate(messages):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = {"role": role, "content": blocks, "timestamp": 1796119200000 + index, "stopReason": "stop"}
        message |= {"usage": USAGE} if role == "assistant" else {}
        above = parent[0] if parent else index - 1
        link = {"id": f"{index:08x}", "parentId": f"{above:08x}" if above >= 0 else None}
        entries.append({"type": "message", **link, "timestamp": STAMP, "message": message})
    path = home.agent_dir / "sessions" / folder_name(str(folder)) / f"2026-12-01T10-00-00-000Z_{id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path
