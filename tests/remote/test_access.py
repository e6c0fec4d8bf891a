import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.errors import Refused
from bridges.remote import access, client, tokens

LONG = "x" * access.SAFE_TOKEN


@pytest.mark.parametrize(
    ("text", "tls", "address"),
    [
        ("127.0.0.1:8765", False, ("127.0.0.1", 8765)),
        ("[::1]:0", False, ("::1", 0)),
        ("localhost:80", False, ("localhost", 80)),
        ("0.0.0.0:443", True, ("0.0.0.0", 443)),
    ],
)
def test_loopback_or_tls_may_be_listened_on(text, tls, address):
    assert access.listen_address(text, tls, LONG) == address


@pytest.mark.parametrize(
    ("text", "tls", "token", "words"),
    [
        *((text, False, LONG, "needs TLS") for text in ("0.0.0.0:1", "[::]:1", "127.0.0.1.example:1")),
        *((text, True, LONG, "HOST:PORT") for text in ("8765", ":1", "a:b", "a:99999", "ws://a:1", "[::1")),
        ("0.0.0.0:1", True, "short", "16 characters"),
    ],
)
def test_any_other_address_is_refused_with_its_fix(text, tls, token, words):
    with pytest.raises(Refused, match=words):
        access.listen_address(text, tls, token)


def test_a_token_never_leaves_the_machine_in_the_clear():
    assert access.server_address("ws://127.0.0.1:1/") == ("127.0.0.1", 1, False, "127.0.0.1:1", "/acp")
    assert access.server_address("wss://box.example/pi") == ("box.example", 443, True, "box.example", "/pi")
    for url, words in (
        ("ws://box.example", "in the clear"),
        ("http://a", "takes a URL"),
        ("ws://a:b", "URL"),
    ):
        with pytest.raises(Refused, match=words):
            access.server_address(url)


def test_this_machines_own_token_is_never_sent_to_another(monkeypatch):
    monkeypatch.delenv(tokens.VARIABLE, raising=False)
    monkeypatch.setattr(client, "_talk", lambda *_: pytest.fail("it dialled"))
    with pytest.raises(Refused, match="Give the server's token"):
        client.connect("wss://box.example", None)


def test_an_origin_is_written_as_a_browser_does_and_is_never_a_pattern():
    assert access.origin("HTTPS://App.example:443/") == "https://app.example"
    for text in ("*", "null", "https://*.example", "https://a.example/page"):
        with pytest.raises(Refused, match="one origin"):
            access.origin(text)


@given(st.binary(max_size=12) | st.sampled_from([b"Bearer secret", b"bearer  secret ", b"Bearer secre"]))
def test_only_the_token_opens_the_gate(header):
    passes = access.Gate("secret").refusal("/acp", [(b"authorization", header)], ()) is None
    assert passes == (header in (b"Bearer secret", b"bearer  secret "))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", " \r\n\r\n"])
def test_a_token_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (file := tmp_path / "token").write_bytes(f"secret{ending}".encode(encoding))
    assert tokens.find(str(file)) == ("secret", str(file))


@pytest.mark.parametrize("content", [b"", b"a\r\nX-Other: b", b"two words", b"\xff\x00"])
def test_what_is_no_token_never_reaches_a_header(tmp_path, content):
    (file := tmp_path / "token").write_bytes(content)
    with pytest.raises(Refused, match="a token is one word"):
        tokens.find(str(file))
