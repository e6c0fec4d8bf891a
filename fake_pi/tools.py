"""bash, read, write and edit, really done, with results shaped like pi's."""

import asyncio
import difflib
import os
import signal
import subprocess
import time
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from fake_pi.extension import Extension
from fake_pi.script import Json
from fake_pi.session import Refusal
from fake_pi.wire import text_blocks

TAIL_BYTES, TAIL_LINES = 50 * 1024, 2000


class Tools:
    """The tool calls of one assistant message."""

    def __init__(self, extension: Extension, aborted: asyncio.Event) -> None:
        self.extension, self.aborted = extension, aborted
        self.wire, self.cwd = extension.wire, extension.cwd

    def batches(self, calls: list[Json]) -> list[list[Json]]:
        """With our extension, an edit or a write makes all of a message's calls run one at a time."""
        in_order = self.extension.loaded and any(call["name"] in ("edit", "write") for call in calls)
        return [[call] for call in calls] if in_order else [calls]

    async def run(self, calls: list[Json]) -> list[Json]:
        """Run them in parallel, and return their messages in the calls' order."""
        for call in calls:
            self.wire.emit("tool_execution_start", **_names(call), args=call["arguments"])
        return await asyncio.gather(*map(self._run, calls))

    async def _run(self, call: Json) -> Json:
        tools = {"bash": self._bash, "read": self._read, "write": self._write, "edit": self._edit}
        started = time.monotonic()
        try:
            if call["name"] not in tools:
                raise Refusal(f"Tool {call['name']} not found")
            await self.extension.admit(call)
            result = await tools[call["name"]](call, call["arguments"])
        except (Refusal, OSError, KeyError, ValueError) as error:
            result = {"content": text_blocks(str(error)), "details": {}, "isError": True}
        took = round((time.monotonic() - started) * 1000)
        outcome = {**_names(call), "isError": result.get("isError", False), "durationMs": took}
        self.wire.emit("tool_execution_end", **outcome, result=result)
        return {
            "role": "toolResult",
            **outcome,
            **{k: result[k] for k in ("content", "details") if k in result},
        }

    def _path(self, args: Json) -> Path:
        return Path(os.path.normpath(self.cwd / os.path.expanduser(args["path"])))

    async def _read(self, call: Json, args: Json) -> Json:
        lines = self._path(args).read_bytes().decode(errors="replace").split("\n")
        text = "\n".join(lines[args.get("offset", 1) - 1 :][: args.get("limit")])
        return {"content": text_blocks(text), "structuredContent": text}

    async def _write(self, call: Json, args: Json) -> Json:
        details = await self.extension.write_file(call["id"], self._path(args), args["content"])
        return {"content": text_blocks(f"Successfully wrote to {args['path']}"), "details": details}

    async def _edit(self, call: Json, args: Json) -> Json:
        name, edits = args["path"], args.get("edits") or [args]
        before = after = (path := self._path(args)).read_bytes().decode(errors="replace")
        for edit in edits:
            if after.count(edit["oldText"]) != 1:
                raise Refusal(f"Could not find the exact text in {name}, exactly once.")
            after = after.replace(edit["oldText"], edit["newText"])
        details = await self.extension.write_file(call["id"], path, after)
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
        first = next((n for n, (a, b) in enumerate(zip_longest(old, new), 1) if a != b), 1)
        details |= {"patch": "".join(difflib.unified_diff(old, new, name, name)), "firstChangedLine": first}
        said = f"Successfully replaced {len(edits)} block(s) in {name}."
        return {"content": text_blocks(said), "details": details}

    async def _bash(self, call: Json, args: Json) -> Json:
        def update(**partial: object) -> None:
            self.wire.emit("tool_execution_update", **_names(call), args=args, partialResult=partial)

        update(content=[])
        process = subprocess.Popen(
            ["bash", "-c", args["command"]],
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # so that it outlives a killed pi
        )
        assert process.stdout
        tail, text = b"", ""
        with process.stdout:
            os.set_blocking(process.stdout.fileno(), False)
            # Polled, since a background job may hold the pipe open long after bash has ended.
            while True:
                code = process.poll()
                chunk = b""
                with suppress(BlockingIOError):
                    chunk = os.read(process.stdout.fileno(), 1 << 20)
                if chunk:
                    tail = (tail + chunk)[-TAIL_BYTES:]
                    text = b"\n".join(tail.split(b"\n")[-TAIL_LINES - 1 :]).decode(errors="replace")
                    update(content=text_blocks(text), details={})
                if code is not None:
                    break
                if self.aborted.is_set():
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
                    raise Refusal(f"{text}\n\nCommand aborted".lstrip("\n"))
                await asyncio.sleep(0.005)
        result: Json = {"structuredContent": {"output": text, "exit_code": code}}
        if code:
            said = f"{text or '(no output)'}\n\nCommand exited with code {code}"
            return {**result, "content": text_blocks(said), "isError": True}
        return {**result, "content": text_blocks(text or "(no output)")}


def _names(call: Json) -> Json:
    return {"toolCallId": call["id"], "toolName": call["name"]}
