"""piact as users install it: outside the checkout, in an environment of its own."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import vim as vims
from tests.support.acp import piact
from tests.support.home import DEADLINE, REPO, alive, script, wait_for
from tests.support.hub import assert_goes_on, chat, gate, pi_of, status

SOURCES = (
    "actors",
    "supervisors",
    "bridges",
    "piact.py",
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
)


def run(*command, **options):
    subprocess.run(command, check=True, capture_output=True, **options)


def source_copy(home):
    (source := home.root / "source").mkdir()
    for name in SOURCES:
        if (REPO / name).is_dir():
            shutil.copytree(REPO / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(REPO / name, source / name)
    return source


def install(home, target):
    """Only piact is installed. Its dependencies are the checkout's, whose own piact stays out of sight."""
    venv = home.root / "venv"
    if not venv.exists():
        run(sys.executable, "-m", "venv", "--without-pip", venv)
        (next(venv.glob("lib/*/site-packages")) / "shared.pth").write_text(sysconfig.get_path("purelib"))
    flags = ("--no-deps", "--no-build-isolation", "--no-index", "--force-reinstall", "--no-compile")
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", *flags, target)
    (home.bin / "piact").unlink()
    (home.bin / "piact").symlink_to(venv / "bin/piact")


@pytest.mark.parametrize(("way", "program"), [("wheel", "vim"), ("git", "nvim")])
def test_an_installed_piact_serves_zed_and_vim_beside_a_projects_own_actors_folder(home, way, program):
    source = source_copy(home)
    if way == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
        install(home, next(source.glob("dist/*.whl")))
    else:
        for command in ("init", "add .", "-c user.name=t -c user.email=t@example.invalid commit -m all"):
            run("git", *command.split(), cwd=source)
        install(home, f"git+file://{source}")
    shutil.rmtree(source)
    (home.project / "actors").mkdir()
    (home.project / "actors/__init__.py").write_text("raise SystemExit('shadowed')")
    home.env["PYTHONPATH"] = str(home.project)
    assert piact(home, "--version").stdout.startswith("piact 0.")
    assert "examples:" in piact(home, "--help").stdout
    assert_goes_on(*chat(home)[:2])
    vim = vims.Editor(home, program, home.project)
    vim.keys("hello", "Enter")
    vim.shows("Echo:")
    vim.close()


def test_reinstalling_piact_mid_turn_loses_nothing_and_the_new_version_takes_over(fake_home):
    install(fake_home, source := source_copy(fake_home))
    editor, session, _ = chat(fake_home)
    turn = editor.prompt(session, script(gate("a"), {"text": "finished"}))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    (source / "bridges/__init__.py").write_text('__version__ = "99.0"\n')
    install(fake_home, source)
    assert status(fake_home)["hub"]["version"] != "99.0"
    (fake_home.root / "a.go").touch()
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    wait_for(lambda: (status(fake_home)["hub"] or {}).get("version") == "99.0", "the new version takes over")
    assert_goes_on(editor, session)
    assert editor.text().count("finished") == 1 and "Continuing" not in editor.text()


def test_reinstalling_pi_mid_turn_loses_nothing_and_the_new_pi_takes_the_next(fake_home):
    editor, session, old = chat(fake_home)
    turn = editor.prompt(session, script(gate("a")))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    fake_home.install_program("pi", "touch ~/new-pi\n" + (fake_home.bin / "pi").read_text())
    (fake_home.root / "a.go").touch()
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    assert pi_of(editor, session) != old and not alive(old) and Path(fake_home.root, "new-pi").exists()
    assert_goes_on(editor, session)
