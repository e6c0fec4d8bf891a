"""`piact companion`, on the stand-in for pi."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor

from actors.companion.project import Project
from tests.support.home import script
from tests.support.ide import output_of, prompts, refusal
from tests.support.screen import Screen


def project_of(home):
    return Project(str(home.project), home.agent_dir)


def test_an_existing_tutor_carries_on_and_a_reset_archives_it(fake_home):
    home, project = fake_home, project_of(fake_home)
    home.write_session(1)
    project.folder.mkdir(parents=True)
    home.session_files()[0].rename(project.transcript)
    project.meta.write_text(
        json.dumps({"cwd": project.root, "created": "then", "model": "stand-in/echo-2:low"})
    )
    assert output_of(home, "companion", "why", "-x?", input="piped") == "Echo: why -x?\n\npiped\n"
    (request,) = home.model.requests()
    assert (request["model"], prompts(request)[0]) == ("echo-2", "question 0")
    status = output_of(home, "companion", "status")
    for fact in ("Model: stand-in/echo-2:low", f"Bytes: {project.transcript.stat().st_size}", project.key):
        assert fact in status
    assert stat.S_IMODE(project.folder.stat().st_mode) == 0o700 and not home.session_files()

    output_of(home, "companion", "reset")
    (archive,) = project.folder.glob("session-2*Z.jsonl")
    assert "why -x?" in archive.read_text()
    assert output_of(home, "companion", input="afresh") == "Echo: afresh\n"
    assert prompts(home.model.requests()[-1]) == ["afresh"]


def test_two_companions_share_one_history(fake_home):
    (link := fake_home.root / "link").symlink_to(fake_home.project)
    with ThreadPoolExecutor() as both:
        ask = lambda text, cwd: output_of(fake_home, "companion", text, cwd=cwd)  # noqa: E731
        answers = list(both.map(ask, ("one?", "two?"), (fake_home.project, link)))
    assert answers == ["Echo: one?\n", "Echo: two?\n"]
    assert sorted(prompts(fake_home.model.requests()[-1])) == ["one?", "two?"]


def test_a_model_is_checked_before_it_is_pinned_and_every_failure_is_named(fake_home):
    home, project = fake_home, project_of(fake_home)
    assert "scripted provider failure" in refusal(home, "companion", script({"status": 400}))
    output_of(home, "companion", "model", "stand-in/echo-2:high")
    assert "cannot use stand-in/echo-3" in refusal(home, "companion", "model", "stand-in/echo-3")
    assert "'cheap'" in refusal(home, "companion", "model", "cheap")
    assert "no transcript" in refusal(home, "companion", "--transcript", "meta.json", "why?")
    assert json.loads(project.meta.read_text())["model"] == "stand-in/echo-2:high"
    output_of(home, "companion", script({"text": "ok"}))
    assert home.model.requests()[-1]["model"] == "echo-2"

    output_of(home, "companion", "/model stand-in/echo")
    output_of(home, "companion", script({"text": "ok"}))
    assert home.model.requests()[-1]["model"] == "echo" and "stand-in/echo:" in project.meta.read_text()

    assert "whichever pi picks" in output_of(home, "companion", "model", "default")

    project.meta.write_text('{"model": ')
    for words in (["why?"], ["status"], ["model", "stand-in/echo-2"]):
        assert str(project.meta) in refusal(home, "companion", *words)
    assert project.meta.read_text() == '{"model": '
    assert "no working chat" in refusal(home, "companion", "snapshot")


def test_the_bare_command_is_a_chat_with_history_that_ctrl_c_interrupts(fake_home):
    output_of(fake_home, "companion", "earlier?")
    chat = Screen(fake_home, "piact companion")
    chat.sees("Echo: earlier?")
    chat.enter(script({"text": "**Str**eamed", "hang": 600}))
    chat.sees("Streamed")
    chat.press("C-c")
    chat.sees("Ctrl-D quits")
    chat.enter("/companion open")
    chat.sees("This is the companion already")
    chat.press("C-d")
    chat.sees("exit 0")
