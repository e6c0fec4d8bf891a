import subprocess

import pytest

from tests.support.ide import without_a_spare


@pytest.fixture
def home(home):
    return without_a_spare(home)


@pytest.fixture
def fake_home(fake_home):
    return without_a_spare(fake_home)


@pytest.fixture
def process():
    """Stands for an editor, which a test may end."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process
