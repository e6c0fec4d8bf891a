"""The way out to the editor. Posting never blocks, so a change and its frames stay together."""

import uuid
from collections.abc import Callable

import trio
from pydantic_core import to_json

from actors.mailbox import Reply
from actors.view import Json
from bridges.acp.jsonrpc import Response
from bridges.acp.memo import Memo
from bridges.link import Link

_UPDATE = b'{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%b,"update":'


class Peer:
    def __init__(self, link: Link, memo: Memo, trace: Callable[[str, bytes], None]) -> None:
        self.link = link
        self.memo = memo  # sent along with every batch
        self._trace = trace
        self._frames: list[bytes] = []
        self._done: list[int] = []
        self._posted = trio.Event()
        self._sent = trio.Event()
        self._waiting: dict[object, Reply[Json | None]] = {}

    async def write(self) -> None:
        """The link's only writer."""
        while True:
            await self._posted.wait()
            text, done, sent = b"".join(self._frames), self._done, self._sent
            self._frames, self._done, self._posted, self._sent = [], [], trio.Event(), trio.Event()
            self._trace("sent", text)
            await self.link.send(text, done, self.memo.model_dump_json())
            sent.set()

    async def flush(self) -> None:
        """Wait until the relay has all that was posted, and the memo as it is now."""
        self._posted.set()
        await self._sent.wait()

    def post(self, **message: object) -> None:
        self._frames += (to_json({"jsonrpc": "2.0", **message}, inf_nan_mode="null"), b"\n")
        self._posted.set()

    def update(self, session: str, *updates: Json) -> None:
        envelope = _UPDATE % to_json(session)  # encoded once, since a replay has thousands
        for update in updates:
            self._frames += (envelope, to_json(update, inf_nan_mode="null"), b"}}\n")
        if updates:
            self._posted.set()

    def done(self, line: int) -> None:
        self._done.append(line)
        self._posted.set()

    async def request(self, method: str, params: Json) -> Json | None:
        """The editor's result, or None for an error."""
        id = uuid.uuid4().hex
        if method == "fs/write_text_file":
            self.memo.saving[id] = params["path"]
        self._waiting[id] = reply = Reply[Json | None]()
        self.post(id=id, method=method, params=params)
        try:
            return await reply.wait()
        finally:
            del self._waiting[id]

    def resolve(self, response: Response) -> None:
        self.memo.saving.pop(str(response.id), None)
        if reply := self._waiting.get(response.id):
            reply(response.result)
