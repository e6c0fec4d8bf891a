"""What the stand-in says on stdout, and the dialogs that it waits on."""

import asyncio
import json
import os
import sys
from typing import Any

from fake_pi.script import Json


def encode(record: Json) -> bytes:
    """One line as Node writes it: U+2028 is raw, and a lone surrogate is escaped."""
    line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return line.encode(errors="backslashreplace") + b"\n"


def text_blocks(*texts: str) -> list[Json]:
    return [{"type": "text", "text": text} for text in texts]


class Wire:
    def __init__(self) -> None:
        self._closed = False
        self._dialogs: dict[str, asyncio.Future[Json]] = {}

    def write(self, data: bytes) -> None:
        """Blocks everything while nobody reads, as pi stalls."""
        if self._closed:
            return
        try:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            self._closed = True

    def emit(self, event: str, /, **fields: Any) -> None:
        self.write(encode({"type": event, **fields}))

    def tell(self, **fields: Any) -> str:
        """Send a UI request, and return its id."""
        request_id = os.urandom(8).hex()
        self.emit("extension_ui_request", id=request_id, **fields)
        return request_id

    async def ask(self, **fields: Any) -> Any:
        """A dialog's answer, or None. An abort does not close it: the client must."""
        if self._closed:
            return None
        request_id = self.tell(**fields)
        future = self._dialogs[request_id] = asyncio.get_running_loop().create_future()
        try:
            reply = await asyncio.wait_for(future, fields.get("timeout", 0) / 1000 or None)
        except TimeoutError:
            return None
        finally:
            self._dialogs.pop(request_id, None)
        return reply.get("confirmed", reply.get("value"))

    def answer(self, reply: Json) -> None:
        if (future := self._dialogs.pop(reply.get("id", ""), None)) and not future.done():
            future.set_result(reply)

    def close(self) -> None:
        self._closed = True
        for request_id in list(self._dialogs):
            self.answer({"id": request_id})
