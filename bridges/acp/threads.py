"""The threads that one editor has open. `line` is the number of the request that opens one."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio
from loguru import logger

from actors.client import Client, Window
from actors.errors import Refused
from bridges.acp import options
from bridges.acp.memo import Asked, ThreadMemo
from bridges.acp.params import Workspace
from bridges.acp.peer import Peer
from bridges.acp.thread import Thread
from bridges.acp.workspace import launch_for


class Threads:
    def __init__(self, peer: Peer, client: Client, nursery: trio.Nursery) -> None:
        self.running: dict[str, Thread] = {}
        # Keeps a session's requests in order, so that a cancel follows its prompt.
        self.in_order = defaultdict[str, trio.StrictFIFOLock](trio.StrictFIFOLock)
        self._peer, self._client, self._nursery = peer, client, nursery

    async def restore(self) -> None:
        """Open again those that an earlier hub had open."""
        for id, memo in list(self._peer.memo.threads.items()):
            try:
                thread = Thread(self._peer, await self._window(id, memo.workspace), memo)
                await thread.rejoin()
                await self.run(thread, wake=False)
            except Refused as error:  # its next prompt says so
                logger.warning("could not reopen {}: {}", id, error)
                del self._peer.memo.threads[id]

    async def create(self, workspace: Workspace, line: int) -> Thread:
        window = await self._client.create(launch_for(self._client.launch, workspace))
        return self._thread(window, workspace, line)

    async def fork(self, id: str, workspace: Workspace, line: int) -> Thread:
        launch = launch_for(self._client.launch, workspace)
        thread = self._thread(
            await self._client.fork(launch, id, options.mapped(launch, id)[0]), workspace, line
        )
        await thread.join(replay=False)
        return thread

    async def open(self, id: str, workspace: Workspace, line: int, replay: bool) -> Thread:
        thread = self._thread(await self._window(id, workspace), workspace, line)
        if old := self.running.pop(id, None):
            old.close()
            await old.window.close(quit=False)
        await thread.join(replay)
        return thread

    async def run(self, thread: Thread, wake: bool = True) -> None:
        """Call this once the editor knows the thread's id."""
        self.running[thread.id], self._peer.memo.threads[thread.id] = thread, thread.memo
        if wake:
            thread.warn_of_workspace()
        await self._nursery.start(thread.run, wake)
        if self._peer.link.ended:
            thread.close()

    @asynccontextmanager
    async def using(self, id: str, line: int) -> AsyncIterator[Thread]:
        """Any stored conversation's id works, loaded or not."""
        async with self.in_order[id]:
            thread = self.running.get(id)
            if thread is None or thread.closed:
                workspace = thread.memo.workspace if thread else self._default_workspace()
                await self.run(thread := await self.open(id, workspace, line, replay=False), wake=False)
            yield thread

    async def release(self, id: str) -> Window:
        self._peer.memo.threads.pop(id, None)
        if thread := self.running.pop(id, None):
            thread.close()
            return thread.window
        return await self._window(id, self._default_workspace())

    def _default_workspace(self) -> Workspace:
        return Workspace.model_validate({"cwd": self._client.launch.cwd})

    async def _window(self, id: str, workspace: Workspace) -> Window:
        path, folders = options.mapped(self._client.launch, id)
        if workspace.additional_directories is None:
            workspace.additional_directories = folders
        return await self._client.open(launch_for(self._client.launch, workspace), id, path)

    def _thread(self, window: Window, workspace: Workspace, line: int) -> Thread:
        return Thread(self._peer, window, ThreadMemo(workspace=workspace, asked=Asked(opened_by=line)))
