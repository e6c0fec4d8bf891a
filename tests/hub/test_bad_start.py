"""Whatever keeps pi from starting is said once, with its fix, and the same editor works once it is mended."""

import shutil

import pytest

from tests.support.acp import AcpError, Editor, piact
from tests.support.hub import chat, configure

OLD_NODE = (
    "SyntaxError: The requested module 'node:module' does not provide an export named 'enableCompileCache'"
)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('pi_command = "no-such-pi --flag"', "Cannot find `no-such-pi`.*npm install.*pi_command"),
        ("keep_alive = 3", "`keep_alive`.*config.toml.*keep_live"),
        ('max_live = "many"', "`max_live`.*integer"),
        ("spare = ", "config.toml.*line 1"),
    ],
)
def test_a_bad_config_is_named(fake_home, config, words):
    configure(fake_home, config + "\n")
    editor = Editor(fake_home)
    with pytest.raises(AcpError, match=words):
        editor.new_session()
    configure(fake_home, "")
    assert editor.turn(editor.new_session(), "hello") == "end_turn"


def test_a_node_that_is_too_old_is_named_and_not_tried_again(fake_home):
    configure(fake_home, "spare = false")
    fake_home.install_program("pi", f'echo >> ~/starts; echo "{OLD_NODE}" >&2; exit 1')
    with pytest.raises(AcpError, match=r"(?s)enableCompileCache.*Node 22\.19"):
        Editor(fake_home).new_session()
    assert (fake_home.root / "starts").read_text() == "\n"


def test_a_pi_that_is_too_old_is_named(fake_home):
    shutil.copy(fake_home.bin / "pi", fake_home.bin / "new")
    fake_home.install_program(
        "pi", f'{fake_home.bin}/new "$@" | sed -u "/packageDir/s/1\\.11\\.0[^\\\\]*/1.5.9/"'
    )
    with pytest.raises(AcpError, match=r"needs pi 1\.6\.0 or newer, not 1\.5\.9.*npm install"):
        Editor(fake_home).new_session()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('import "no-such-module"; export default () => {};', "no-such-module"),
        (
            'export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.confirm("Too early?", ""));',
            "Too early",
        ),
    ],
)
def test_an_extension_that_breaks_the_start_is_quoted(home, source, words):
    extension = home.install_extension(source)
    editor = Editor(home)
    with pytest.raises(AcpError, match=words):
        editor.new_session()
    extension.unlink()
    assert editor.turn(editor.new_session(), "hello") == "end_turn"


def test_without_credentials_the_prompt_comes_back_with_the_way_to_log_in(home):
    (home.agent_dir / "models.json").unlink()
    editor = Editor(home, PI_ACP_SKIP_PI_AUTH="1")
    said = editor.said(editor.prompt(editor.new_session(), "MY-WORDS"))
    assert "No API key" in said and "/login" in said and "MY-WORDS" in said


def test_a_folder_that_has_gone_is_named_and_the_prompt_comes_back(fake_home):
    editor, session, _ = chat(fake_home)
    piact(fake_home, "stop")
    fake_home.project.rmdir()
    said = editor.said(editor.prompt(session, "MY-WORDS"))
    assert f"{fake_home.project} is gone" in said and "MY-WORDS" in said
    fake_home.project.mkdir()
    assert editor.turn(session, "hello") == "end_turn"
