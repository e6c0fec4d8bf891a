"""ACP's methods, for one editor."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import trio

from actors.client import Client
from actors.companion.project import is_tutor
from actors.errors import NO_MODEL, NeedsLogin, NotFound, Refused
from actors.slash.approval import MEANINGS
from actors.text import one_line
from actors.view import Info, Json, Prompt
from bridges.acp import diagnostics, handshake, options, params, questions, startup
from bridges.acp.call import Call
from bridges.acp.jsonrpc import INVALID_PARAMS, NO_SUCH_METHOD, Response, RpcError
from bridges.acp.peer import Peer
from bridges.acp.prompts import prompt_of
from bridges.acp.remote import is_remote
from bridges.acp.thread import Thread
from bridges.acp.threads import Threads

PAGE = 50
_STOP_REASONS = {"done": "end_turn", "cancelled": "cancelled", "cut_off": "max_tokens"}


class Agent:
    def __init__(self, peer: Peer, client: Client, nursery: trio.Nursery) -> None:
        self._peer, self._client, self._threads = peer, client, Threads(peer, client, nursery)
        self._methods: dict[str, Callable[[Call], Awaitable[Json]]] = {
            "initialize": self._initialize,
            "authenticate": self._authenticate,
            "session/new": self._new,
            "session/load": partial(self._reopen, replay=True),
            "session/resume": partial(self._reopen, replay=False),
            "session/fork": self._fork,
            "session/list": self._list,
            "session/close": self._close,
            "session/delete": self._delete,
            "session/prompt": self._prompt,
            "session/cancel": self._cancel,
            "session/set_config_option": self._set_config_option,
            "session/set_mode": self._set_mode,
            "session/set_model": self._set_model,
            "session/set_title": self._set_title,
        }

    async def restore(self) -> None:
        self._introduce()
        await self._threads.restore()

    def end(self) -> None:
        for thread in self._threads.running.values():
            thread.close()

    async def take_request(self, call: Call) -> Json:
        name = call.request.method.removeprefix("_")
        if method := self._methods.get(name):
            return await method(call)
        if diagnostic := diagnostics.METHODS.get(name):
            return await diagnostic(await self._find(call))
        raise RpcError(NO_SUCH_METHOD, f"piact has no method {call.request.method!r}.")

    async def take_response(self, response: Response) -> None:
        self._peer.resolve(response)
        if (about := questions.addressee(response.id)) and (thread := self._threads.running.get(about[0])):
            await thread.take_response(about[1], response.result)

    # The connection.

    async def _initialize(self, call: Call) -> Json:
        self._peer.memo.editor = editor = params.Initialize.model_validate(call.request.params)
        self._introduce()
        await self._client.warm(self._client.launch)
        return handshake.result(editor, self._client.launch, self._peer.link.hello.python)

    def _introduce(self) -> None:
        editor = self._peer.memo.editor
        saves = editor.has("fs", "readTextFile") and editor.has("fs", "writeTextFile")
        self._client.editor = replace(self._client.editor, name=editor.name, saves=saves)

    async def _authenticate(self, call: Call) -> Json:
        return {}  # pi has stored the credentials by now, and the next thread checks them

    def _require_login(self, info: Info) -> None:
        skip = options.switch(self._client.launch, "PI_ACP_SKIP_PI_AUTH", False)
        if info.version and not info.models and not skip:
            raise NeedsLogin(NO_MODEL)

    # Opening and closing threads.

    async def _new(self, call: Call) -> Json:
        thread = await self._threads.create(call.new_workspace, call.line.number)
        try:
            info = await thread.start_pi()
            self._require_login(info or Info())
        except Refused:
            await (thread.window.close() if is_tutor(thread.window.stored) else thread.window.delete())
            raise
        text, card = startup.greeting(thread.window.launch, info, thread.folders, thread.options.quiet)
        call.finish(result={"sessionId": thread.id} | thread.status.opening(info or Info(), text))
        self._peer.update(thread.id, *card)
        if not info:
            thread.say("pi is still starting. What you send will wait for it.")
        await self._threads.run(thread)
        return {}

    async def _reopen(self, call: Call, replay: bool) -> Json:
        async with self._threads.in_order[call.session]:
            thread = self._threads.running.get(call.session)
            if thread and thread.memo.asked.opened_by == call.line.number:  # an earlier hub began the replay
                return thread.status.opening(await thread.window.wake())
            thread = await self._threads.open(call.session, call.workspace, call.line.number, replay)
            call.finish(result=thread.status.opening(thread.state.info))
            await self._threads.run(thread)
        return {}

    async def _fork(self, call: Call) -> Json:
        thread = await self._threads.fork(call.session, call.new_workspace, call.line.number)
        call.finish(result={"sessionId": thread.id} | thread.status.opening(thread.state.info))
        await self._threads.run(thread)
        return {}

    async def _list(self, call: Call) -> Json:
        listing = params.Listing.model_validate(call.request.params)
        for thread in self._threads.running.values():  # Zed lists once it has drawn a thread, however late
            thread.repeat_commands()
        launch, start = self._client.launch, int(listing.cursor or 0)
        found = await self._client.list(replace(launch, cwd=listing.cwd or launch.cwd), start, PAGE + 1)
        sessions = [
            {
                "sessionId": summary.id,
                "cwd": summary.cwd,
                "title": one_line(summary.title, 80),
                "updatedAt": datetime.fromtimestamp(summary.updated, UTC).isoformat(timespec="milliseconds"),
            }
            for summary in found[:PAGE]
        ]
        return {"sessions": sessions} | ({"nextCursor": str(found[PAGE].rank)} if found[PAGE:] else {})

    async def _close(self, call: Call) -> Json:
        async with self._threads.in_order[call.session]:
            await (await self._threads.release(call.session)).close()
        return {}

    async def _delete(self, call: Call) -> Json:
        async with self._threads.in_order[call.session]:
            with suppress(NotFound):  # ACP asks for that to succeed
                await (await self._threads.release(call.session)).delete()
        return {}

    async def _find(self, call: Call) -> Thread:
        async with self._threads.using(call.session, call.line.number) as thread:
            return thread

    # Turns.

    async def _prompt(self, call: Call) -> Json:
        link, blocks = self._peer.link, params.Prompting.model_validate(call.request.params).prompt
        async with self._threads.using(call.session, call.line.number) as thread:
            prompt = await prompt_of(link.name(call.line), blocks, thread.window.stored.cwd, is_remote(link))
            ended = await thread.send(call.line.number, prompt, call.arrived)
        outcome = await thread.outcome(ended)
        if outcome.reason == "failed":  # never the stop reason "refusal", for which Zed erases the prompt
            self._require_login(thread.state.info)
            raise Refused(outcome.error)
        return {"stopReason": _STOP_REASONS[outcome.reason]}

    async def _cancel(self, call: Call) -> Json:
        async with self._threads.using(call.session, call.line.number) as thread:
            await thread.cancel(call.arrived)
        return {}

    # Selectors.

    async def _set_config_option(self, call: Call) -> Json:
        choice = params.Choice.model_validate(call.request.params)
        return {"configOptions": await self._choose(call, choice.config_id, choice.value)}

    async def _set_mode(self, call: Call) -> Json:
        await self._choose(call, "thinking", params.Mode.model_validate(call.request.params).mode_id)
        return {}

    async def _set_model(self, call: Call) -> Json:
        await self._choose(call, "model", params.ModelChoice.model_validate(call.request.params).model_id)
        return {}

    async def _choose(self, call: Call, selector: str, value: str) -> list[Json]:
        thread = await self._find(call)
        info = await thread.window.wake()
        models = tuple(model.id for model in info.models)
        known = {"model": models, "thinking": info.thinking_levels, "approve": tuple(MEANINGS)}[selector]
        if value not in known:
            raise RpcError(
                INVALID_PARAMS, f"pi has no {selector} {value!r}. Choose from: {', '.join(known)}."
            )
        if selector == "approve":
            command = Prompt(self._peer.link.name(call.line), f"/approve {value}")
            await thread.window.send(command)
            await thread.outcome(lambda: thread.state.ended.get(command.id))
        elif selector == "model":
            await thread.window.use(lambda live: live.set_model(value))
        else:
            await thread.window.call("set_thinking_level", level=value)
        return thread.status.selectors(await thread.window.wake())

    async def _set_title(self, call: Call) -> Json:
        if not (title := one_line(params.Title.model_validate(call.request.params).title)):
            raise RpcError(INVALID_PARAMS, "The title is empty. Give one with some text.")
        await (await self._find(call)).window.call("set_session_name", name=title)
        return {"title": title}
