"""A machine on trio's mock clock: the stand-in's logic runs as tasks, and processes are rows in a table."""

import errno
import itertools
import json
import os
import shutil
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import trio

import fake_pi.agent
from actors import processes, store
from actors.launch import Launch
from fake_pi.commands import Commands
from fake_pi.rpc import handle
from fake_pi.session import Refusal, Session
from fake_pi.wire import Wire, text_blocks

IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None  # a much quicker folder


class Row:
    """A process, as the clean-up of orphans finds one."""

    def __init__(self, machine, kind, env, turn=""):
        self.kind, self.env, self.turn = kind, env, turn
        self.pid = next(machine.pids)
        self.scope = trio.CancelScope()
        self.returncode = None
        self.gone = trio.Event()
        machine.table.append(self)

    def kill(self, code=-9):
        if self.returncode is None:
            self.returncode = code
            self.scope.cancel()
            self.gone.set()


class Pipe:
    def __init__(self):
        self._data, self._closed, self._stirred = bytearray(), False, trio.Event()

    def put(self, data=b"", close=False):
        self._data += data
        self._closed |= close
        self._stirred.set()

    async def receive_some(self, most=1 << 16):
        await trio.lowlevel.checkpoint()
        while not self._data and not self._closed:
            self._stirred = trio.Event()
            await self._stirred.wait()
        data = bytes(self._data[:most])
        del self._data[:most]
        return data

    def __aiter__(self):
        return self

    async def __anext__(self):
        if data := await self.receive_some():
            return data
        raise StopAsyncIteration

    async def send_all(self, data):
        await trio.lowlevel.checkpoint()
        self.put(data)

    async def aclose(self):
        self.put(close=True)

    def fileno(self):
        raise OSError


class Handle:
    """What the hub holds of a pi. A killed hub's clean-up still runs here, but reaches nothing."""

    def __init__(self, machine, pi):
        self._machine, self._pi, self.pid = machine, pi, pi.pid
        self.stdin, self.stdout, self.stderr = pi.stdin, pi.stdout, pi.stderr

    @property
    def returncode(self):
        return self._pi.returncode

    def kill(self):
        if not self._machine.hub_is_dying:
            self._pi.kill()

    async def wait(self):
        if not self._machine.hub_is_dying:
            await self._pi.gone.wait()
        return self._pi.returncode or 0


class SimulatedWire(Wire):
    def __init__(self, pi):
        super().__init__()
        self.pi = pi

    def write(self, data):
        if not self._closed and self.pi.returncode is None:
            self.pi.stdout.put(data)

    async def ask(self, **fields):
        if self._closed:
            return None
        self._dialogs[self.tell(**fields)] = slot = [trio.Event(), {}]
        await slot[0].wait()
        return slot[1].get("confirmed", slot[1].get("value"))

    def answer(self, reply):
        if slot := self._dialogs.pop(reply.get("id"), None):
            slot[1] = reply
            slot[0].set()


class SimulatedAgent(fake_pi.agent.Agent):
    def start(self, message):
        async def run():
            await self._run(message)
            done.set()

        self.wire.pi.machine.on_run(self.wire.pi)
        self._aborted, self.running = trio.Event(), [done := trio.Event()]  # an event has no truth value
        self.wire.pi.tasks.start_soon(run)

    async def abort(self):
        if self.running:
            self._aborted.set()
            await self.running[0].wait()

    async def _pause(self, seconds):
        with trio.move_on_after(seconds):
            await self._aborted.wait()


class SimulatedTools:
    """`bash` takes a name and a length, and may ask first or leave a job; `write` is the stand-in's own."""

    def __init__(self, extension, aborted):
        self.extension, self.aborted, self.wire = extension, aborted, extension.wire

    def batches(self, calls):
        return [calls]  # even with a write, which is harder on the hub than pi is

    async def run(self, calls):
        results = {}
        async with trio.open_nursery() as nursery:
            for call in calls:
                names = {"toolCallId": call["id"], "toolName": call["name"]}
                self.wire.emit("tool_execution_start", **names, args=call["arguments"])
                nursery.start_soon(self._run, call, names, results)
        return [results[call["id"]] for call in calls]

    async def _run(self, call, names, results):
        result = {"content": text_blocks("ok"), "isError": False}
        try:
            await self.extension.admit(call)
            args = call["arguments"]
            if call["name"] == "write":
                await self.extension.write_file(
                    call["id"], self.extension.cwd / args["path"], args["content"]
                )
            else:
                await self._shell(os.environ["PIACT_TURN"], **args)
        except Refusal as refusal:
            result = {"content": text_blocks(str(refusal)), "isError": True}
        self.wire.emit("tool_execution_end", **names, result=result, isError=result["isError"])
        results[call["id"]] = {"role": "toolResult", **names, **result}

    async def _shell(self, turn, name, seconds, asks, job):
        pi = self.wire.pi
        if asks and not await self.wire.ask(method="confirm", title=name):
            raise Refusal("refused")
        pi.machine.ran[name] += 1
        row = Row(pi.machine, "tool", pi.env, turn)
        row.name = name
        with trio.move_on_after(seconds):
            await self.aborted.wait()
        row.kill(0)  # never reached if pi is killed, and the tool lives on
        if job:
            Row(pi.machine, "job", pi.env, turn).name = name


class SimulatedPi(Row):
    def __init__(self, machine, command, env):
        super().__init__(machine, "pi", env)
        self.machine, self.frozen = machine, False
        self.stdin, self.stdout, self.stderr = Pipe(), Pipe(), Pipe()
        self._path = Path(command[-1]) if command[-2] == "--session" else None
        self.commands = None

    @property
    def path(self):
        return self.commands._agent.session.path if self.commands else self._path

    def freeze(self):
        self.frozen = True
        self.scope.cancel()

    def kill(self, code=-9):
        super().kill(code)
        self.stdout.put(close=True)
        self.stderr.put(close=True)

    async def live(self):
        with self.scope:
            await trio.sleep(self.machine.random.choice([0.001, 0.05, 0.4]))
            wire, pending = SimulatedWire(self), b""
            self.commands = Commands(wire, SimulatedAgent(wire, Session(self._path), extended=True))
            async with trio.open_nursery() as self.tasks:
                async for data in self.stdin:
                    *lines, pending = (pending + data).split(b"\n")
                    for line in lines:
                        await self.machine.jitter()
                        await self.tasks.start(self._take, line, wire)
                await trio.sleep(self.machine.random.choice([0, 0.02, 0.8]))  # it writes as it exits
                wire.close()
                await self.commands.abort({})
            self.kill(0)

    async def _take(self, line, wire, task_status):
        task_status.started()
        await handle(line, self.commands, wire)


class Machine:
    def __init__(self, random, patch):
        self.random, self.pids, self.table, self.ran = random, itertools.count(1000), [], Counter()
        self.hub_is_dying = self.disk_is_full = False
        self.on_run = lambda pi: None
        self.root = Path(tempfile.mkdtemp(prefix="chaos", dir=IN_MEMORY))
        self.state, self.project = self.root / "state/piact", self.root / "project"
        self.project.mkdir()
        (self.root / "pi").touch(0o700)
        self.launch = Launch(
            str(self.project), {"HOME": str(self.root), "PATH": str(self.root), "KEY": "SECRET"}
        )
        for name, folder in (
            ("XDG_STATE_HOME", "state"),
            ("XDG_CONFIG_HOME", "config"),
            ("PI_CODING_AGENT_DIR", "agent"),
        ):
            patch.setenv(name, str(self.root / folder))
        patch.setenv("PIACT_TURN", "")  # the stand-in sets it
        patch.setattr(trio.to_thread, "run_sync", self._run_sync)  # the clock would outrun a real thread
        patch.setattr("actors.spawn.subprocess", SimpleNamespace(Popen=self._popen, PIPE=None))
        patch.setattr("actors.pi.Subprocess", partial(Handle, self))
        patch.setattr(processes, "_marked", self._marked)
        patch.setattr(processes, "is_alive", lambda *_: True)
        patch.setattr(store, "replace_file", partial(self._write, store.replace_file))
        patch.setattr(store, "append", partial(self._write, store.append))
        patch.setattr(fake_pi.agent, "Tools", SimulatedTools)
        patch.setattr("fake_pi.commands.Agent", SimulatedAgent)

    def configure(self, **settings):
        (folder := self.root / "config/piact").mkdir(parents=True)
        (folder / "config.toml").write_text(
            "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        )

    def living(self, kind):
        return [row for row in self.table if row.kind == kind and row.returncode is None]

    async def jitter(self):
        if self.random.random() < 0.3:
            await trio.sleep(self.random.choice([0, 0.001, 0.01]))

    async def _run_sync(self, function, *arguments, **_):
        await trio.lowlevel.checkpoint()
        with trio.CancelScope(shield=True):
            await self.jitter()
        if self.hub_is_dying and function.__name__ == "run":  # a step of the checkpoints
            await trio.sleep_forever()
        return function(*arguments)

    def _popen(self, command, env, **_):
        pi = SimulatedPi(self, command, env)
        self.tasks.start_soon(pi.live)
        return pi

    def _marked(self, mark):
        rows = [] if self.hub_is_dying else [row for row in self.table if row.returncode is None]
        return [(row, row.turn) for row in rows if mark in (row.env["PIACT_PI"], row.env["PIACT_HUB"])]

    def _write(self, write, path, data):
        if self.disk_is_full:
            if write.__name__ == "append" and not self.hub_is_dying:
                write(path, data[: self.random.randrange(len(data))])
            raise OSError(errno.ENOSPC, "No space left on device")
        if not self.hub_is_dying:
            write(path, data)

    async def kill_hub(self, end):
        """As kill -9 does: its locks' records stay, and its pi processes see their input end."""
        locks = {path: path.read_bytes() for path in self.state.glob("locks/*")}
        self.hub_is_dying = True
        await end()
        self.hub_is_dying = False
        for path, record in locks.items():
            path.write_bytes(record)
            path.chmod(0o600)
        for pi in self.living("pi"):
            pi.stdin.put(close=True)

    def remove(self):
        shutil.rmtree(self.root)
