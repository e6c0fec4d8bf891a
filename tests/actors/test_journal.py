import pytest

from actors import journal
from actors.errors import Refused
from actors.journal import Journal
from actors.store import Stored
from actors.view import Prompt


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return Journal(stored=Stored("id", tmp_path / "id.jsonl", "/"))


def test_the_last_whole_save_counts_and_the_file_stays_small(kept):
    for n in range(300):
        kept.waiting = [Prompt(str(n), "line\n" * n)]
        kept.save()
        with journal.path_of("id").open("ab") as file:
            file.write(b"\n" + kept.model_dump_json().encode()[: n % 50])
        assert journal.read("id") == kept
    assert journal.path_of("id").stat().st_size < journal.LONGEST_FILE + 50


def test_a_newer_version_is_refused_and_left_as_it_is(kept):
    kept.save()
    kept.model_copy(update={"version": 2}).save()
    with pytest.raises(Refused, match="newer piact"):
        journal.read("id")
    assert journal.path_of("id").exists()
