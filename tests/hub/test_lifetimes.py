"""The hub, the spare and parking: when each process starts and ends, and with what."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from actors import processes
from tests.support.acp import AcpError, Editor, piact
from tests.support.home import DEADLINE, TOOLS, alive, bash, pid_in, script, wait_for, write
from tests.support.hub import assert_goes_on, chat, configure, gate, pi_of, states, status


def hubs(home):
    return [pid for pid in home.processes() if "hub" in _arguments(pid)]


def _arguments(pid):
    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def spare(home):
    def find():
        now = status(home)
        children = {child.pid for child in psutil.Process(now["hub"]["pid"]).children()}
        others = children - {row["pi_pid"] for row in now["conversations"]}
        return others if len(others) == 1 else None  # a stale spare may still be ending

    (pid,) = wait_for(find, "a spare is running")
    return pid


def test_racing_editors_start_one_hub_and_all_of_it_is_private(fake_home):
    with ThreadPoolExecutor(4) as pool:
        editors = list(pool.map(lambda _: Editor(fake_home, MY_KEY="SECRET-VALUE"), range(4)))
    assert len(hubs(fake_home)) == 1 and status(fake_home)["hub"]["editors"] == 4
    editors[0].said(editors[0].prompt(editors[0].new_session(), "SECRET-PROMPT " + script({"crash": True})))
    state = fake_home.hub_log.parent
    for path in (state, fake_home.hub_log, *(fake_home.root / "run").iterdir()):
        assert path.stat().st_mode & 0o077 == 0
    assert "exited with code 1" in (log := fake_home.hub_log.read_text()) and "SECRET" not in log
    assert not any(b"SECRET-VALUE" in path.read_bytes() for path in state.rglob("*") if path.is_file())


def test_ps_shows_each_conversation_and_stop_ends_all_until_the_next_request(fake_home):
    assert piact(fake_home, "ps").stdout == piact(fake_home, "stop").stdout == "No hub is running.\n"
    editor, session, pi = chat(fake_home)
    assert piact(fake_home, "ps").stdout.split("\n")[2].split() == [
        "idle",
        str(pi),
        "0",
        "zed",
        "~/project",
        session,
    ]
    turn = editor.prompt(session, script(gate("a")))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    assert "Stopped" in piact(fake_home, "stop").stdout
    assert turn.result(DEADLINE)["stopReason"] == "cancelled"
    wait_for(lambda: list(fake_home.processes()) == [editor.process.pid], "only the relay is left")
    assert status(fake_home)["hub"] is None
    assert_goes_on(editor, session)


def test_standalone_needs_no_hub_and_shares_no_running_conversation(fake_home):
    editor, session, pi = chat(fake_home, command=("piact", "acp", "--standalone"))
    assert psutil.Process(pi).ppid() == editor.process.pid and not hubs(fake_home)
    other = Editor(fake_home)
    other.load(session)
    with pytest.raises(AcpError, match=f"process {editor.process.pid}"):
        other.turn(session, "refused")
    editor.quit()
    assert not alive(pi)
    assert_goes_on(other, session)


def test_each_editor_gives_pi_its_own_environment_and_umask(fake_home):
    for name, umask in (("one", "027"), ("two", "002")):
        editor = Editor(
            fake_home, command=("sh", "-c", f"umask {umask}; exec piact acp"), **{f"MY_{name}": "x"}
        )
        editor.turn(editor.new_session(), script(bash(f"(env | grep ^MY_; umask) > {name}")))
        assert (fake_home.project / name).read_text() == f"MY_{name}=x\n0{umask}\n"
        spare(fake_home)


def test_the_spare_is_used_and_is_never_stale(home):
    command = 'export default (pi) => pi.registerCommand("hi", { handler: (_, ctx) => ctx.ui.notify("%s") });'
    extension = home.install_extension(command % "old greeting")
    piact(home, "setup", "pi")
    editor, _, _ = chat(home)
    waiting = spare(home)
    (home.project / "AGENTS.md").write_text("FRESH-RULE\n")
    assert pi_of(editor, editor.new_session()) == waiting
    assert "FRESH-RULE" in home.model_saw()
    waiting = spare(home)
    extension.write_text(command % "new greeting")
    assert pi_of(editor, session := editor.new_session()) != waiting
    assert "hi" in editor.commands()
    assert "new greeting" in editor.said(editor.prompt(session, "/hi"))


def test_only_recent_conversations_stay_live_and_one_with_a_job_is_never_parked(fake_home):
    configure(fake_home, "\ufeff# mine\r\nkeep_live = 1\r\n")
    editor, first, pi = chat(fake_home)
    editor.turn(
        serving := editor.new_session(), script(bash("sleep 300 > /dev/null 2>&1 & echo $! > job.pid"))
    )
    editor.turn(third := editor.new_session(), "hello")
    editor.turn(last := editor.new_session(), "hello")
    expected = {first: "parked", serving: "idle", third: "parked", last: "idle"}
    wait_for(lambda: states(fake_home) == expected, "two are parked")
    assert not alive(pi) and alive(pid_in(fake_home.project / "job.pid"))
    assert_goes_on(editor, first)


def test_at_the_cap_a_prompt_waits_and_no_busy_pi_is_evicted(fake_home):
    configure(fake_home, "max_live = 1")
    editor, second, _ = chat(fake_home)
    first = editor.prompt(editor.new_session(), script(gate("a")))
    wait_for((fake_home.root / "a.on").exists, "the tool runs")
    waiting = editor.prompt(second, "later")
    editor.sees("max_live")
    (fake_home.root / "a.go").touch()
    assert first.result(DEADLINE)["stopReason"] == waiting.result(DEADLINE)["stopReason"] == "end_turn"
    assert "Continuing" not in editor.text()


def test_pi_processes_that_cannot_be_parked_do_not_hold_up_the_next_for_ever(fake_home):
    configure(fake_home, "max_live = 1\nparking = false")
    editor, session, pi = chat(fake_home)
    assert pi_of(editor, editor.new_session()) != pi == pi_of(editor, session)


def test_a_turn_added_by_pi_in_a_terminal_is_picked_up(home):
    editor, session, _ = chat(home)
    terminal = ["pi", "-p", "--session", home.session_files()[0], "FROM-TERMINAL"]
    subprocess.run(
        terminal, cwd=home.project, env=home.env, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    assert_goes_on(editor, session)
    assert "FROM-TERMINAL" in home.model_saw() and "Echo: FROM-TERMINAL" in editor.text()


def test_a_conversation_with_no_prompt_leaves_no_file_for_pi_to_list(fake_home):
    editor = Editor(fake_home)
    session = editor.new_session()
    piact(fake_home, "stop")
    assert not fake_home.session_files()
    assert editor.turn(session, "hello") == "end_turn"


def test_a_session_dir_in_the_users_command_is_where_conversations_go(fake_home):
    configure(fake_home, 'pi_command = "pi --session-dir ~/chats"')
    editor, session, _ = chat(fake_home)
    assert len(list(fake_home.root.glob(f"chats/*{session}.jsonl"))) == 1 and not fake_home.session_files()
    assert [listed["sessionId"] for listed in editor.call("session/list")["sessions"]] == [session]


def test_an_editor_is_still_known_after_the_clock_is_set(monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as relay:
        editor = processes.editor_of(relay.pid)
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: 1.0)
    assert processes.is_alive(*editor) and not processes.is_alive(editor[0], editor[1] + 1)


def test_a_build_of_pi_that_is_not_bundled_takes_our_extension_too(home):
    home.install_program(
        "pi", f'exec node {TOOLS}/npm/node_modules/@earendil-works/pi-coding-agent/dist/cli.js "$@"'
    )
    editor = Editor(home)
    editor.turn(editor.new_session(), script(write("a", "new")))
    assert editor.cards()[-1]["content"][0]["newText"] == "new"


def test_nothing_heavy_is_imported_before_the_first_pi_starts():
    code = "import sys, bridges.cli, bridges.boot; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split()
    assert "actors.spawn" in loaded and not {"trio", "pydantic", "loguru", "psutil"} & set(loaded)


def test_the_hub_is_not_held_to_the_few_open_files_that_macos_gives_an_editor(fake_home):
    configure(fake_home, "spare = false")  # that one starts sooner
    editor = Editor(fake_home, command=["sh", "-c", "ulimit -Sn 256; exec piact acp"])
    assert editor.turn(editor.new_session(), script(bash("ulimit -Sn > limit"))) == "end_turn"
    assert int((fake_home.project / "limit").read_text()) >= 1024
