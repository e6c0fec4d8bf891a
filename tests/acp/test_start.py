"""Logging in, and a pi that starts late or not at all."""

import subprocess

from tests.support.acp import Editor, failure, piact
from tests.support.home import DEADLINE, wait_for


def opening(editor):
    return editor.start("session/new", cwd=str(editor.home.project), mcpServers=[])


def test_without_credentials_a_thread_needs_a_login_and_works_after_it(home):
    models = home.agent_dir / "models.json"
    models.rename(kept := home.root / "kept")
    editor = Editor(home)
    error = failure(opening(editor))
    assert error.code == -32000 and "/login" in str(error) and not home.session_files()
    assert failure(editor.prompt(home.write_session(1), "hello")).code == -32000
    skipping = Editor(home, PI_ACP_SKIP_PI_AUTH="1")
    assert "No API key" in str(failure(skipping.prompt(skipping.new_session(), "hello")))
    kept.rename(models)
    editor.call("authenticate", methodId=editor.agent["authMethods"][0]["id"])
    assert editor.turn(editor.new_session(), "hello") == "end_turn"


def test_the_login_command_runs_pi_and_passes_on_its_status(fake_home):
    pi = fake_home.install_program("my-pi", 'echo "pi with $# arguments"; exit 7')
    (method,) = Editor(fake_home, {"auth": {"terminal": True}}, PI_ACP_PI_COMMAND=str(pi)).agent[
        "authMethods"
    ]
    assert (method["type"], method["args"]) == ("terminal", ["--terminal-login"])
    login = method["_meta"]["terminal-auth"]
    env = {"HOME": str(fake_home.root)} | login["env"]
    done = subprocess.run([login["command"], *login["args"]], env=env, capture_output=True, text=True)
    assert done.returncode == 7 and "pi with 0 arguments" in done.stdout
    missing = piact(fake_home, "acp", "--terminal-login", PI_ACP_PI_COMMAND="/no/pi")
    assert missing.returncode == 1 and "npm install" in missing.stderr


def test_a_pi_that_cannot_start_is_quoted_and_the_same_adapter_works_once_it_is_mended(home):
    editor, link = Editor(home, PIACT_PI_COMMAND="my-pi"), home.bin / "my-pi"
    assert "Install pi" in str(failure(opening(editor)))
    home.install_program(link.name, 'exec pi "$@"')
    broken = home.install_extension('import "no-such-module"; export default () => {};')
    assert "no-such-module" in str(failure(opening(editor)))
    broken.write_text(
        'export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.confirm("Too soon?", ""));'
    )
    assert "Too soon?" in str(failure(opening(editor)))
    broken.unlink()
    assert editor.turn(editor.new_session(), "hello") == "end_turn"


def test_a_slow_pi_shows_progress_and_gets_the_prompt_when_it_is_ready(fake_home):
    fake_home.install_program("slow-pi", 'until [ -e go ]; do sleep 0.1; done; exec pi "$@"')
    editor = Editor(fake_home, PIACT_PI_COMMAND="slow-pi")
    turn = editor.prompt(editor.new_session(), "hello")
    wait_for(lambda: "still starting" in str(editor.updates("agent_message_chunk")), "progress is shown")
    (fake_home.project / "go").touch()
    assert turn.result(DEADLINE)["stopReason"] == "end_turn" and editor.text().endswith("Echo: hello")
    assert len(editor.updates("config_option_update")[-1]["configOptions"][0]["options"]) == 2
