"""One chat of the plugin's: the conversation that it has open, and what the user asks of it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVarTuple, assert_never

import trio

from actors.checkpoints.history import note_save
from actors.client import Client, Window
from actors.companion.client import TutorClient
from actors.errors import NO_MODEL, NotFound, Refused
from actors.launch import Launch
from actors.mailbox import Mailbox
from actors.view import View
from bridges.vim import context, conversations, options, pickers
from bridges.vim.files import Files
from bridges.vim.panel import Panel
from bridges.vim.protocol import Plugin, Request
from bridges.vim.reloads import Seen
from bridges.vim.review import Reviewer

Ts = TypeVarTuple("Ts")
PAINT_SECONDS = 0.05  # a change shows at once; those that follow within this share one redraw
FLOOD_LINES, FLOOD_SECONDS = 4, 0.1  # no one reads text that scrolls so fast, so it is drawn less often
NEW = "new session"
LEFT_WORKING = (
    "pi is still working in the conversation that you left. Go back with :PiSessions to see its questions, "
    "and to reload the files that it changes."
)


@dataclass(frozen=True, slots=True)
class Channel:
    """What the chats of one editor share."""

    client: Client
    plugin: Plugin
    reloads: Mailbox[Seen]
    nursery: trio.Nursery


class Chat:
    """Requests come one at a time, so whatever waits for pi runs in the background."""

    window: Window
    panel: Panel

    def __init__(self, channel: Channel, request: Request) -> None:
        self._channel, self._client, self._request = channel, channel.client, request
        if request.companion:
            self._client = TutorClient(channel.client)
        self._options, self._complaints = options.read(request.options)
        self._tasks: trio.Nursery | None = None  # they last as long as the window
        self._file_told = ""  # to the model

    @property
    def is_open(self) -> bool:
        return self._tasks is not None

    async def open(self) -> None:
        request, launch = self._request, self._launch()
        id, whose = request.session or request.companion, ""
        if not id and self._keyed():
            id, whose = await trio.to_thread.run_sync(conversations.choose, request, self._options, launch)
        await self._find_or_create(id, "", fresh=not (whose or request.session))
        if whose:
            self.panel.display.note("↻", f"resumed this {whose}'s pi session")
        for complaint in self._complaints.values():
            self.panel.note(complaint, "warning")

    async def handle(self, request: Request, name: str) -> None:
        """`name` is the same if the request comes twice."""
        await self._follow(request)
        match "new" if (request.do, request.text) == ("send", "/new") else request.do:  # as in pi's terminal
            case "sync" | "file":
                pass
            case "resume" if request.id == self.window.stored.id:
                pass
            case "open":
                await self._background(self._wake)
            case "send":
                await self._send(request, name)
            case "abort":
                await self.window.cancel()
            case "answer":
                await self.panel.answer(request.id, request.value)
            case "clear":
                await self._clear()
            case "restart":
                await self._background(self._restart)
            case "close":
                await self._leave()
            case "fold" | "jump":
                self._files.point(request)
            case "changes":
                self._files.list_changed()
            case "disk":
                self._files.report(request.id, request.text)
            case "saved":
                note_save(request.text)
            case "review" | "keep" | "reject" | "unjudge":
                await self._background(self._reviewer.handle, request)
            case "model" | "effort":
                await self._background(pickers.setting, self.window, self.panel, request.do)
            case "sessions" | "new" if request.companion:
                raise Refused("The companion has one conversation. :PiClear starts it afresh.")
            case "sessions":
                await self._background(
                    pickers.conversation, self.window, self.panel, request.cwd, request.text
                )
            case "resume":
                await self._show(await self._client.open(self._launch(), request.id), "resumed")
            case "new":
                await self._find_or_create("", NEW, fresh=True)
            case "fork" if self.panel.state.busy:
                raise Refused("pi is still working, and a copy would have half a turn. Wait, or :PiAbort.")
            case "fork":
                launch = replace(self._launch(), cwd=self._folder)
                await self._show(await self._client.fork(launch, self.window.stored.id), "forked")
                self.panel.note("This is a copy. :PiSessions has the original.")
            case unknown:
                assert_never(unknown)

    async def stop(self) -> None:
        """The editor has quit, or the hub is stopping."""
        await self._leave()
        if self.panel.state.busy:
            self.panel.note("piact has stopped, and the turn with it.", "warning")
        self.panel.stop()

    @property
    def _folder(self) -> str:
        return self.window.stored.cwd

    def _launch(self) -> Launch:
        return conversations.launch_for(self._request, self._options, self._client.launch)

    def _disposable(self) -> bool:
        return self._options.no_session or "--no-session" in self._options.args

    def _keyed(self) -> bool:
        return self._options.session_resume and not self._disposable()

    async def _follow(self, request: Request) -> None:
        """Act on what has changed in the editor since its last request."""
        last, self._request = self._request, request
        if request.options != last.options:
            known, (self._options, self._complaints) = self._complaints, options.read(request.options)
            self.panel.display.options = self._options
            for _, complaint in self._complaints.items() - known.items():
                self.panel.note(complaint, "warning")
        if request.file != last.file or request.do == "file":
            self.panel.note(f"context file: {request.file}", topic="file")
        if request.do in ("open", "send", "restart"):
            self.window.launch = replace(self._launch(), cwd=self._folder)
        self.panel.hidden = request.hidden
        if request.hidden and not last.hidden:
            await self._park()

    async def _find_or_create(self, id: str, how: str, fresh: bool) -> None:
        launch = self._launch()
        if id:
            with suppress(NotFound):  # also of one that is being cleared, which only its first view tells
                return await self._show(await self._client.open(launch, id), how, fresh)
        await self._show(await self._client.create(launch, id or None, self._disposable()), how, fresh)

    async def _show(self, window: Window, how: str, fresh: bool = False) -> None:
        try:
            view = await window.next()  # first, so that a refusal leaves the chat as it was
        except Refused:
            await window.close(quit=False)
            raise
        left_working = self.is_open and self.panel.state.busy
        await self._leave(quit=False)
        window.launch = replace(window.launch, cwd=window.stored.cwd)
        self.window, self._file_told = window, ""
        name = "pi companion" if self._request.companion else "pi chat"
        title = f"{name}: {how}" if how else name
        self.panel = Panel(self._request.chat, self._channel.plugin, window, self._options, title)
        self._reviewer, self._files = Reviewer(window, self.panel), Files(self.panel, self._folder)
        await self.panel.take(view)
        if left_working:
            self.panel.note(LEFT_WORKING, "warning")
        if fresh and window.launch.instructions:
            source = conversations.master_file(self._options, self._request, window.launch)
            self.panel.note(f"master prompt: {source or 'inline text'}")
        await self._track(view)
        self._tasks = await self._channel.nursery.start(self._watch)
        if not self._request.hidden and self._request.do != "close":
            await self._background(self._wake)

    async def _watch(self, task_status: trio.TaskStatus[trio.Nursery]) -> None:
        window, panel = self.window, self.panel
        async with trio.open_nursery() as tasks:
            tasks.start_soon(panel.animate)
            task_status.started(tasks)
            try:
                while True:
                    view = await window.next()
                    await panel.take(view)
                    await self._track(view)
                    if panel.hidden and view.state.phase == "idle":
                        await self._park()
                    drawn = panel.paint()
                    await self._channel.plugin.flush()
                    await trio.sleep(FLOOD_SECONDS if drawn > FLOOD_LINES else PAINT_SECONDS)
            except NotFound:
                panel.call("sync")  # another editor cleared it: the answer opens it afresh
            except Refused as error:
                panel.note(str(error), "error")
                panel.stop()
            self._tasks = None
            tasks.cancel_scope.cancel()

    async def _track(self, view: View) -> None:
        if not self._request.companion:  # the tutor writes nothing, so news of a file is never its chat's
            await self._channel.reloads.tell(Seen(self._request.chat, view))

    async def _leave(self, quit: bool = True) -> None:
        if self._tasks:
            self._tasks.cancel_scope.cancel()
            self._tasks = None
            with suppress(Refused):
                await self._park()
            await self.window.close(quit)

    async def _park(self) -> None:
        if len(self.panel.state.editors) <= 1:
            await self.window.park()

    async def _background(self, job: Callable[[*Ts], Awaitable[None]], *arguments: *Ts) -> None:
        """Returns once the job waits, so what it has asked of the conversation keeps its place in line."""

        async def run(task_status: trio.TaskStatus[None]) -> None:
            task_status.started()
            try:
                await job(*arguments)
            except Refused as error:
                self.panel.fail(str(error))
            self.panel.paint()

        if self._tasks:
            await self._tasks.start(run)

    async def _wake(self) -> None:
        if not (await self.window.wake()).models:
            raise Refused(NO_MODEL)
        self.panel.status.revive()

    async def _restart(self) -> None:
        await self.window.restart()
        self.panel.status.revive()
        self.panel.note("pi restarted")

    async def _clear(self) -> None:
        """An inherited or picked conversation is left as it is; the context's own is archived."""
        id = conversations.own_id(self._request, self._options) if self._keyed() else ""
        shown, archived = self.window.stored.id, ""
        launch = self._launch()
        await self._leave()
        if id:
            with suppress(NotFound):
                for draft in await (own := await self._client.open(launch, id)).archive():
                    self.panel.offer(draft)
                archived = own.stored.id
        await self._find_or_create(id, NEW, fresh=True)
        if archived not in ("", shown):
            owner = self._request.file if self._options.per_file else ""
            self.panel.note(
                f"Archived the conversation of {owner or self._request.cwd}. :PiSessions has both."
            )

    async def _send(self, request: Request, id: str) -> None:
        switched = self._file_told not in ("", request.file)
        prompt = await trio.to_thread.run_sync(
            context.prompt, id, request, self._options, self.window.launch, switched
        )
        self.panel.ranges[prompt.id] = context.mention_of(request.gathered.range)
        await self.window.send(prompt)
        if not prompt.text.startswith("/"):  # a command may never reach the model
            self._file_told = request.file
