"""The actors that only a hub with a socket has: its listener, its caretaker and the editors' channels."""

import signal
import subprocess
import sys

from tests.support.home import DEADLINE, script, wait_for
from tests.support.hub import assert_goes_on, chat, gate, pi_of, status

MORTAL_HUB = """
import os, signal, socket, trio
from actors import places
from bridges import daemon

async def run(self, live=daemon.Daemon.run):
    with trio.open_signal_receiver(signal.SIGUSR1) as signals:
        async with trio.open_nursery() as nursery:
            await nursery.start(live, self)
            print(flush=True)
            async for _ in signals:
                for child in self.hub.tree.children:
                    if not child.name.startswith("session"):
                        child.kill()

listener = socket.create_server(places.socket_file(), family=socket.AF_UNIX)
os.dup2(listener.fileno(), 0)
daemon.Daemon.run = run
daemon.main(None)
"""


def test_killing_them_mid_turn_is_not_noticed(fake_home):
    hub = subprocess.Popen(
        [sys.executable, "-I", "-c", MORTAL_HUB], env=fake_home.env, stdout=subprocess.PIPE
    )
    assert hub.stdout.readline() == b"\n"
    editor, session, pi = chat(fake_home)
    turn = editor.prompt(session, script({"text": "before", **gate("a")}, {"text": "after"}))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    hub.send_signal(signal.SIGUSR1)
    wait_for(lambda: "acp channel was killed" in fake_home.hub_log.read_text(), "the channel dies")
    (fake_home.root / "a.go").touch()
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    assert [editor.text().count(word) for word in ("before", "after", "Continuing")] == [1, 1, 0]
    assert_goes_on(editor, session)
    now = status(fake_home)["hub"]
    assert (now["pid"], set(now["restarts"].values()), pi_of(editor, session)) == (hub.pid, {1}, pi)
