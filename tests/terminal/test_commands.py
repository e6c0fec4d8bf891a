import subprocess

import pytest

from bridges import log, parser
from tests.support.acp import piact
from tests.support.home import DEADLINE, require


def test_the_log_is_followed_in_whole_lines_from_before_it_exists_and_across_rotation(tmp_path):
    path = tmp_path / "hub.log"
    lines = log.tail(str(path), last=1)
    assert next(lines) == b""
    with path.open("wb", buffering=0) as file:
        file.write(b"one\ntwo\nth")
        assert next(lines) == b"one\ntwo\n"
        assert next(log.tail(str(path), last=1)) == b"two\n"
        file.write(b"ree\n")
    path.rename(tmp_path / "hub.old.log")
    path.write_bytes(b"four\nfive\n")
    assert [next(lines) for _ in range(3)] == [b"three\n", b"four\nfive\n", b""]


def test_the_log_command_prints_text_and_then_what_is_added(fake_home):
    fake_home.hub_log.parent.mkdir(parents=True)
    fake_home.hub_log.write_bytes(b"old\nbad \xff \x1b]2;x\x07\n")
    assert piact(fake_home, "log", "-n", "1", "--no-follow").stdout == "bad \ufffd ␛]2;x␇\n"
    with subprocess.Popen(["piact", "log"], env=fake_home.env, stdout=subprocess.PIPE) as following:
        assert following.stdout.readline() == b"old\n"
        with fake_home.hub_log.open("a") as file:
            file.write("new\n")
        assert b"new\n" in following.stdout
        following.terminate()


def test_bash_completes_commands_options_and_running_conversations(fake_home):
    id = piact(fake_home, "attach", "--ask", "/session").stdout.partition("Conversation: ")[2].split()[0]
    ask = """
        eval "$(piact completion bash)"
        offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _shtab_piact; echo "${COMPREPLY[*]}"; }
        offer piact att; offer piact ps --w; offer piact completion f; offer piact attach ''
    """
    printed = subprocess.check_output([require("bash"), "-c", ask], env=fake_home.env, timeout=DEADLINE)
    assert printed.decode().split() == ["attach", "--watch", "fish", id]


@pytest.mark.parametrize("shell", parser.SHELLS)
def test_every_shells_script_comes_from_the_parser(shell):
    script = parser.completion(shell)
    assert all(word in script for word in ("attach", "doctor", "allow-origin", "piact ps"))
