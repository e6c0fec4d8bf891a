import uuid

import pytest

from tests.support.home import Home, alive
from tests.support.vim import Editor


@pytest.fixture(params=["vim", "nvim"])
def program(request):
    return request.param


@pytest.fixture(scope="package")
def shared_home():
    """One hub serves most of these tests, as it would a user's many editors."""
    with Home(fake=True) as home:
        yield home


@pytest.fixture
def folder(shared_home):
    folder = shared_home.project / uuid.uuid4().hex[:8].upper()
    folder.mkdir()
    (folder / "main.txt").write_text("one\ntwo\nthree\n")
    return folder


@pytest.fixture
def start(shared_home, program, folder):
    """Starts editors. At the end, each that still runs must have shown no error."""
    editors = []

    def start(name="main.txt", home=shared_home, program=program, **options):
        editors.append(Editor(home, program, folder, name, **options))
        return editors[-1]

    try:
        yield start
        for editor in editors:
            if alive(editor.pid):
                editor.ex("")
    finally:
        for editor in editors:
            editor.close()


@pytest.fixture
def vim(start):
    return start()
