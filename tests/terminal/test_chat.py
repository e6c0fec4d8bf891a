import json
import os
import signal
import sys

import pytest

from tests.support.acp import Editor, kill_hub, piact
from tests.support.home import alive, bash, edit, pid_in, script, wait_for
from tests.support.screen import Screen

HELD = bash("echo $$ > pid; until [ -e go ]; do sleep 0.05; done")
IDLE = "Ctrl-D quits\n❯"
SLOW_IMPORT = """
import os, sys, time, piact
from bridges.terminal import glimpse
glimpse.PATIENCE = 60  # for a busy machine

def hold(event, args):
    while event == "import" and args[0] in ("rich", "prompt_toolkit") and not os.path.exists("go"):
        time.sleep(0.02)

sys.addaudithook(hold)
piact.main()
"""


def open_chat(home, *args):
    screen = Screen(home, f"piact attach {' '.join(args)}", columns=400)
    screen.sees("stand-in/echo", IDLE)
    return screen


def dialog(method, **fields):
    return {"dialog": {"method": method, "title": "Which?", **fields}}


def shown(text):
    """Without the prompts, whose scripts hold the same words."""
    return "\n".join(line for line in text.splitlines() if "@@[" not in line)


@pytest.fixture
def chat(fake_home):
    return open_chat(fake_home)


def test_a_turn_shows_markdown_tools_and_diffs_and_no_escape_gets_through(fake_home, chat):
    (fake_home.project / "a.py").write_text("one\ntwo\n")
    title = chat.tmux("display", "-p", "#{pane_title}")
    answer = "Some **bold** <div> [red]x[/]\n\n- item\n\n\x1b]2;stolen\x07 \x9b2J &#27;[2J"
    retitle = r"printf '\033]2;stolen\007\n'; exit 3"
    chat.enter(script({"text": answer, **edit("a.py", "two", "2")}, bash(retitle), {"text": "Ω"}))
    text = shown(chat.sees("\nΩ", IDLE))
    for words in ("Some bold <div> [red]x[/]", "• item", "✓ edit a.py", "-2 two\n  +2 2", "✗ bash printf"):
        assert text.count(words) == 1, words
    assert text.count("␛]2;stolen␇") == 2
    assert "\x1b[1mbold" in chat.text("-e")
    assert chat.tmux("display", "-p", "#{pane_title}") == title
    chat.press("C-d")
    chat.sees("exit 0")


def test_enter_steers_and_ctrl_c_stops_the_turn_and_gives_back_what_waited(fake_home, chat):
    chat.enter(script(HELD))
    pid_in(fake_home.project / "pid")
    chat.enter("turn left")
    chat.sees("↳ steering: turn left")
    (fake_home.project / "go").touch()
    chat.sees("Echo: turn left", IDLE)

    for name in ("go", "pid"):
        (fake_home.project / name).unlink()
    chat.enter(script(HELD))
    tool = pid_in(fake_home.project / "pid")
    chat.type("afterwards")
    chat.press("M-Enter")
    chat.sees("↳ queued: afterwards")
    chat.press("C-c")
    chat.ends_with(f"{IDLE} afterwards")
    wait_for(lambda: not alive(tool), "the tool ends")
    assert "afterwards" not in fake_home.model_saw()


def test_each_kind_of_dialog_is_answered_but_never_by_a_line_begun_before_it(fake_home, chat):
    diff = "@@ -1 +1 @@\n-old\n+new"
    chat.enter(script(HELD, dialog("confirm", message=diff)))
    chat.type("y")
    chat.ends_with("❯ y")
    (fake_home.project / "go").touch()
    chat.sees("  -old\n  +new", "clear this line to answer")
    chat.press("BSpace")
    chat.ends_with("answer:")
    chat.enter("maybe")
    chat.sees("Type a choice's number")
    chat.press("C-u")
    chat.enter("n")
    chat.sees("Answer: false", IDLE)
    for asked, start, keys, answer in (
        (dialog("select", options=["red", "green"]), "", ["2", "Enter"], '"green"'),
        (dialog("input"), "", ["words", "Enter"], '"words"'),
        (dialog("editor", prefill="first"), " first", ["+", "Enter"], '"first+"'),
        (dialog("input"), "", ["Escape"], "null"),
    ):
        chat.enter(script(asked))
        chat.ends_with(f"answer:{start}")
        chat.press(*keys)
        chat.sees(f"Answer: {answer}", IDLE)


def test_commands_complete_a_paste_is_one_prompt_and_history_comes_with_the_conversation(fake_home, chat):
    chat.type("/sess")
    chat.sees("Show the conversation's file")
    chat.press("Tab")
    chat.sees("❯ /session")
    chat.press("Enter")
    id = chat.sees("Conversation: ", IDLE).partition("Conversation: ")[2].split()[0]
    chat.tmux("load-buffer", "-", ";", "paste-buffer", "-p", input="first\nsecond")
    chat.ends_with("first\n  second")
    chat.press("Enter")
    chat.sees("Echo: first\nsecond", IDLE)
    second = open_chat(fake_home, id)
    second.press("Up")
    second.ends_with("❯ first\n  second")


def test_a_hub_crash_loses_nothing_and_repeats_nothing(fake_home, chat):
    chat.enter(script({"text": "Before.", **HELD}, {"text": "After."}))
    pid_in(fake_home.project / "pid")
    chat.type("half typed")
    chat.ends_with("half typed")
    kill_hub(fake_home)
    text = chat.sees("Continuing the turn", "\nAfter.", f"{IDLE} half typed")
    assert text.count("❯ @@[") == shown(text).count("Before.") == shown(text).count("bash echo") == 1
    piact(fake_home, "stop")
    chat.sees("the hub was stopped")
    chat.press("Enter")
    chat.sees("Echo: half typed")


def test_the_picker_offers_open_conversations_first_and_quitting_stops_only_the_last_window(fake_home):
    fake_home.write_session(turns=25)
    (other := fake_home.root / "other").mkdir()
    zed = Editor(fake_home)
    turn = zed.prompt(zed.new_session(cwd=str(other)), script(HELD))
    tool = pid_in(other / "pid")
    screen = Screen(fake_home, "piact attach && piact attach")
    screen.sees("1. New conversation in ~/project", "2. ● ~/other", "3. ", "question 0")
    screen.press("Enter")
    screen.sees("⚙ bash echo", "2 windows")
    screen.press("C-d")
    screen.until(lambda text: text.endswith("question 0"), "the second picker")
    assert alive(tool)
    screen.press("Down", "Enter")
    assert "question 4\n" not in screen.sees("5 earlier prompts left out", "question 5\n", "answer 24.")

    (other / "go").touch()
    turn.result()
    screen.enter(script(HELD))
    tool = pid_in(fake_home.project / "pid")
    screen.tmux("kill-server")
    wait_for(lambda: not alive(tool), "closing the terminal ends its turn")


def test_an_unknown_id_and_a_missing_terminal_are_named(fake_home):
    Screen(fake_home, "piact attach nothing", columns=200).sees("has the id 'nothing'", "exit 1")
    assert "needs a terminal" in piact(fake_home, "attach").stderr
    assert "has the id 'nothing'" in piact(fake_home, "attach", "nothing", "--ask", "hi").stderr
    piact(fake_home, "stop")
    assert "crashed" not in fake_home.hub_log.read_text()


def test_a_prompt_comes_back_when_pi_cannot_start(fake_home):
    fake_home.install_program("pi", "echo broken >&2; exit 1")
    screen = Screen(fake_home, "piact attach")
    screen.sees(IDLE)
    screen.enter("keep me")
    screen.sees("broken")
    assert "broken" in screen.ends_with(f"{IDLE} keep me")


def test_ps_watch_shows_a_turns_tasks_as_they_come_and_go(fake_home):
    watch = Screen(fake_home, "piact ps --watch", columns=150)
    watch.sees("No hub is running")
    zed = Editor(fake_home)
    session = zed.new_session()
    zed.prompt(session, script(HELD, dialog("confirm")))
    watch.sees("pool", "acp channel", f"session {session}", "conversation", "run", "tool call", "watchdog")
    (fake_home.project / "go").touch()
    watch.until(lambda text: "dialog" in text and "tool call" not in text, "the dialog replaces the tool")
    assert json.loads(piact(fake_home, "ps", "--json").stdout)["hub"]["tree"]["name"] == "hub"
    watch.press("C-c")
    watch.sees("exit 130")


def test_looking_at_another_editors_conversation_does_not_start_its_pi(fake_home):
    zed = Editor(fake_home, OWNER="zed")
    session = fake_home.write_session(turns=1)
    zed.call("pi-acp/session", sessionId=session)  # opens it, and leaves it parked
    wait_for(lambda: "zed" in piact(fake_home, "ps").stdout, "the editor has it open")
    Screen(fake_home, f"piact attach {session}").sees("answer 0.", "2 windows")
    zed.turn(session, script(bash("echo $OWNER > owner")))
    assert (fake_home.project / "owner").read_text() == "zed\n"


def test_joining_shows_the_last_words_before_the_libraries_load_and_then_only_once(fake_home):
    Editor(fake_home).load(session := fake_home.write_session(turns=9))
    (slow := fake_home.root / "slow.py").write_text(SLOW_IMPORT)
    screen = Screen(fake_home, f"{sys.executable} {slow} attach {session}")
    assert "Ctrl-D" not in screen.sees("answer 8.")
    screen.enter("typed ahead")
    (fake_home.project / "go").touch()
    text = screen.sees("Echo: typed ahead", IDLE)
    assert text.count("typed ahead") == 2
    assert [text.count(f"answer {n}.") for n in range(9)] == [1] * 9
    assert "answer 8." in screen.tmux("capture-pane", "-p"), "the input box pushed it off the screen"


def test_a_parked_pi_starts_as_soon_as_the_user_begins_to_type(fake_home, chat):
    def conversation():
        return json.loads(piact(fake_home, "ps", "--json").stdout)["conversations"][0]

    os.kill(conversation()["pi_pid"], signal.SIGKILL)
    wait_for(lambda: conversation()["state"] == "parked", "pi has gone")
    chat.type("w")
    wait_for(lambda: conversation()["state"] == "idle", "another is ready")
