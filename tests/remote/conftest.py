import re
import subprocess

import pytest

from tests.support.acp import Editor
from tests.support.home import DEADLINE

TOKEN = "correct-horse-battery-staple"


class Server:
    """`piact serve` on a free loopback port."""

    def __init__(self, home, *args, **env):
        self.home = home
        self.process = subprocess.Popen(
            ["piact", "serve", "--listen", "127.0.0.1:0", *args],
            cwd=home.project,
            env=home.env | env,
            stdout=subprocess.PIPE,
            text=True,
        )
        with self.process.stdout as lines:
            self.banner = lines.readline() + lines.readline()
        self.url, port = re.search(r"(wss?://127.0.0.1:(\d+)/acp)", self.banner).groups()
        self.port = int(port)

    def editor(self, *args, capabilities=None, **env):
        command = ("piact", "acp", "--connect", self.url, *args)
        return Editor(self.home, capabilities, command=command, cwd=self.home.root, **env)

    def stop(self):
        self.process.terminate()
        return self.process.wait(DEADLINE)


@pytest.fixture
def server(fake_home):
    return Server(fake_home, "--allow-origin", "https://App.example/", PIACT_TOKEN=TOKEN)
