import trio

from actors import messages as m
from actors.client import Client
from actors.launch import Launch
from actors.store import Stored
from supervisors.hub import Hub


async def test_an_editor_that_is_late_for_a_cleared_conversation_does_not_spoil_the_next(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    hub, launch = Hub(), Launch(str(tmp_path), {"HOME": str(tmp_path)})
    async with trio.open_nursery() as nursery:
        await nursery.start(hub.run)
        window = await Client(hub, m.Editor("test"), launch).create(launch, "same-id")
        late = hub.address(Stored("same-id", tmp_path / "cleared.jsonl", launch.cwd))
        assert (await window.next()).whole
        assert late.closed
        nursery.cancel_scope.cancel()
