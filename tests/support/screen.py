"""A program in a real terminal: a tmux server of the home's own."""

import subprocess
import uuid

from tests.support.home import DEADLINE, require, wait_for


class Screen:
    def __init__(self, home, command, *, columns=100, rows=30):
        """`command` is a shell's. Once it ends, the screen says `exit STATUS`."""
        self._home = home
        self._tmux = [require("tmux"), "-u", "-f", "/dev/null", "-S", str(home.root / uuid.uuid4().hex[:8])]
        wrapped = f"trap : INT; {command}; echo exit $?; exec cat"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "sh", "-c", wrapped)

    def tmux(self, *args, input=None):
        return subprocess.run(
            [*self._tmux, *args],
            cwd=self._home.project,
            env=self._home.env,
            input=input,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            timeout=DEADLINE,
            check=True,
        ).stdout

    def text(self, *flags):
        """The scrollback and the screen."""
        lines = self.tmux("capture-pane", "-p", "-J", "-S", "-", *flags).splitlines()
        return "\n".join(line.rstrip() for line in lines).rstrip()

    def until(self, condition, what):
        try:
            return wait_for(lambda: condition(text := self.text()) and text, what)
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{self.text()}") from None

    def sees(self, *words):
        return self.until(lambda text: all(word in text for word in words), f"{words} are shown")

    def ends_with(self, words):
        return self.until(lambda text: text.endswith(words), f"the screen ends with {words!r}")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, text):
        self.type(text)
        self.press("Enter")
