from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from pydantic_core import to_json

from actors.view import Image, Notice, Text, Tool, User
from bridges.acp.cards import Cards
from bridges.acp.memo import Shown
from bridges.acp.render import Renderer
from tests.support.acp import cards_of

LOOKS = Cards("/p", "/h", "/s", terminals=True, first_line=0)


def renderer(shown=None):
    return Renderer(Shown() if shown is None else shown, LOOKS, own="me-")


def words(updates):
    return "".join(u["content"].get("text", "") for u in updates if u["sessionUpdate"].endswith("_chunk"))


def versions(n, kind):
    """An item as it grows."""
    if kind == "text":
        return [Text(f"k{n}", n, f"t{n} " * size) for size in (1, 2, 3)]
    if kind == "tool":
        call = Tool(f"k{n}", n, "bash", {"command": "make"})
        return [call, replace(call, output="a\n"), replace(call, output="a\nb\n", status="done")]
    return [User(f"k{n}", n, f"u{n}") if kind == "user" else Notice(f"k{n}", n, f"n{n}")]


@given(st.lists(st.sampled_from(["text", "tool", "user", "notice"]), min_size=1, max_size=25), st.data())
def test_live_replayed_and_interrupted_by_a_restart_all_look_the_same(kinds, data):
    steps = [item for n, kind in enumerate(kinds, 1) for item in versions(n, kind)]
    whole = list({item.key: item for item in steps}.values())
    cut, shown = data.draw(st.integers(0, len(steps))), Shown()
    resumed = list(renderer(shown).changes(steps[:cut]))
    resumed += renderer(TypeAdapter(Shown).validate_json(to_json(shown))).catch_up(whole)
    replayed = list(renderer().replay(whole))
    for updates in (list(renderer().changes(steps)), resumed):
        assert words(updates) == words(replayed)
        assert cards_of(updates) == cards_of(replayed)


def test_a_card_that_a_restart_lost_is_closed():
    shown = Shown()
    list(renderer(shown).changes([Tool("c", 1, "bash", {})]))
    assert list(renderer(shown).catch_up([])) == [
        {"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "failed"}
    ]


def test_messages_of_one_role_are_kept_apart():
    items = [User("a", 1, "one"), User("b", 2, "two"), Text("c", 3, "x"), Text("d", 4, "y")]
    assert words(renderer().replay(items)) == "one\n\ntwox\n\ny"


def test_an_editor_sees_its_own_prompt_only_in_a_replay():
    mine = [User("me-1", 1, "hello")]
    assert (words(renderer().changes(mine)), words(renderer().replay(mine))) == ("", "hello")


def test_a_replayed_prompt_has_its_mentions_in_place_and_its_images():
    user = User("u", 1, "fix @a.py now", (Image("AA==", "image/png"),), (("a.py", "file:///a.py"),))
    assert [update["content"] for update in renderer().replay([user])] == [
        {"type": "text", "text": "fix "},
        {"type": "resource_link", "name": "a.py", "uri": "file:///a.py"},
        {"type": "text", "text": " now"},
        {"type": "image", "data": "AA==", "mimeType": "image/png"},
    ]
