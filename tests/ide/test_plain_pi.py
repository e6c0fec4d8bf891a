"""The extension that `piact setup pi` installs, in the real pi."""

import json
import os
import signal

from tests.support.acp import Editor as Zed
from tests.support.home import bash, script, wait_for
from tests.support.ide import PlainPi, output_of, prompts, refusal, run
from tests.support.vim import Editor

OLD = "export default (pi) => pi.registerCommand('companion', { handler: () => console.error('old one') });"


def test_setup_is_idempotent_and_touches_only_its_own_file(fake_home):
    path, settings = (fake_home.agent_dir / name for name in ("extensions/piact.js", "settings.json"))
    settings.write_text(before := '{"packages": ["npm:pi-ide-context"]}')
    assert "pi remove npm:pi-ide-context" in output_of(fake_home, "setup", "pi") and path.exists()
    assert "up to date" in output_of(fake_home, "setup", "pi")
    assert "Removed" in output_of(fake_home, "setup", "pi", "--remove") and not path.exists()
    path.write_text("// mine")
    assert "did not write" in refusal(fake_home, "setup", "pi", "--remove")
    assert (path.read_text(), settings.read_text()) == ("// mine", before)


def test_ide_in_pis_own_terminal_beside_neovim(home):
    output_of(home, "setup", "pi")
    output_of(home, "setup", "nvim")
    (home.project / "main.py").write_text("first = 1\nsecond = 2\nthird = 3\n")
    nvim = Editor(home, "nvim", home.project, "main.py", command=["nvim"])
    pi = PlainPi(home)

    def last_request(text):
        wait_for(
            lambda: any(text in prompts(request)[-1] for request in home.model.requests()[-1:]),
            "the model is asked",
        )
        return prompts(home.model.requests()[-1])

    pi.command("hello")
    assert last_request("hello") == ["hello"] and not home.hub_log.exists()
    pi.command("/ide")
    pi.sees(f"Neovim main.py - {home.project} - pid")
    pi.press("Enter")
    pi.sees("in main.py")
    nvim.keys("Vj", "Escape")
    pi.sees("2 lines selected in main.py")
    pi.command("/context")
    pi.sees("The next prompt carries this:", "second = 2")
    pi.command("explain" + script(bash("touch began; until [ -e go ]; do sleep 0.02; done")))
    assert last_request("explain")[-1].endswith("lines 1-2\n\n```python\nfirst = 1\nsecond = 2\n```")
    pi.sees("│ ↳ main.py:1-2 · first = 1 second = 2")

    wait_for((home.project / "began").exists, "the turn is under way")
    os.kill(json.loads(output_of(home, "ps", "--json"))["hub"]["pid"], signal.SIGKILL)
    nvim.keys("GV", "Escape")
    pi.sees("1 line selected in main.py")
    pi.command("steered" + script({"text": "Noted."}))
    pi.sees("Steering: steered")
    (home.project / "go").touch()
    assert last_request("steered")[-1].endswith("```python\nthird = 3\n```")
    pi.sees("│ ↳ main.py:3 · third = 3")
    pi.command("unchanged")
    assert [text.count("### IDE Context") for text in last_request("unchanged")] == [0, 1, 1, 0]

    nvim.quit()
    pi.sees("IDE disconnected. Run /ide to reconnect.")
    assert "in main.py" not in pi.shown().splitlines()[-1]


def test_pi_works_beside_an_old_tool_and_with_piact_gone(home):
    output_of(home, "setup", "pi")
    home.install_extension(OLD)
    assert run(home, "pi", "-p", "/piact-companion why?").stdout.endswith("Echo: why?\n")
    shim = home.agent_dir / "extensions/piact.js"
    shim.write_text(shim.read_text().replace('PIACT = ["/', 'PIACT = ["/gone/'))
    done = run(home, "pi", "-p", "/companion", "/piact-companion status", "hello")
    assert "old one" in done.stderr and "Cannot reach piact" in done.stderr
    assert done.stdout == "Echo: hello\n"


def test_in_piacts_own_pi_the_extension_keeps_out_of_the_way(home):
    output_of(home, "setup", "pi")
    home.install_extension(OLD)
    zed = Zed(home)
    session = zed.new_session()
    assert "Project key" in zed.said(zed.prompt(session, "/companion status"))
    assert sorted(name for name in zed.commands() if "ide" in name or "companion" in name) == [
        "companion",
        "ide",
    ]
