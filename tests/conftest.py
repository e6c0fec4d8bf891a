import os

import pytest
from hypothesis import settings

from tests.support.home import TOOLS, Home

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# Only finished installs: scripts/test stamps each one last.
for folder, programs in (("conda", "bin"), ("npm", "node_modules/.bin")):
    if (TOOLS / folder / ".installed").exists():
        os.environ["PATH"] = f"{TOOLS / folder / programs}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def home():
    """A user's machine with the real pi, on the scripted model."""
    with Home() as home:
        yield home


@pytest.fixture
def fake_home():
    """A user's machine whose `pi` is the stand-in."""
    with Home(fake=True) as home:
        yield home


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        homes = {
            value for value in (getattr(item, "funcargs", None) or {}).values() if isinstance(value, Home)
        }
        for home in homes:
            if home.hub_log.exists():
                report.sections.append(("hub.log", home.hub_log.read_text(errors="replace")[-20_000:]))
    return report
