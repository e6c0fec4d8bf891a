import json
import socket
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import trio
import trustme
from trio_websocket import ConnectionClosed, ConnectionRejected, open_websocket_url

from bridges.remote.access import MAX_MESSAGE
from tests.remote.conftest import TOKEN, Server
from tests.support.acp import AcpError, kill_hub, piact
from tests.support.home import DEADLINE, TOOLS, alive, bash, pid_in, require, script, wait_for

BEARER = [(b"Authorization", f"Bearer {TOKEN}".encode())]
INITIALIZE = json.dumps(
    {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}, indent=2
)
HELD = script(bash("echo $$ > pid; until [ -e go ]; do sleep 0.05; done"), {"text": "All finished."})


def failure(home, *args, **env):
    done = piact(home, *args, **env)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def test_the_official_sdk_completes_a_turn_on_the_real_pi(home):
    server = Server(home, PIACT_TOKEN=TOKEN)
    printed = subprocess.check_output(
        [require("node"), "--input-type=module"],
        input=Path(__file__).with_name("sdk_client.mjs").read_bytes(),
        cwd=TOOLS / "npm",
        env=home.env | {"URL": server.url, "TOKEN": TOKEN},
        timeout=DEADLINE,
    )
    turn = json.loads(printed)
    assert turn["stopReason"] == "end_turn" and turn["text"].endswith("Echo: hello")


def test_a_token_is_made_once_kept_private_and_found_by_a_local_client(fake_home):
    server = Server(fake_home)
    file = fake_home.root / ".local/state/piact/token"
    token = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in server.banner and token not in server.banner
    assert server.editor().agent["agentInfo"]["name"] == "piact"
    assert server.stop() == 0
    assert Server(fake_home).editor(PIACT_TOKEN=token).agent


def test_tls_is_checked_and_carries_a_turn(fake_home):
    authority, pem, trusted = trustme.CA(), fake_home.root / "server.pem", fake_home.root / "ca.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(trusted)
    server = Server(fake_home, "--cert", pem)
    said = failure(fake_home, "acp", "--connect", server.url)
    assert "SSL_CERT_FILE" in said
    editor = server.editor(SSL_CERT_FILE=str(trusted))
    assert editor.turn(editor.new_session(), "hello") == "end_turn"


def test_a_turn_outlives_its_connection_and_the_server_but_not_its_editor_quitting(fake_home, server):
    editor = server.editor(PIACT_TOKEN=TOKEN)
    session = editor.new_session()
    editor.prompt(session, HELD)
    tool = pid_in(fake_home.project / "pid")
    editor.vanish()
    wait_for(lambda: "zed" not in piact(fake_home, "ps").stdout, "the hub hears of the drop")
    editor = server.editor(PIACT_TOKEN=TOKEN)
    editor.load(session)
    server.stop()
    assert editor.process.wait(DEADLINE) == 1
    assert "connection was lost" in (fake_home.root / "stderr.log").read_text()

    editor = Server(fake_home).editor()
    editor.load(session)
    assert alive(tool)
    (fake_home.project / "go").touch()
    editor.sees("All finished.")

    for name in ("go", "pid"):
        (fake_home.project / name).unlink()
    turn = editor.prompt(session, HELD)
    tool = pid_in(fake_home.project / "pid")
    editor.quit()
    assert editor.process.returncode == 0 and turn.result()["stopReason"] == "cancelled"
    wait_for(lambda: not alive(tool), "the tool ends")


def test_a_client_rides_out_a_hub_crash_and_pi_never_sees_the_token(fake_home, server):
    editor = server.editor(PIACT_TOKEN=TOKEN)
    session = editor.new_session()
    assert editor.turn(session, script(bash("env > env.txt"))) == "end_turn"
    assert TOKEN not in (fake_home.project / "env.txt").read_text()
    turn = editor.prompt(session, HELD)
    pid_in(fake_home.project / "pid")
    kill_hub(fake_home)
    (fake_home.project / "go").touch()
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"


def test_our_client_refuses_an_oversized_prompt_and_keeps_its_connection(server):
    editor = server.editor(PIACT_TOKEN=TOKEN)
    session = editor.new_session()
    with pytest.raises(AcpError, match="over 16 MB"):
        editor.turn(session, "x" * MAX_MESSAGE)
    assert editor.turn(session, "é" * (1 << 20) + script({"text": "Read."})) == "end_turn"


async def test_bad_clients_are_dropped_and_cost_a_good_one_nothing(fake_home, server):
    editor = server.editor(PIACT_TOKEN=TOKEN)
    session = editor.new_session()
    mute = socket.create_connection(("127.0.0.1", server.port), DEADLINE)
    with mute, trio.fail_after(DEADLINE):
        async with open_websocket_url(server.url, extra_headers=BEARER) as silent:
            for url, headers, status in (
                (server.url, [], 401),
                (server.url, [(b"Authorization", b"Bearer wrong")], 401),
                (server.url, [*BEARER, (b"Origin", b"https://other.example")], 403),
                (f"{server.url}/other", BEARER, 404),
            ):
                with pytest.raises(ConnectionRejected) as refusal:
                    async with open_websocket_url(url, extra_headers=headers):
                        pass
                assert refusal.value.status_code == status
            for first, codes in (("[]", {1002}), ("x" * (MAX_MESSAGE + 1), {1009, 1006})):
                async with open_websocket_url(server.url, extra_headers=BEARER) as rude:
                    with pytest.raises(ConnectionClosed) as closed:
                        await rude.send_message(first)
                        await rude.get_message()
                assert closed.value.reason.code in codes
            with socket.create_connection(("127.0.0.1", server.port), DEADLINE) as junk:
                junk.sendall(b"\x00\xff not HTTP\r\n\r\n")
                with suppress(ConnectionError):
                    assert b"101" not in junk.recv(999)
            assert editor.turn(session, "still here") == "end_turn"
            with pytest.raises(ConnectionClosed):
                await silent.get_message()
        assert mute.recv(1) == b""
    assert editor.turn(session, "and still") == "end_turn"
    said = failure(fake_home, "acp", "--connect", server.url, PIACT_TOKEN="wrong")
    assert "token is wrong" in said


async def test_an_allowed_page_gives_its_token_as_a_subprotocol(server):
    page = {
        "extra_headers": [(b"Origin", b"https://app.example")],
        "subprotocols": ["acp", f"bearer.{TOKEN}"],
    }
    with trio.fail_after(DEADLINE):
        async with open_websocket_url(server.url, **page) as browser:
            assert browser.subprotocol == "acp" and dict(browser.handshake_headers)[b"acp-connection-id"]
            await browser.send_message(b"binary frames are ignored")
            await browser.send_message(INITIALIZE)
            assert json.loads(await browser.get_message())["result"]["protocolVersion"] == 1


def test_what_cannot_be_served_or_reached_is_named(fake_home, server):
    taken = f"127.0.0.1:{server.port}"
    for args, words in (
        (("serve", "--listen", taken), "Cannot listen on"),
        (("serve", "--listen", taken, "--cwd", "gone"), "does not exist"),
        (("serve", "--listen", taken, "--cert", "gone.pem"), "PEM certificate"),
    ):
        said = failure(fake_home, *args)
        assert words in said
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = failure(fake_home, "acp", "--connect", f"ws://127.0.0.1:{deaf.getsockname()[1]}")
    assert "Is `piact serve` running" in said
