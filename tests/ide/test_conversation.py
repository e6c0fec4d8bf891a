"""/ide and /context in a piact conversation."""

import json
import os

import pytest

from tests.support.acp import Editor
from tests.support.home import DEADLINE, bash, script, wait_for
from tests.support.ide import folder_in, output_of, prompts, publish, selection, state


class Chat:
    def __init__(self, home, pid):
        self.home, self.pid, self.zed = home, pid, Editor(home)
        self.session = self.zed.new_session()
        self.move()

    def move(self, **fields):
        publish(folder_in(self.home), state(self.pid, argv=["main.ts"], **fields))

    def pick(self, name):
        turn = self.zed.prompt(self.session, "/ide")
        self.zed.choose(self.zed.question(), name)
        turn.result(DEADLINE)

    def connect(self):
        self.pick(f"Neovim main.ts - /app - pid {self.pid} - in main.ts")

    def says(self, text):
        self.zed.forget()
        return self.zed.said(self.zed.prompt(self.session, text))

    def carried(self, text="look"):
        self.says(text + script({"text": "ok"}))
        return prompts(self.home.model.requests()[-1])[-1].partition("\n")[2]

    def shows(self, status):
        wait_for(lambda: status in json.dumps(self.zed.updates()), f"the status is {status!r}")


@pytest.fixture
def chat(fake_home, process):
    return Chat(fake_home, process.pid)


def test_nothing_connects_by_itself_and_a_connection_lasts_until_it_is_ended(chat):
    assert chat.carried() == "" and "No editor is connected" in chat.says("/context")
    chat.connect()
    chat.shows("in main.ts")
    chat.move(selection=selection("const a = 1"))
    chat.shows("6 lines selected in main.ts")
    preview = chat.says("/context")
    assert "The next prompt carries this" in preview and "const a = 1" in preview
    assert chat.carried().endswith("- **Selection**: lines 40-45\n\n```typescript\nconst a = 1\n```")
    assert chat.zed.text().count("↳ main.ts:40-45 · const a = 1") == 1
    assert chat.carried() == "" and "nothing new" in chat.says("/context")
    chat.move(selection=selection("const a = 1", age=61))
    assert chat.carried().endswith("200 lines (modified)")
    chat.zed.forget()
    chat.zed.quit()
    output_of(chat.home, "stop")
    chat.zed = Editor(chat.home)
    chat.zed.load(chat.session)
    assert "↳ main.ts:40-45 · const a = 1" in json.dumps(chat.zed.updates(), ensure_ascii=False)
    chat.move(file="/app/b.ts")
    assert "`/app/b.ts`" in chat.carried()
    assert "Disconnected" in chat.says("/ide off")
    chat.move()
    assert chat.carried() == ""
    chat.connect()
    chat.pick("Disconnect")
    assert chat.carried() == "" and "/ide off disconnects" in chat.says("/ide sideways")


def test_a_steering_message_carries_the_selection_of_its_own_moment(chat):
    chat.connect()
    first = chat.zed.prompt(chat.session, script(bash("touch began; until [ -e go ]; do sleep 0.02; done")))
    wait_for((chat.home.project / "began").exists, "the turn is under way")
    chat.move(selection=selection("picked meanwhile"))
    second = chat.zed.prompt(chat.session, "and this")
    chat.zed.awaits_steering(chat.session)
    assert "nothing new" in chat.says("/context")
    chat.move(selection=selection("picked later"))
    (chat.home.project / "go").touch()
    first.result(DEADLINE), second.result(DEADLINE)
    steered = prompts(chat.home.model.requests()[-1])[-1]
    assert steered.startswith("and this\n\n### IDE Context") and "picked meanwhile" in steered


def test_what_must_not_be_sent_is_not_and_the_user_hears_why(chat):
    chat.connect()
    chat.move(
        file="/app/.env", selection=selection("KEY=hunter2"), diagnostics=[{"line": 42, "message": "hunter2"}]
    )
    chat.shows("selection withheld in .env")
    assert "`/app/.env`" in chat.carried() and "hunter2" not in chat.home.model_saw()
    assert "may hold secrets" in chat.zed.text()
    (rules := chat.home.agent_dir / "ide-context.ignore").write_text("*.ts\n")
    chat.move()
    assert chat.carried() == "" and "exclusion rules match main.ts" in chat.says("/context")
    rules.unlink()
    rules.mkdir()
    assert chat.carried() == "" and "Cannot read" in chat.zed.text()


def test_a_block_goes_again_after_a_compaction(chat):
    chat.connect()
    block = chat.carried("long " * 30_000)
    assert "Compacted" in chat.says("/compact")
    assert block and chat.carried() == block


def test_a_torn_file_keeps_the_connection_and_the_editors_death_ends_it(chat, process):
    chat.connect()
    (folder_in(chat.home) / f"{chat.pid}.json").write_text('{"pid": ')
    assert "cannot be read just now" in chat.says("/context")
    chat.move(file="/app/b.ts")
    chat.shows("in b.ts")
    process.kill()
    chat.zed.sees("IDE disconnected. Run /ide to reconnect.")
    publish(folder_in(chat.home), state(os.getpid()))
    assert chat.carried() == ""
