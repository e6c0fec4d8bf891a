import importlib
import shlex
import subprocess
from pathlib import Path

import pytest

from fake_pi import VERSION
from tests.support.home import REPO, TOOLS


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "scripts")
    return importlib.import_module


@pytest.fixture
def env(tmp_path):
    return {"HOME": str(tmp_path), "PATH": str(tmp_path), "PI_CODING_AGENT_SESSION_DIR": str(tmp_path)}


def test_with_no_pi_the_stand_in_is_announced_labelled_and_kept_apart(load, env, capsys):
    chosen = load("demo").choose_pi(env)
    assert "npm install -g" in capsys.readouterr().err
    assert chosen["PIACT_LABEL"] == "stand-in, not the real pi"
    assert Path(chosen["PI_CODING_AGENT_DIR"]).parent == TOOLS
    assert "PI_CODING_AGENT_SESSION_DIR" not in chosen
    command = [*shlex.split(chosen["PIACT_PI_COMMAND"]), "--version"]
    assert subprocess.check_output(command, env=chosen, text=True).strip() == VERSION


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pi", ""),
        (".config/piact/config.toml", 'pi_command = ["mine"]'),
        (".config/piact/config.toml", "[broken"),
    ],
)
def test_the_users_own_pi_is_never_replaced(load, env, tmp_path, name, text):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    assert load("demo").choose_pi(env) == env


def test_an_install_is_redone_only_if_cut_short_changed_or_damaged(load, tmp_path, monkeypatch):
    environment = load("environment")
    monkeypatch.setattr(environment, "ROOT", tmp_path)
    monkeypatch.setattr(environment, "TOOLS", tmp_path)
    program, installs = tmp_path / "program", []

    def ensure(recipe, fail=False):
        def install():
            installs.append(recipe)
            program.touch()
            if fail:
                raise SystemExit

        environment._once("it", tmp_path / ".installed", recipe, [program], install)

    with pytest.raises(SystemExit):
        ensure("1", fail=True)
    for recipe in "1122":
        ensure(recipe)
    program.unlink()
    ensure("2")
    assert installs == ["1", "1", "2", "2"]
