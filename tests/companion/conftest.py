import pytest

from tests.support.ide import without_a_spare


@pytest.fixture
def home(home):
    return without_a_spare(home)


@pytest.fixture
def fake_home(fake_home):
    (fake_home.agent_dir / "settings.json").unlink()  # its default model is not the stand-in's
    return without_a_spare(fake_home)
