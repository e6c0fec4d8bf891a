"""State files, and the words that are made of them."""

import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from actors.errors import Refused
from actors.ide import block, exclusions, secrets
from actors.ide import state as files
from actors.launch import Launch
from tests.support.ide import folder_in, output_of, publish, selection, state


def editor(**fields):
    return files.Editor.model_validate(state(**fields))


def words(**fields):
    found = editor(**fields)
    selected = block.selection(found, time.time())
    return block.text(found, selected), block.status(found, selected)


def test_the_block_is_pi_ide_contexts():
    assert words(selection=selection("const foo = bar();")) == (
        "### IDE Context\n- **File**: `/app/src/main.ts`\n- **Language**: typescript\n"
        "- **Cursor**: line 42, column 10\n- **Buffer**: 200 lines (modified)\n"
        "- **Selection**: lines 40-45\n\n```typescript\nconst foo = bar();\n```",
        "6 lines selected in main.ts",
    )


@pytest.mark.parametrize(
    ("selected", "status"),
    [
        (None, "in main.ts"),
        ({"first": 7, "last": 7}, "1 line selected in main.ts"),
        ({"first": None}, "selection in main.ts"),
        ({"first": 9, "last": 2}, "selection in main.ts"),
        ({"age": 61}, "in main.ts"),
    ],
)
def test_the_status_counts_a_fresh_selections_lines(selected, status):
    text, shown = words(selection=selected and selection("picked", **selected))
    assert (shown, "picked" in text) == (status, status != "in main.ts")


def test_a_selection_is_fresh_for_sixty_seconds_and_stale_without_a_time():
    assert [block.is_fresh(at, 1060) for at in (1000, 999, None)] == [True, False, False]


def test_what_is_null_is_left_out_and_obsidians_path_is_made_absolute():
    text, _ = words(file="notes/a.md", language=None, cursor={"line": 3, "column": None}, modified=False)
    assert (
        text
        == "### IDE Context\n- **File**: `/app/notes/a.md`\n- **Cursor**: line 3\n- **Buffer**: 200 lines"
    )


def test_a_path_keeps_its_spaces():
    assert "`/app/a  b\u3000c.md`" in words(file="/app/a  b\u3000c.md")[0]


def test_a_huge_selection_is_cut_with_a_note():
    huge = editor(selection=selection("é" * 1_000_000))
    text = block.text(huge, huge.buffer.selection)
    assert text.count("é") == 16_000 and text.endswith("```\n... (truncated after 16,000 characters)")
    assert block.quote(huge, huge.buffer.selection).startswith("↳ main.ts:40-45 (cut) · ééé")


@given(*[st.text("`~\n #a\x1b", min_size=1)] * 3)
def test_nothing_leaves_its_fence_or_its_line(text, name, language):
    made, status = words(file=f"/app/{name}", language=language, selection=selection(text))
    tokens = MarkdownIt().parse(made)
    assert [token.content for token in tokens if token.type == "fence"] == [text.removesuffix("\n") + "\n"]
    assert tokens[-1].type == "fence" and sum(token.type == "heading_open" for token in tokens) == 1
    assert status.isprintable()


def test_only_diagnostics_near_the_cursor_or_in_the_selection_come_along():
    found = [{"line": line, "severity": "warning", "message": f"odd\n{line}"} for line in (1, 44, 53, 90)]
    text, _ = words(diagnostics=found, selection=selection("x", 80, 95))
    assert "- **Diagnostics**:\n  - line 44, warning: odd 44\n  - line 90, warning: odd 90\n- **Sel" in text


@pytest.mark.parametrize(
    "spoil",
    [
        lambda good: json.dumps(good)[:-20],
        lambda good: "",
        lambda good: "[]",
        lambda good: "[" * 100_000,
        lambda good: json.dumps(good | {"cwd": 7}),
        lambda good: json.dumps(good | {"argv": "main.ts"}),
        lambda good: json.dumps(good | {"pid": 1}),
        lambda good: json.dumps(good | {"active_buffer": {"cursor": {"line": "42"}}}),
        lambda good: json.dumps(good | {"active_buffer": {"file": "/a\0b"}}),
    ],
)
def test_a_bad_file_is_skipped_and_hides_no_other(tmp_path, process, spoil):
    publish(tmp_path, state())
    (tmp_path / f"{process.pid}.json").write_text(spoil(state(process.pid)))
    assert [found.pid for found in files.live(tmp_path)] == [os.getpid()]


def test_a_bom_unknown_or_absent_keys_and_a_split_character_do_no_harm(tmp_path):
    sparse = {"pid": os.getpid(), "cwd": "/app", "database": {}, "active_buffer": {"file": "/a/SPLIT"}}
    data = (
        json.dumps(sparse, indent=1).replace("\n", "\r\n").encode("utf-8-sig").replace(b"SPLIT", b"caf\xc3")
    )
    (tmp_path / f"{os.getpid()}.json").write_bytes(data)
    assert [found.file for found in files.live(tmp_path)] == ["/a/caf�"]


def test_a_dead_process_a_reused_pid_a_link_and_another_users_file_are_ignored(
    tmp_path, process, monkeypatch
):
    path = publish(tmp_path, state(process.pid))
    assert files.live(tmp_path)
    with monkeypatch.context() as another:
        another.setattr(os, "getuid", lambda: path.stat().st_uid + 1)
        assert not files.live(tmp_path)
    assert not files.is_open(tmp_path, process.pid, since=1e9)
    os.utime(path, (1e9, 1e9))
    assert not files.live(tmp_path)
    publish(tmp_path, state(process.pid)).rename(tmp_path / "elsewhere")
    path.symlink_to("elsewhere")
    assert not files.live(tmp_path)
    publish(tmp_path, state(process.pid))
    process.kill()
    process.wait()
    assert not files.live(tmp_path)


@pytest.mark.parametrize(
    "name",
    [".env", "a/.ENV.local", "prod.env", ".ssh/work", "tls.pem", ".aws/credentials", "pass.Xy/z-bank.txt"],
)
def test_a_secrets_file_is_known_by_its_name_or_through_a_link(tmp_path, name):
    (tmp_path / "notes.txt").symlink_to(name)
    assert secrets.is_secret(f"/home/a/{name}") and secrets.is_secret(str(tmp_path / "notes.txt"))


@pytest.mark.parametrize("name", [".env.example", "id_rsa.pub", "secrets.py", "keys.ts", ".env/lib/a.py"])
def test_its_neighbours_are_not_secret(name):
    assert not secrets.is_secret(f"/home/a/{name}")


def test_exclusions_are_the_users_and_then_the_projects(tmp_path):
    launch = Launch(str(tmp_path / "app"), {"PI_CODING_AGENT_DIR": str(tmp_path)})
    (local := tmp_path / "app/.pi/ide-context.local.ignore").parent.mkdir(parents=True)
    (tmp_path / "ide-context.ignore").write_bytes("\ufeff*.log\r\n# note\r\n/Diary/\r\n".encode())
    local.write_text("!keep.log\nprivate/\n")
    (tmp_path / "app/link.py").symlink_to("private/a.py")
    verdicts = {
        "app/a.LOG": True,
        "app/keep.log": False,
        "app/private/a.py": True,
        "app/a.py": False,
        "app/link.py": True,
        "vault/keep.log": True,
        "vault/private/a.md": False,
        "vault/Diary/a.md": True,
    }
    seen = {name: editor(cwd=tmp_path / "vault", file=str(tmp_path / name)) for name in verdicts}
    assert {name: exclusions.excludes(launch, found) for name, found in seen.items()} == verdicts
    local.write_text("private/\n", encoding="utf-16")
    with pytest.raises(Refused, match=r"ide-context\.local\.ignore as UTF-8"):
        exclusions.excludes(launch, seen["app/a.py"])


def test_the_shell_lists_editors_newest_first_and_starts_no_hub(fake_home, process):
    assert output_of(fake_home, "ide").startswith("No editor is running")
    publish(
        folder_in(fake_home),
        state(argv=[".", "/far/a.ts"], selection=selection("private")) | {"timestamp": 1},
    )
    publish(folder_in(fake_home), state(process.pid, "/w\x1b[2J", None, "vscode", ["site"]))
    assert output_of(fake_home, "ide").splitlines() == [
        f"VS Code site - /w - pid {process.pid}",
        f"Neovim app a.ts - /app - pid {os.getpid()} - in main.ts",
    ]
    printed = output_of(fake_home, "ide", "--json")
    assert [row["file"] for row in json.loads(printed)] == [None, "/app/src/main.ts"]
    assert "private" not in printed and not fake_home.hub_log.exists()
