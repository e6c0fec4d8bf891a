"""The server's deadlines, in virtual time over streams in memory."""

import pytest
import trio
from trio.testing import memory_stream_pair
from trio_websocket import ConnectionClosed, ConnectionRejected, wrap_client_stream, wrap_server_stream

from bridges.remote import pump, server
from bridges.remote.access import PATH, Gate

BEARER = [(b"Authorization", b"Bearer token")]


async def test_silent_clients_fill_the_server_only_until_their_deadline(nursery, autojump_clock):
    serving = server.Server(Gate("token"), None, "/")

    async def join(readers):
        ours, theirs = memory_stream_pair()

        async def accept():
            async with theirs:
                await serving.accept(theirs)

        nursery.start_soon(accept)
        return await wrap_client_stream(readers, ours, "host", PATH, extra_headers=BEARER)

    silent = [await join(nursery) for _ in range(server.MOST_CLIENTS)]
    with pytest.RaisesGroup(pytest.RaisesExc(ConnectionRejected, check=lambda e: e.status_code == 503)):
        async with trio.open_nursery() as readers:
            await join(readers)
    for socket in silent:
        with pytest.raises(ConnectionClosed):
            await socket.get_message()
    assert trio.current_time() == server.GREETING
    assert not (await join(nursery)).closed


async def test_a_peer_that_vanishes_without_a_word_is_given_up(nursery, autojump_clock):
    ours, theirs = memory_stream_pair()

    async def answer_one_ping():
        async with trio.open_nursery() as readers:
            await (await wrap_server_stream(readers, theirs)).accept()
            await trio.sleep(1.5 * pump.PING_EVERY)
            readers.cancel_scope.cancel()

    nursery.start_soon(answer_one_ping)
    with pytest.raises(trio.TooSlowError):
        await pump.keep_alive(await wrap_client_stream(nursery, ours, "host", PATH))
    assert trio.current_time() == 4 * pump.PING_EVERY
