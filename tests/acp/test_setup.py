import json
import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors import jsonc
from actors.errors import Refused
from bridges.acp.setup import setup
from tests.support.acp import Editor, piact

WITH_PI_ACP = """// Zed settings
{
  "theme": "One // Dark, }", /* "agent_servers": {} */
  "agent_servers": { // mine
    "pi": {"type": "custom", "command": "node", "args": ["/src/pi-acp/dist/index.js"],}, // old
  },
}
"""
gaps = st.lists(st.sampled_from([" ", "\n", "\r\n", "// c, }\n", '/* " */']), max_size=2).map("".join)


@st.composite
def objects(draw, depth=2):
    members = [
        f'{draw(gaps)}"{name}"{draw(gaps)}:{draw(gaps)}'
        + draw(
            objects(depth - 1) if depth and draw(st.booleans()) else st.sampled_from(["1", '"//,}"', "[1,]"])
        )
        + draw(gaps)
        for name in draw(st.lists(st.sampled_from("abc"), unique=True))
    ]
    return "{" + ",".join(members) + ("," if members and draw(st.booleans()) else "") + draw(gaps) + "}"


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / ".config/zed").mkdir(parents=True)
    return tmp_path / ".config/zed/settings.json"


@given(objects())
def test_putting_and_removing_a_member_changes_nothing_else(text):
    before = jsonc.loads(text)
    siblings = before["a"] if isinstance(before.get("a"), dict) else {}
    added = jsonc.put(text, ("a", "new"), {"x": [1]})
    assert jsonc.loads(added) == before | {"a": siblings | {"new": {"x": [1]}}}
    assert jsonc.loads(jsonc.remove(added, ("a", "new"))) == before | {"a": siblings}
    assert all(added.count(comment) == text.count(comment) for comment in ("// c", '/* " */'))
    for name in before:
        assert jsonc.loads(jsonc.remove(text, (name,))) == {k: v for k, v in before.items() if k != name}


@pytest.mark.parametrize(
    "text",
    [WITH_PI_ACP, "\ufeff" + WITH_PI_ACP.replace("\n", "\r\n"), '{\n\t"vim_mode": true\n}', '{"é": 1}\n'],
    ids=["comments", "windows", "tabs", "one line"],
)
def test_set_up_is_idempotent_and_removal_restores_every_byte(settings, text):
    settings.write_bytes(text.encode())
    assert "Added" in setup(remove=False)
    added = settings.read_bytes().decode()
    servers = jsonc.loads(added)["agent_servers"]
    assert servers.pop("piact")["args"] == ["acp"] and servers == jsonc.loads(text).get("agent_servers", {})
    assert ("\n" in added.replace("\r\n", "")) == ("\r" not in text)
    assert "already" in setup(remove=False) and settings.read_bytes().decode() == added
    assert "Removed" in setup(remove=True) and settings.read_bytes().decode() == text
    assert "not in" in setup(remove=True)


@pytest.mark.parametrize("text", ["", "// nothing yet", "{}", '{"agent_servers": null}'])
def test_settings_with_nothing_in_them_get_the_agent(settings, text):
    settings.write_text(text)
    setup(remove=False)
    assert list(jsonc.loads(settings.read_text())["agent_servers"]) == ["piact"]


def test_a_moved_install_is_mended_and_the_users_additions_link_and_mode_stay(settings, tmp_path):
    entry = {"command": "/gone/piact", "args": ["acp", "--standalone"], "env": {"MINE": "1"}}
    (real := tmp_path / "dotfile").write_text(json.dumps({"agent_servers": {"piact": entry}}))
    real.chmod(0o640)
    settings.symlink_to(real)
    assert "Updated" in setup(remove=False)
    entry = jsonc.loads(real.read_text())["agent_servers"]["piact"]
    assert os.path.exists(entry["command"]) and (entry["args"], entry["env"]["MINE"]) == (
        ["acp", "--standalone"],
        "1",
    )
    assert settings.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b'// a\n{"a": 1\n"b": 2}', "line 3"),
        (b"[]", "objects"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b'{"agent_servers": {"piact": {"command": "other"}}}', "Rename"),
    ],
)
def test_settings_that_cannot_be_changed_safely_are_left_alone(settings, data, words):
    settings.write_bytes(data)
    with pytest.raises(Refused, match=words):
        setup(remove=False)
    assert settings.read_bytes() == data


def test_set_up_says_so_when_there_is_no_pi(settings, monkeypatch):
    monkeypatch.setenv("PIACT_PI_COMMAND", "/no/pi")
    assert "pi was not found. Run `npm install" in setup(remove=False)


def test_the_entry_works_where_path_has_neither_piact_pi_nor_node(home):
    assert piact(home, "setup", "zed").returncode == 0
    entry = json.loads((home.root / ".config/zed/settings.json").read_text())["agent_servers"]["piact"]
    editor = Editor(home, command=[entry["command"], *entry["args"]], **{"PATH": "/nowhere"} | entry["env"])
    editor.turn(editor.new_session(), "hello")
    assert editor.text() == "Echo: hello"
