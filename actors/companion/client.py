"""A `Client` for an editor that shows the companion: whatever it starts or opens is the project's tutor."""

from pathlib import Path

import trio

from actors import catalog
from actors.client import Client, Window
from actors.companion.project import Project
from actors.launch import Launch


class TutorClient(Client):
    def __init__(self, client: Client, transcript: str = "") -> None:
        """Its windows close with those of `client`. `transcript` names a temporary tutor's file."""
        super().__init__(client.sessions, client.editor, client.launch)
        self._windows, self._transcript = client._windows, transcript

    async def create(self, launch: Launch, id: str | None = None, disposable: bool = False) -> Window:
        return self._window(Project.of(launch).conversation(self._transcript), launch)

    async def open(self, launch: Launch, id: str, path: Path | None = None) -> Window:
        return await self.create(launch)

    async def list(self, launch: Launch, start: int, count: int) -> list[catalog.Summary]:
        stored = Project.of(launch).conversation()
        path = trio.Path(stored.path)
        if start or not await path.exists():
            return []
        return [
            catalog.Summary(stored.id, stored.path, stored.cwd, "companion", (await path.stat()).st_mtime)
        ]

    async def warm(self, launch: Launch) -> None:
        """The spare is for working chats."""
