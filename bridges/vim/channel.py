"""Serves one Vim or Neovim: hands each of the plugin's requests to its chat."""

from dataclasses import replace
from functools import partial

import trio
from loguru import logger

from actors import places
from actors.client import Client
from actors.errors import Refused
from actors.mailbox import Mailbox
from bridges.link import Line, Link
from bridges.text import brief
from bridges.vim import protocol
from bridges.vim.chat import Channel, Chat
from bridges.vim.protocol import EVERY_CHAT, Plugin
from bridges.vim.reloads import Seen, track_reloads
from supervisors.supervisor import Child, Policy, supervise


async def serve(link: Link, client: Client) -> None:
    plugin, reloads = Plugin(link), Mailbox[Seen]()
    tracker = Child("reload tracker", partial(track_reloads, reloads, plugin), reloads)
    chats: dict[int, Chat] = {}
    async with trio.open_nursery() as nursery:
        nursery.start_soon(plugin.write)
        nursery.start_soon(supervise, [tracker], Policy("one_for_one"))
        channel = Channel(client, plugin, reloads, nursery)
        if link.hello.resumed:
            plugin.call(EVERY_CHAT, "sync")
        async for line in link:
            await _take(line, link.name(line), channel, chats)
            plugin.done(line.number)
        for chat in chats.values():
            await chat.stop()
        with trio.move_on_after(1):
            await plugin.flush()
        nursery.cancel_scope.cancel()


async def _take(line: Line, name: str, channel: Channel, chats: dict[int, Chat]) -> None:
    plugin = channel.plugin
    try:
        request = protocol.parse(line.data)
    except Refused as error:
        plugin.call(EVERY_CHAT, "fail", str(error))
        return
    channel.client.editor = replace(channel.client.editor, name=request.editor)
    chat, failure = chats.pop(request.chat, None), ""
    try:
        if not (chat and chat.is_open):
            chat = Chat(channel, request)
            await chat.open()
        await chat.handle(request, name)
    except Refused as error:
        failure = str(error)
    except Exception as error:  # the relay would send the same line again, and again
        logger.exception("a {} request failed", request.do)
        failure = f"piact failed ({type(error).__name__}). Please report it, with {places.log_file()}."
    if request.do == "send":
        plugin.call(request.chat, "sent", not failure)
    if chat and chat.is_open:
        chats[request.chat] = chat
        if failure:
            chat.panel.note(failure, "error")
        chat.panel.paint()
    elif failure:
        plugin.call(request.chat, "fail", brief(failure, 1000))
