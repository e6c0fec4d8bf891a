"""What goes wrong with real processes. Each blow strikes one turn, and checks what is promised of it."""

import os
import random
import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from signal import SIGCONT, SIGKILL, SIGSTOP

import psutil

from bridges.relay import FROZEN
from fake_pi.faults import JUNK
from tests.chaos import disk
from tests.support.home import DEADLINE, alive, wait_for
from tests.support.hub import states

BLOWS, WEIGHTS = {}, []
MOST_GROWTH = 50 << 20  # of the hub's memory in a flood


def blow(weight):
    def register(function):
        BLOWS[function.__name__] = function
        WEIGHTS.append(weight)
        return function

    return register


def draw(seed, count):
    return random.Random(seed).choices(list(BLOWS.values()), WEIGHTS, k=count)


def send(signal, *pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal)


@contextmanager
def stopped(*pids):
    send(SIGSTOP, *pids)
    yield
    send(SIGCONT, *pids)


@contextmanager
def shrugged_off(storm):
    """A turn that begins in here ends with the same hub and pi, and the hub's memory stays bounded."""
    before = (hub := psutil.Process(storm.hub)).memory_info().rss
    yield
    storm.ends()
    assert alive(storm.hub) and alive(storm.pi), "the hub or pi was replaced"
    assert (growth := hub.memory_info().rss - before) < MOST_GROWTH, f"the hub grew by {growth >> 20} MB"
    assert storm.editor.text().count(f"end of {storm.n}.") == 1


def socket_of(storm):
    return next(storm.home.root.glob("run/*/*.sock"))


@blow(8)
def kill_pi(storm):
    storm.begin()
    send(SIGKILL, storm.pi)
    storm.ends()


@blow(8)
def kill_hub(storm):
    storm.begin()
    send(SIGKILL, storm.hub)
    storm.ends()


@blow(4)
def kill_all_behind_the_relays(storm):
    behind = psutil.Process(storm.hub)
    storm.begin()
    send(SIGKILL, storm.hub, *(process.pid for process in behind.children(recursive=True)))
    storm.ends()


@blow(4)
def kill_relay(storm):
    """The editor lives, so it has only looked away."""
    storm.begin(arrived=True)
    send(SIGKILL, storm.relay)
    old, storm.editor = storm.editor, storm.new_editor()
    storm.editor.load(storm.session)
    storm.editor.sees(f"end of {storm.n}.")
    old.vanish()


@blow(4)
def kill_editor(storm):
    """With its relay or without, it has quit, and the turn stops."""
    storm.begin("sleep 300", arrived=True)
    send(SIGKILL, *storm.random.choice([[], [storm.relay]]))
    storm.editor.vanish()
    wait_for(lambda: states(storm.home).get(storm.session, "idle") in ("idle", "parked"), "the turn stops")
    storm.editor = storm.new_editor()
    storm.editor.load(storm.session)
    assert f"end of {storm.n}." not in storm.editor.text()


@blow(3)
def freeze_pi(storm):
    storm.begin()
    send(SIGSTOP, storm.pi)
    storm.neighbour_works()
    storm.ends()


@blow(0.5)  # it takes long to notice
def freeze_hub(storm):
    storm.begin()
    send(SIGSTOP, storm.hub)
    storm.ends()


@blow(3)
def freeze_relay(storm):
    with shrugged_off(storm):
        storm.begin()
        with stopped(storm.relay):
            storm.neighbour_works()
            time.sleep(storm.random.random())


@blow(4)
def freeze_editor(storm):
    """It reads nothing of a diff that overfills every pipe, while another editor sees the whole turn."""
    (storm.home.project / f"file{storm.n}").write_text(("x" * 999 + "\n") * 900)
    (witness := storm.new_editor()).load(storm.session)
    with shrugged_off(storm):
        storm.begin(arrived=True)
        with stopped(storm.editor.process.pid):
            witness.sees(f"end of {storm.n}.")
            storm.neighbour_works()
    assert len(str(storm.editor.cards())) > 900_000
    witness.quit()


@blow(4)
def flood_from_pi(storm):
    """An extension floods stdout or stderr, until the neighbour has had a whole turn."""
    order, flooded = storm.home.root / "flood", storm.home.root / "flooded"
    order.write_text(storm.random.choice(["stdout", "stderr"]))
    with shrugged_off(storm):
        storm.begin()
        wait_for(flooded.exists, "the flood has passed 100 MB")
        storm.neighbour_works()
        order.unlink()
    flooded.unlink()


@blow(2)
def flood_from_a_tool(storm):
    with shrugged_off(storm):
        storm.begin("yes a line of output | head -c 20000000")
        storm.neighbour_works()


@blow(3)
def flood_socket(storm):
    """With callers that hang up, say nothing, or are no relay."""
    with shrugged_off(storm), ExitStack() as callers:
        storm.begin()
        for _ in range(100):
            caller = callers.enter_context(socket.socket(socket.AF_UNIX))
            caller.connect(str(socket_of(storm)))
            with suppress(ConnectionError):
                caller.sendall(storm.random.choice([b"", b"x" * 100_000, storm.random.choice(JUNK) + b"\n"]))
            if storm.random.choice([True, False]):
                caller.close()
        storm.neighbour_works()


@blow(3)
def flood_relay(storm):
    """Each bad line is answered once, and each unknown notification never."""
    notification = b'{"jsonrpc": "2.0", "method": "_unknown", "params": {"text": "%s"}}' % (b"x" * 1000)
    with shrugged_off(storm):
        storm.begin()
        storm.editor.write(b"\n".join([b"not JSON", *[notification] * 19] * 500))
        storm.neighbour_works()
        storm.editor.call("session/list")
    assert sum("error" in frame for frame in storm.editor.frames) == 500


@blow(5)
def fill_disk(storm):
    """The turn ends, in an error that names the cause if it must."""
    if midway := storm.random.choice([True, False]):
        storm.begin()
    with disk.full(storm.home):
        if not midway:
            storm.begin()
        error = storm.turn.exception(DEADLINE)
    if error:
        assert any(cause in str(error).lower() for cause in ("no space left", "file too large")), error
        storm.may_not_run.add(storm.n)
    else:
        storm.ends()


@blow(2)
def remove_socket(storm):
    """A newcomer may start a second hub. The first makes way once it is idle."""
    storm.begin()
    socket_of(storm).unlink()
    if storm.random.choice([True, False]):
        (newcomer := storm.new_editor()).call("session/list")
        newcomer.quit()
    storm.ends()
    storm.neighbour_works()
    wait_for(lambda: not alive(storm.hub), "the unreachable hub ends")


@blow(3)
def remove_socket_and_kill_hub(storm):
    storm.begin()
    socket_of(storm).unlink()
    send(SIGKILL, storm.hub)
    storm.ends()


@blow(2)
def nap(storm, seconds=3.5):
    """A laptop sleeps, and wakes to a provider that says no more. No one is taken for frozen."""
    storm.begin(hang=300)
    storm.editor.sees(f"end of {storm.n}.")
    pids = sorted(storm.home.processes())
    with stopped(*storm.random.sample(pids, len(pids))):
        time.sleep(seconds)
    storm.neighbour_works()
    assert not storm.turn.done()
    storm.editor.cancel(storm.session)
    assert storm.turn.result(DEADLINE)["stopReason"] == "cancelled"
    assert alive(storm.hub) and "answered nothing" not in storm.editor.text()


@blow(0.3)
def sleep(storm):
    """For longer than a relay waits for a frozen hub."""
    nap(storm, FROZEN + 1)
