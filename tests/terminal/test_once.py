import select
import signal
import subprocess
import sys

from tests.support.acp import Editor, change_settings, kill_hub, piact
from tests.support.home import DEADLINE, alive, bash, pid_in, require, script, wait_for
from tests.support.ide import output_of, prompts, refusal, run
from tests.support.screen import Screen

HELD = bash("echo $$ > pid; until [ -e go ]; do sleep 0.05; done")
CONFIRM = script({"dialog": {"method": "confirm", "title": "Sure?"}})
TROUBLE = """
let tries = 0;
export default (pi) => {
  pi.registerCommand("boom", { handler() { throw new Error("burst"); } });
  pi.on("message_end", ({ message }) => {
    if (message.content[0]?.text !== "Echo: twice" || tries++) return;
    return { message: { ...message, stopReason: "error", errorMessage: "terminated" } };
  });
};
"""


def start(home, *args):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(["piact", "attach", *args], cwd=home.project, env=home.env, text=True, **pipes)


def test_only_the_answer_is_printed_and_it_streams_across_a_hub_crash(fake_home):
    asking = start(fake_home, "--ask", script({"think": "Hmm.", "text": "One \x1b[2J.", **HELD}))
    assert asking.stdout.read(9) == "One ␛[2J."
    pid_in(fake_home.project / "pid")
    kill_hub(fake_home)
    rest, said = asking.communicate(timeout=DEADLINE)
    assert asking.returncode == 0 and "Continuing the turn" in said
    assert rest.startswith("\n\n") and rest.endswith("\n") and "One" not in rest and "Hmm" not in rest


def test_help_and_the_commands_of_pis_own_terminal_never_reach_the_model(fake_home):
    assert "- /undo: " in piact(fake_home, "attach", "--ask", "/help").stdout
    refused = piact(fake_home, "attach", "--ask", "/login walrus")
    assert refused.returncode == 1 and "only in pi's own terminal" in refused.stderr
    assert piact(fake_home, "attach", "--ask", "/newt is full").stdout == "Echo: /newt is full\n"
    assert "walrus" not in fake_home.model_saw()


def test_it_works_in_a_pipe_on_the_standard_library_alone(fake_home):
    def shell(command):
        done = subprocess.run(
            command,
            shell=True,
            cwd=fake_home.project,
            env=fake_home.env,
            capture_output=True,
            timeout=DEADLINE,
        )
        return done.stdout.decode(), done.stderr.decode()

    printed, imports = shell(f"echo piped | {sys.executable} -X importtime -m piact attach --ask explain")
    assert printed == "Echo: explain\n\npiped\n"
    names = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "bridges" in names and not names & {"trio", "pydantic", "rich", "prompt_toolkit", "loguru"}
    endless = script({"count": 100_000, "delay": 0.01})
    printed, said = shell(f": | piact attach --ask '{endless}' | head -c 2")
    assert printed == "w0" and "Broken" not in said


def test_input_may_come_through_a_socket_as_nodes_does(fake_home):
    program = "process.stdout.write(child_process.execSync('piact attach --ask explain', {input: 'piped'}))"
    assert run(fake_home, require("node"), "-e", program).stdout == "Echo: explain\n\npiped\n"


def test_a_failure_is_told_once_and_is_not_zero(fake_home):
    for args, words in (
        (("--ask", script({"status": 400})), "scripted provider failure"),
        (("--ask", script({"text": "Half", "finish": "length"})), "incomplete"),
        (("--ask", " "), "is empty"),
        (("nothing", "--ask", "hello"), "has the id 'nothing'"),
    ):
        done = piact(fake_home, "attach", *args)
        assert done.returncode == 1 and done.stderr.count(words) == 1, done


def test_on_the_real_pi_a_template_keeps_piped_input_and_a_spoilt_answer_fails(home):
    (home.agent_dir / "prompts").mkdir()
    (home.agent_dir / "prompts/commit.md").write_text("Describe $1.")
    home.install_extension(TROUBLE)
    change_settings(home, retry={"enabled": True, "baseDelayMs": 1})
    output_of(home, "attach", "--ask", "/commit it", input="  -old\n  +new\n")
    assert prompts(home.model.requests()[-1]) == ["Describe it.\n\n  -old\n  +new"]
    assert "burst" in refusal(home, "attach", "--ask", "/boom")
    assert "broke off" in refusal(home, "attach", "--ask", "twice")


def test_a_commands_result_is_the_answer_and_a_question_needs_a_terminal(fake_home):
    assert piact(fake_home, "attach", "--ask", "/name pond").stdout.endswith("Named the conversation pond.\n")
    assert "Answer: true" not in (done := piact(fake_home, "attach", "--ask", CONFIRM)).stdout
    assert "dismissed" in done.stderr
    screen = Screen(fake_home, f"piact attach --ask '{CONFIRM}'")
    screen.ends_with("answer:")
    screen.enter("y")
    screen.sees("Answer: true", "exit 0")


def test_the_note_of_a_slow_start_is_no_part_of_a_commands_result(fake_home):
    slow = fake_home.install_program("slow", 'until [ -e go ]; do sleep 0.02; done; exec pi "$@"')
    fake_home.env["PIACT_PI_COMMAND"] = str(slow)
    asking = start(fake_home, "--ask", "/name pond")
    wait_for(lambda: select.select([asking.stdout, asking.stderr], [], [], 0)[0], "the note comes")
    (fake_home.project / "go").touch()
    assert asking.communicate(timeout=DEADLINE) == (
        "Named the conversation pond.\n",
        "pi is still starting…\n",
    )


def test_it_waits_its_turn_and_prints_none_of_anothers(fake_home):
    zed = Editor(fake_home)
    session = zed.new_session()
    zed.prompt(session, script({"text": "Theirs.", **HELD}))
    pid_in(fake_home.project / "pid")
    asking = start(fake_home, session, "--ask", "mine")
    wait_for(lambda: "terminal" in piact(fake_home, "ps").stdout, "it joins")
    (fake_home.project / "go").touch()
    assert asking.communicate(timeout=DEADLINE) == ("Echo: mine\n", "")

    for name in ("go", "pid"):
        (fake_home.project / name).unlink()
    asking = start(fake_home, session, "--ask", script({"text": "Go", **HELD}))
    assert asking.stdout.read(2) == "Go"
    tool = pid_in(fake_home.project / "pid")
    asking.send_signal(signal.SIGINT)
    asking.communicate(timeout=DEADLINE)
    assert asking.returncode == 130
    wait_for(lambda: not alive(tool), "Ctrl-C ends the turn, though another window is open")
