"""The VS Code and Obsidian clients, as far as they can be tested without their editors."""

import json
import stat
import subprocess
import zipfile

import pytest

from actors.ide import state as files
from tests.support.home import DEADLINE, REPO, TOOLS, require
from tests.support.ide import folder_in, output_of, published, refusal, run


@pytest.fixture
def vault(fake_home):
    (vault := fake_home.root / "my vault").joinpath(".obsidian").mkdir(parents=True)
    return vault


def test_both_clients_agree_with_their_editors_published_types(fake_home):
    done = run(fake_home, TOOLS / "types/node_modules/.bin/tsc", "-p", REPO / "bridges/ide/jsconfig.json")
    assert (done.returncode, done.stdout) == (0, "")


def test_the_obsidian_plugin_writes_its_state_on_a_stand_in(fake_home, vault):
    (vault / "plan.md").write_text("# Plan\nfirst\nsecond\n")
    (vault / "plan.key").write_text("hunter2")
    output_of(fake_home, "setup", "obsidian", str(vault))
    command, folder = [require("node"), REPO / "tests/ide/obsidian.js", vault], folder_in(fake_home)
    with subprocess.Popen(command, env=fake_home.env, stdin=subprocess.PIPE, text=True) as obsidian:
        assert published(folder)["active_buffer"] == {"file": None, "name": "[No File]"}
        print(json.dumps({"open": "plan.md", "select": [[1, 0], [3, 0]]}), file=obsidian.stdin, flush=True)
        published(folder, lambda buffer: buffer.get("selection"))
        (editor,) = files.live(folder)
        selected = editor.buffer.selection
        assert (editor.label, editor.file) == (
            f"Obsidian Notes - {vault} - pid {obsidian.pid} - in plan.md",
            f"{vault}/plan.md",
        )
        assert (selected.text, selected.start.line, selected.end.line) == ("first\nsecond\n", 2, 3)
        assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600]
        print(json.dumps({"open": "plan.key", "select": [[0, 0], [0, 7]]}), file=obsidian.stdin, flush=True)
        assert "hunter2" not in str(published(folder, lambda buffer: buffer.get("withheld_at")))
        obsidian.stdin.close()
        assert obsidian.wait(DEADLINE) == 0 and not list(folder.iterdir())


def test_obsidians_setup_keeps_the_other_plugins_and_overwrites_nothing_broken(fake_home, vault):
    listed = vault / ".obsidian/community-plugins.json"
    listed.write_bytes('\ufeff[\r\n "dataview", // mine\r\n]'.encode())
    for _ in range(2):
        output_of(fake_home, "setup", "obsidian", str(vault))
        assert json.loads(listed.read_bytes()) == ["dataview", "piact"]
    output_of(fake_home, "setup", "obsidian", str(vault), "--remove")
    assert json.loads(listed.read_bytes()) == ["dataview"]
    listed.write_text('["dataview"')
    assert str(listed) in refusal(fake_home, "setup", "obsidian", str(vault))
    assert listed.read_text() == '["dataview"' and not (vault / ".obsidian/plugins/piact").exists()
    assert "is no vault" in refusal(fake_home, "setup", "obsidian", str(fake_home.project))
    assert "VAULT" in refusal(fake_home, "setup", "obsidian")


def test_without_vs_code_on_path_setup_leaves_a_package_to_install_by_hand(fake_home):
    package = fake_home.root / ".local/state/piact/piact.vsix"
    assert str(package) in refusal(fake_home, "setup", "vscode", PATH=str(fake_home.bin))
    with zipfile.ZipFile(package) as files:
        main = json.loads(files.read("extension/package.json"))["main"]
        script = files.read(f"extension/{main}").decode()
    assert run(fake_home, require("node"), "--check", input=script).returncode == 0 and '".env"' in script
