"""Serves one editor: takes its lines in order, and answers each request exactly once."""

from dataclasses import replace
from functools import partial

import trio
from loguru import logger
from pydantic import ValidationError

from actors import places
from actors.client import Client
from actors.companion.client import TutorClient
from actors.errors import Refused
from bridges.acp import debug_log, finding, jsonrpc, remote
from bridges.acp.agent import Agent
from bridges.acp.call import Call
from bridges.acp.memo import Memo
from bridges.acp.peer import Peer
from bridges.link import Line, Link


async def serve(link: Link, client: Client) -> None:
    if "--companion" in link.hello.args:
        client = TutorClient(client)
    client.launch = finding.finding_pi(client.launch)
    if remote.is_remote(link):  # its process cannot be watched from here
        client.editor = replace(client.editor, process=None)
    trace = partial(debug_log.trace, client.launch)
    peer = Peer(link, _recall(link.hello.memo), trace)
    async with trio.open_nursery() as threads:
        threads.start_soon(peer.write)
        agent = Agent(peer, client, threads)
        await agent.restore()
        async with trio.open_nursery() as calls:
            async for line in link:
                trace("received", line.data or b"")
                await calls.start(_take, agent, peer, line)
            agent.end()
        await peer.flush()
        threads.cancel_scope.cancel()


def _recall(memo: str) -> Memo:
    try:
        return Memo.model_validate_json(memo or "{}")
    except ValidationError:
        logger.warning("another version's memo was set aside; threads open again at their next prompt")
        return Memo()


async def _take(agent: Agent, peer: Peer, line: Line, task_status: trio.TaskStatus[None]) -> None:
    task_status.started()  # this task runs on to its first wait, so lines queue up in their order
    call = Call(peer, line)
    try:
        if line.data is None or line.data.strip():
            match message := jsonrpc.parse(line.data):
                case jsonrpc.Response():
                    await agent.take_response(message)
                case jsonrpc.Request():
                    call.request = remote.translated(message, peer.link)
                    call.finish(result=await agent.take_request(call))
    except (Refused, ValidationError) as failure:
        if isinstance(failure, jsonrpc.RpcError) and not call.request.method:
            call.request = jsonrpc.Request("", {}, failure.id, wants_reply=True)
        call.finish(error=jsonrpc.error_of(failure))
    except Exception as failure:  # a crash would only bring the same line again
        logger.exception("{} failed", call.request.method)
        words = f"piact failed with {type(failure).__name__}. Please report it, with {places.log_file()}."
        call.finish(error=jsonrpc.error_of(Refused(words)))
    call.finish()
