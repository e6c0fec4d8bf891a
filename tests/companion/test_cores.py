"""The companion's parts that need no process."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors import reading
from actors.companion import glance, models, role, words
from actors.companion.project import Project, is_tutor, put
from actors.companion.tools import directive
from actors.errors import Refused
from actors.store import Stored

CHAT = Stored("chat", Path("/nowhere"), "/srv/app")


@pytest.fixture
def project(tmp_path):
    return Project("/srv/app", tmp_path)


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))


def test_a_projects_place_is_pi_companions(project, tmp_path):
    assert project.transcript == tmp_path / "companion/dae668e4084f07b6/session.jsonl"
    assert is_tutor(Stored("any-id", project.transcript, "/srv/app")) and not is_tutor(CHAT)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("", ("help", "")),
        (" open ", ("open", "")),
        ("model a/b:low", ("model", "a/b:low")),
        ("Model a/B", ("model", "a/B")),
        ("auto OFF", ("auto", "off")),
        ("new users: where?", ("ask", "new users: where?")),
        ("model layer, in brief", ("ask", "model layer, in brief")),
        ("why?", ("ask", "why?")),
        ("为什么", ("ask", "为什么")),
    ],
)
def test_a_question_may_begin_like_a_subcommand(text, meant):
    assert words.parse(text) == meant


def test_one_unknown_word_gets_the_usage_but_a_shell_may_ask_it():
    for text, in_shell in (("hello", False), ("stauts", True)):
        with pytest.raises(Refused, match="snapshot"):
            words.parse(text, in_shell)
    for text in ("send", "auto", "auto maybe"):
        with pytest.raises(Refused, match=f"`{text[:4]}` needs"):
            words.parse(text)
    assert words.parse("hello", in_shell=True) == ("ask", "hello")


def test_each_source_of_the_model_beats_those_after_it(project):
    aliases = lambda **names: {"modelAliases": {k.replace("_", "-"): v for k, v in names.items()}}  # noqa: E731
    assert models.resolve(project).id == ""
    for file, content, expected in (
        ("settings.json", {"defaultProvider": "own", "defaultModel": "m"}, "own/m"),
        ("pi-extensible-workflows/settings.json", aliases(companion_model="flow/m"), "flow/m:medium"),
        ("pi-ext-roles/settings.json", aliases(companion_model="r/m:low", cheap="c/m:off"), "r/m:low"),
        (
            "pi-ext-roles/roles/companion.md",
            '\ufeff---\r\nmodel: "role/m:high"\r\n---\r\nTeach.',
            "role/m:high",
        ),
        ("companion/settings.json", '\ufeff{ // mine\r\n"model": "cheap:max",\r\n}', "c/m:off"),
        (f"companion/{project.key}/meta.json", {"model": "hub/org/m:7b"}, "hub/org/m:7b:medium"),
    ):
        save(project.agent_dir / file, content)
        assert str(models.resolve(project)) == expected
    assert role.read(project.agent_dir).instructions == "Teach."


def test_an_unknown_alias_in_the_users_role_is_named(project):
    save(project.agent_dir / "pi-ext-roles/roles/companion.md", "---\nModel: chaep\n---\nTeach.")
    with pytest.raises(Refused, match=r"'chaep' \(from the role file"):
        models.resolve(project)


def test_our_role_has_both_shapes(tmp_path):
    ours = role.read(tmp_path)
    assert (
        ours.model == "companion-model"
        and "**deep**" in ours.instructions
        and "**summarise**" in ours.instructions
    )


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{"model": "nope"}', "'nope'"),
        ('{\n"model": }', "line 2"),
        ('{"model": 3}', "string"),
        ("[]", "object"),
    ],
)
def test_a_bad_setting_is_named(project, content, named):
    save(project.settings, content)
    with pytest.raises(Refused, match=named) as refused:
        models.resolve(project)
    assert str(project.settings) in str(refused.value)


def test_a_setting_is_changed_alone_and_a_broken_file_not_at_all(project):
    save(project.settings, '{\r\n  "model": "a/b" // cheap\r\n}')
    put(project.settings, "autoOpen", True)
    assert project.settings.read_bytes() == b'{\r\n  "autoOpen": true,\r\n  "model": "a/b" // cheap\r\n}'
    save(project.settings, '{"model"')
    with pytest.raises(Refused):
        put(project.settings, "autoOpen", True)
    assert project.settings.read_text() == '{"model"'


@given(st.text() | st.text("a /!\n\t\x1b\u202e"))
def test_a_directive_is_one_visible_sentence_or_is_refused(text):
    try:
        line = directive(text)
    except Refused:
        return
    assert line.split() == text.split() and len(line.splitlines()) == 1
    assert line[0] not in "/!" and not {"\x1b", "\u202e"} & set(line)


def test_a_directive_has_at_most_a_thousand_characters():
    assert directive("a\n\n" + "b" * 998) == "a " + "b" * 998
    with pytest.raises(Refused, match="1,001"):
        directive("a" * 1001)


def entries(*messages):
    lines = (
        json.dumps({"type": "message", "message": {"timestamp": n} | one}) for n, one in enumerate(messages)
    )
    return list(reading.entries(line.encode() for line in lines))


def said(role, text):
    return {"role": role, "content": text, "stopReason": "stop"}


def called(name, details=None, **arguments):
    call = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
    result = {"role": "toolResult", "toolCallId": "c", "content": "ok", "details": details}
    return {"role": "assistant", "content": [call], "stopReason": "toolUse"}, result


def test_a_snapshot_is_bounded_and_masked():
    asked = said("user", "use API_KEY=hunter2hunter2, sk-" + "a" * 30 + " and pg://me:pa55word@db")
    calls = [message for n in range(7) for message in called(f"t{n}")]
    done = glance.snapshot(CHAT, entries(asked, *calls, said("assistant", "long " * 999)), "key", True)
    assert done["latestUser"] == "use API_KEY=[masked] [masked] and pg://me:[masked]@db"
    assert (done["phase"], done["entryCount"], len(done["latestAssistant"])) == ("idle", 16, 600)
    assert done["recentTools"] == ["t2", "t3", "t4", "t5", "t6"]
    assert glance.snapshot(CHAT, entries(asked, *calls), "key", True)["phase"] == "working"


def test_the_diff_is_of_the_last_turn_that_changed_files_and_holds_no_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    old = (said("user", "before"), *called("write", path="old.py", content="stale"), said("assistant", "ok"))
    turn = (
        said("user", "rename it"),
        *called("edit", {"patch": "-a\n+b"}, path="a.py"),
        said("user", "steering"),
        *called("edit", {"patch": "+hunter2"}, path="sub/.env"),
        *[message for n in range(9) for message in called("write", path=f"{n}.txt", content="line\n" * 9999)],
        said("assistant", "ok"),
    )
    diff = glance.last_diff(CHAT, entries(*old, *turn, said("user", "thanks"), said("assistant", "ok")))
    assert "rename it" in diff and "-a\n+b" in diff and "/srv/app/sub/.env changed" in diff
    assert "stale" not in diff and "hunter2" not in diff
    assert len(diff) < 41_000 and diff.endswith("more characters are left out.]")
