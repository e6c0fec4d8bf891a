import shutil
import threading

import pytest

from actors import journal, keeper, store
from actors.checkpoints import history
from actors.launch import Launch
from actors.lock import Lock


@pytest.mark.parametrize(("archive", "module", "name"), [(True, store, "copy"), (False, shutil, "rmtree")])
async def test_removing_a_conversation_holds_up_no_other(tmp_path, monkeypatch, archive, module, name):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    stored = journal.create(Launch(str(tmp_path), {"HOME": str(tmp_path)}), "id", disposable=False)
    store.ensure(stored)
    history.folder_of("id").mkdir()
    kept = keeper.Keeper(stored, Lock(tmp_path / "lock"))
    kept.turns.translator.arrived.add("a prompt")
    threads, slow = [], getattr(module, name)

    def watched(*arguments):
        threads.append(threading.current_thread())
        slow(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, name, watched)
        await kept.remove(archive)
    assert threads and threading.current_thread() not in threads
    assert not stored.path.exists() and not history.folder_of("id").exists()
    assert len(list(stored.path.parent.iterdir())) == archive
