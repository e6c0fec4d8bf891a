import pytest

from bridges.acp.questions import QUEUED
from tests.support.acp import FORMS, AcpError, Editor, kill_hub
from tests.support.home import DEADLINE, bash, script, wait_for, write

INPUT = {"method": "input", "title": "Which branch?", "placeholder": "main"}
ASKS_FOR_TEXT = """export default (pi) => pi.on("tool_call", async (_, ctx) => ({ block: true,
  reason: `got ${await ctx.ui.input("Why?")} and ${await ctx.ui.editor("Edit", "draft")}` }));"""


def ask(editor, session, **dialog):
    return editor.prompt(session, script({"dialog": dialog}))


def test_confirm_and_select_are_buttons_and_only_yes_is_yes(editor):
    session = editor.new_session()
    confirm = {"method": "confirm", "title": "Run *it*?", "message": "rm -rf *"}
    select = {"method": "select", "title": "Which?", "options": ["red", "green"]}
    for dialog, button, answer in [
        (confirm, "Yes", "Answer: true"),
        (confirm, "No", "Answer: false"),
        (confirm, None, "Answer: null"),
        (select, "green", 'Answer: "green"'),
        (select, "Dismiss", "Answer: null"),
    ]:
        editor.forget()
        turn, question = ask(editor, session, **dialog), editor.question()
        if button:
            editor.choose(question, button)
        else:
            editor.send(id=question["id"], error={"code": -32603, "message": "no"})
        assert answer in editor.said(turn)
        assert editor.cards()[0]["status"] == ("completed" if button in ("Yes", "green") else "failed")
        assert editor.cards()[0]["title"].endswith(f"? → {button or 'Dismiss'}")


def test_an_approval_borrows_its_tools_card_and_gives_it_back(home):
    editor = Editor(home)
    editor.turn(session := editor.new_session(), "/approve edits")
    turn = editor.prompt(session, script(write("a", "new\n"), bash("echo OUT")))
    asked = []
    for _ in range(2):
        asked.append((question := editor.question())["params"]["toolCall"])
        editor.choose(question, "Allow once")
    turn.result(DEADLINE)
    written, shell = editor.cards()
    assert [card["toolCallId"] for card in asked] == [written["toolCallId"], shell["toolCallId"]]
    assert asked[0]["content"] == written["content"] and written["content"][0]["newText"] == "new\n"
    redrawn = [update["title"] for update in editor.updates("tool_call_update") if "title" in update]
    assert redrawn == ["Write `a`", "echo OUT"] and shell["output"] == "OUT\n"


def test_a_question_answered_in_another_editor_is_withdrawn(fake_home, editor):
    session, other = editor.new_session(), Editor(fake_home)
    turn, question = ask(editor, session, method="confirm", title="Sure?", message=""), editor.question()
    other.load(session)
    other.choose(other.question(), "No")
    assert "Answer: false" in editor.said(turn)
    withdrawn = [frame["params"] for frame in editor.frames if frame.get("method") == "$/cancel_request"]
    assert withdrawn == [{"requestId": question["id"]}]
    assert (editor.cards()[0]["title"], editor.cards()[0]["status"]) == (
        "Sure? → Closed elsewhere",
        "completed",
    )


@pytest.mark.parametrize("capabilities", [FORMS, {}], ids=["form", "chat"])
def test_free_text_reaches_the_extension(home, capabilities):
    home.install_extension(ASKS_FOR_TEXT)
    editor = Editor(home, capabilities, name="quick")
    session = editor.new_session()
    turn = editor.prompt(session, script(bash("true"), {"text": "finished"}))
    for title, text in (("Why?", "ONE"), ("Edit", "TWO")):
        if capabilities:
            question = editor.question()
            assert question["params"]["message"] == title
            editor.reply(question, action="accept", content={"value": text})
        else:
            assert title in editor.said(turn)
            turn = editor.prompt(session, text)
    assert editor.said(turn).endswith("finished")
    assert "got ONE and TWO" in home.model_saw() and home.model_saw().count("ONE") == 1


def test_a_question_in_the_chat_can_be_skipped_or_cancelled(fake_home, editor):
    session = editor.new_session()
    assert "Which branch?" in editor.said(ask(editor, session, **INPUT)) and "skip" in editor.commands()
    editor.turn(session, "/diff")
    editor.sees("No turn has changed a file")
    assert "Answer: null" in editor.said(editor.prompt(session, "/skip"))
    assert "skip" not in editor.commands()
    editor.said(ask(editor, session, **INPUT))
    editor.cancel(session)
    assert editor.said(editor.prompt(session, script({"text": "a new turn"}))).endswith("a new turn")


def test_an_undo_beside_a_question_is_refused_and_does_not_run_later(fake_home):
    editor = Editor(fake_home, name="quick")
    editor.turn(session := editor.new_session(), script(write("a", "wanted"), {"dialog": INPUT}))
    assert "This was not run" in editor.said(editor.prompt(session, "/undo"))
    editor.turn(session, "dev")
    assert "+wanted" in editor.said(editor.prompt(session, "/diff"))
    assert (fake_home.project / "a").read_text() == "wanted"


def test_what_zed_had_queued_is_no_answer_and_runs_after_the_turn(editor):
    for _ in range(3):  # a stall longer than QUEUED makes it the answer
        ask(editor, session := editor.new_session(), **INPUT).result(DEADLINE)
        if "before the question" in editor.said(editor.prompt(session, "FROM THE QUEUE")):
            break
    assert "before the question" in editor.text(session)
    editor.turn(editor.new_session(), script({"text": "the user reads", "hang": QUEUED}))
    said = editor.said(editor.prompt(session, "dev"))
    assert 'Answer: "dev"' in said and said.endswith("Echo: FROM THE QUEUE")


def test_an_editor_whose_forms_fail_is_asked_in_the_chat(fake_home):
    def refuse(_):
        raise AcpError(-32601, "no such method")

    editor = Editor(fake_home, FORMS, name="quick")
    editor.handlers["elicitation/create"] = refuse
    session = editor.new_session()
    assert "Which branch?" in editor.said(ask(editor, session, **INPUT))
    assert 'Answer: "dev"' in editor.said(editor.prompt(session, "dev"))


@pytest.mark.parametrize("closes", ["answered elsewhere", "crash"])
def test_a_late_answer_in_the_chat_goes_back_to_the_user(fake_home, editor, closes):
    session = editor.new_session()
    editor.said(ask(editor, session, **INPUT))
    if closes == "crash":
        kill_hub(fake_home)
    else:
        other = Editor(fake_home, FORMS)
        other.load(session)
        other.reply(other.question(), action="decline")
    editor.sees("That question has closed")
    assert "```\nSECRET\n```" in editor.said(editor.prompt(session, "SECRET"))
    assert "SECRET" not in fake_home.model.log.read_text()


def test_a_late_answer_in_a_form_goes_back_to_the_user(fake_home):
    editor = Editor(fake_home, FORMS)
    session = editor.new_session()
    turn, question = ask(editor, session, **INPUT), editor.question()
    editor.cancel(session)
    assert turn.result(DEADLINE)["stopReason"] == "cancelled"
    editor.reply(question, action="accept", content={"value": "SECRET"})
    wait_for(lambda: "```\nSECRET\n```" in editor.text(), "the answer comes back")
    editor.turn(session, script({"text": "next"}))
    assert "SECRET" not in fake_home.model.log.read_text()
