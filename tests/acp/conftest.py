import pytest

from tests.support.acp import Editor
from tests.support.ide import without_a_spare


@pytest.fixture
def home(home):
    return without_a_spare(home)


@pytest.fixture
def fake_home(fake_home):
    return without_a_spare(fake_home)


@pytest.fixture
def editor(fake_home):
    return Editor(fake_home)
