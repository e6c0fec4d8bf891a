import json

from tests.support.acp import Editor, change_settings, piact
from tests.support.ide import run


def faults(home, **env):
    """Each fault's text and fix, by subject."""
    done = piact(home, "doctor", **env)
    found = [part.split("\nok ")[0].split("\nnote ")[0] for part in f"\n{done.stdout}".split("\nFAULT  ")[1:]]
    assert done.returncode == bool(found) and not done.stderr
    return [(fault[:9].strip(), fault[10:]) for fault in found]


def test_a_sound_machine_has_nothing_to_fix_and_no_hub_is_started(home):
    piact(home, "setup", "zed")
    done = piact(home, "doctor")
    assert done.returncode == 0 and "1.11.0" in done.stdout and "Models with credentials: 2" in done.stdout
    assert not home.processes()


def test_a_pi_command_under_the_home_folder_is_found(fake_home):
    (config := fake_home.root / ".config/piact/config.toml").parent.mkdir(parents=True)
    config.write_text('pi_command = "~/bin/pi --no-skills"')
    assert faults(fake_home) == []


def test_a_running_hub_is_seen(fake_home):
    Editor(fake_home)
    assert "Running, pid" in piact(fake_home, "doctor").stdout


def test_no_credentials_and_a_broken_extension_each_have_their_fix(home):
    (home.agent_dir / "models.json").unlink()
    assert "/login" in dict(faults(home))["pi"]
    home.install_extension('import "no-such-module"; export default () => {};')
    assert "no-such-module" in dict(faults(home))["pi"]


def test_an_old_node_is_one_fault_though_pi_dies_of_it(fake_home):
    fake_home.install_program("node", "echo v20.19.0")
    fake_home.install_program("pi", "printf 'SyntaxError\\nNode.js v20.19.0' >&2; exit 1")
    assert [subject for subject, _ in faults(fake_home)] == ["Node"]


def test_old_programs_and_old_tools_each_have_their_fix(fake_home):
    home = fake_home
    versions = {"pi": "1.5.2", "node": "v20.19.0", "vim": "VIM 9.1 -job -channel", "nvim": "NVIM v0.6.1"}
    for name, version in versions.items():
        home.install_program(name, f"echo {version}")
    change_settings(home, packages=["npm:pi-ide-context", {"source": "npm:pi-companion"}, "npm:other"])
    agents = {"piact": {"command": "/gone/piact", "args": ["acp"]}, "pi": {"command": "pi-acp"}}
    for path, text in {
        ".vim/pack/a/start/vim-pi-chat/plugin/pi_chat.vim": "",
        ".config/zed/settings.json": json.dumps({"agent_servers": agents}),
    }.items():
        (home.root / path).parent.mkdir(parents=True)
        (home.root / path).write_text(text)
    fixes = [
        ("Node", "22.19"),
        ("pi", "npm install"),
        ("Vim", "+job"),
        ("Neovim", "too old"),
        ("Zed", "piact setup zed"),
        ("old tools", "start/vim-pi-chat,"),
        ("old tools", "pi remove npm:pi-ide-context"),
        ("old tools", "pi remove npm:pi-companion"),
    ]
    for (subject, text), (expected, fix) in zip(faults(home), fixes, strict=True):
        assert subject == expected and fix in text
    assert "pi-acp" in piact(home, "doctor").stdout


def test_the_command_that_removes_a_local_package_works_from_here(home):
    (home.root / "old tools/pi-companion").mkdir(parents=True)
    change_settings(home, packages=["../../old tools/pi-companion"])
    run(home, "sh", "-c", dict(faults(home))["old tools"].split("`")[1])
    assert faults(home) == []


def test_a_missing_pi_and_a_broken_config_are_named(fake_home):
    assert "pi_command" in dict(faults(fake_home, PIACT_PI_COMMAND="/no/pi"))["pi"]
    (fake_home.root / ".config/piact").mkdir(parents=True)
    (fake_home.root / ".config/piact/config.toml").write_text("parkign = false")
    assert "parkign" in dict(faults(fake_home))["pi"]
