import pytest

from tests.support.acp import Editor


def _without_a_spare(home):
    """A spare doubles the number of pi processes, and these tests are not about it."""
    config = home.root / ".config/piact/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("spare = false\n")
    return home


@pytest.fixture
def home(home):
    return _without_a_spare(home)


@pytest.fixture
def fake_home(fake_home):
    return _without_a_spare(fake_home)


@pytest.fixture
def editor(fake_home):
    return Editor(fake_home)
