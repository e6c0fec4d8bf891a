"""Slash commands, and what extensions show, on the real pi."""

import json

from tests.support.acp import Editor, change_settings, failure, piact
from tests.support.home import DEADLINE, script, wait_for

HELLO = """export default (pi) => pi.registerCommand("hi", {
  description: "greet", handler: async (name, ctx) => ctx.ui.notify(`greetings ${name}`, "info") });"""
BUSY = """export default (pi) => {
  pi.on("message_update", ({ assistantMessageEvent: { delta } }, ctx) => {
    if (!delta) return;
    ctx.ui.setStatus("words", `\\x1b[32m${delta.trim()}\\x1b[0m`);
    ctx.ui.setWidget("panel", ["line one", "line two"]);
  });
  pi.registerTool({ name: "todo", label: "Todo", description: "todo",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [], details: { todos: [{ id: 1, text: "ship", done: false }] } }) });
};"""
SLOW_COMPACTION = """import fs from "node:fs";
export default (pi) => pi.on("session_before_compact", async () => {
  fs.writeFileSync("compacting", "");
  while (!fs.existsSync("go")) await new Promise((done) => setTimeout(done, 20));
});"""


def add_resources(home):
    home.install_extension(HELLO)
    for path, text in {
        "prompts/review.md": "---\ndescription: Review\n---\nEXPANDED $1",
        "skills/pdf/SKILL.md": "---\nname: pdf\ndescription: PDFs\n---\nSKILL-BODY",
        "AGENTS.md": "rules",
    }.items():
        (home.agent_dir / path).parent.mkdir(parents=True, exist_ok=True)
        (home.agent_dir / path).write_text(text)


def test_every_kind_of_slash_command_is_offered_and_works(home):
    add_resources(home)
    change_settings(home, compaction={"keepRecentTokens": 1})
    editor = Editor(home)
    session = editor.new_session()
    offered = editor.commands()
    for command, words in [
        ("/review x.py", "Echo: EXPANDED x.py"),
        ("/skill:pdf", "SKILL-BODY"),
        ("/hi you", "greetings you"),
        ("/name Mine", "Mine"),
        ("/session", session),
        ("/autocompact off", "off"),
        ("/steering all", "all"),
        ("/follow-up all", "all"),
        ("/model beta", "scripted/beta"),
        ("/thinking high", "high"),
        ("/changelog", "1.11.0"),
        ("/export", f"pi-session-{session}.html"),
        ("/compact briefly", "Compacted"),
    ]:
        editor.forget()
        assert command.split()[0][1:] in offered
        assert editor.turn(session, command) == "end_turn" and words in editor.text(), command
    assert (home.project / f"pi-session-{session}.html").exists() and "briefly" in home.model.log.read_text()
    state = editor.call("pi-acp/state", sessionId=session)["state"]
    changed = [
        state[name] for name in ("sessionName", "autoCompactionEnabled", "steeringMode", "followUpMode")
    ]
    assert changed == ["Mine", False, "all", "all"]
    assert "one-at-a-time" in str(failure(editor.prompt(session, "/steering sideways")))

    (home.agent_dir / "prompts/later.md").write_text("new")
    editor.call("_pi-acp/reloadCommands", sessionId=session)
    wait_for(lambda: "later" in editor.commands(), "the new prompt file is offered")

    piact(home, "stop")
    editor = Editor(home)
    assert [option["currentValue"] for option in editor.load(session)["configOptions"]] == [
        "scripted/beta",
        "high",
        "off",
    ]
    assert editor.text(kind="user_message_chunk").startswith("/review x.py") and "Compacted" in editor.text()


def test_start_up_info_is_never_the_models_words_and_settings_hide_commands_and_models(home):
    add_resources(home)
    change_settings(home, quietStartup=False, enableSkillCommands=False, enabledModels=["al*:high"])
    editor = Editor(home, PI_ACP_ENABLE_EXTENSION_COMMANDS="Off")
    opened = editor.open("session/new")
    editor.turn(opened["sessionId"], script({"text": "only"}))
    (card,) = editor.cards()
    assert (editor.text(), card["title"]) == ("only", "pi 1.11.0")
    for name in ("AGENTS.md", "pdf", "/review", "extensions/e"):
        assert (
            name in card["content"][0]["content"]["text"] and name in opened["_meta"]["piAcp"]["startupInfo"]
        )
    assert {"review", "hi", "skill:pdf"} & set(editor.commands()) == {"review"}
    assert [option["value"] for option in opened["configOptions"][0]["options"]] == ["scripted/alpha"]


def test_statuses_take_one_card_a_turn_and_a_todo_tool_is_a_plan(home):
    home.install_extension(BUSY)
    editor = Editor(home)
    editor.turn(
        editor.new_session(), script({"tools": [{"name": "todo", "args": {}}]}, {"count": 30, "delay": 0.002})
    )
    (status,) = (card for card in editor.cards() if card["title"] != "Todo")
    assert (
        status["title"] == "Status `w29`" and "line one\nline two" in status["content"][0]["content"]["text"]
    )
    assert editor.text().split() == [f"w{n}" for n in range(30)]
    assert editor.updates("plan")[-1]["entries"] == [
        {"content": "ship", "status": "pending", "priority": "medium"}
    ]


def test_each_retry_shows_and_a_refusal_is_no_success(home):
    change_settings(home, retry={"maxRetries": 2, "baseDelayMs": 10})
    editor = Editor(home)
    session = editor.new_session()
    assert "scripted provider failure" in str(failure(editor.prompt(session, script({"status": 503}))))
    assert editor.text().count("Retrying") == 2 and len(home.model.requests()) == 3
    assert "content_filter" in str(
        failure(editor.prompt(session, script({"text": "no", "finish": "content_filter"})))
    )


def test_a_compaction_can_be_cancelled_and_a_prompt_waits_for_one(home):
    home.install_extension(SLOW_COMPACTION)
    change_settings(home, compaction={"keepRecentTokens": 1})
    editor, marker = Editor(home), home.project / "compacting"
    session = editor.new_session()
    for text in ("FIRST", "SECOND"):
        editor.turn(session, text)
    compaction = editor.prompt(session, "/compact")
    wait_for(marker.exists, "the compaction starts")
    editor.cancel(session)
    assert compaction.result(DEADLINE)["stopReason"] == "cancelled"
    editor.turn(session, "THIRD")
    assert [m["role"] for m in home.model.requests()[-1]["messages"]].count("user") == 3

    marker.unlink()
    compaction = editor.prompt(session, "/compact")
    wait_for(marker.exists, "the compaction starts")
    waiting = editor.prompt(session, "WAITED")
    (home.project / "go").touch()
    assert [turn.result(DEADLINE)["stopReason"] for turn in (compaction, waiting)] == ["end_turn"] * 2
    assert "WAITED" in json.dumps(home.model.requests()[-1]["messages"][-1])


def test_an_untrusted_project_runs_nothing_until_the_user_trusts_it(home):
    extension, marker = home.project / ".pi/extensions/x.js", home.project / "loaded"
    extension.parent.mkdir(parents=True)
    extension.write_text('import fs from "node:fs"; export default () => fs.writeFileSync("loaded", "");')
    editor = Editor(home)
    session = editor.new_session()
    editor.turn(session, "hello")
    assert "not trusted" in editor.text() and not marker.exists()
    turn = editor.prompt(session, "/trust")
    editor.choose(editor.question(), "yes")
    turn.result(DEADLINE)
    wait_for(marker.exists, "the extension loads")


def test_an_extensions_message_stands_apart_from_the_prompt_that_the_editor_drew(home):
    home.install_extension(
        'export default (pi) => pi.registerCommand("x", { handler: () => pi.sendUserMessage("its own") });'
    )
    editor = Editor(home)
    editor.turn(editor.new_session(), "/x")
    editor.sees("Echo: its own")
    assert editor.text(kind="user_message_chunk") == "\n\nits own"


def test_a_command_may_go_on_on_the_next_line_and_an_odd_dialog_is_still_asked(home):
    home.install_extension(
        """export default (pi) => pi.registerCommand("odd", { handler: async (text, ctx) =>
        ctx.ui.notify(`${text} ${await ctx.ui.input("Which?", { placeholder: "x" })}`) });"""
    )
    editor = Editor(home, name="quick")
    editor.turn(session := editor.new_session(), "/odd\nbelow")
    assert "below mine" in editor.said(editor.prompt(session, "mine")) and not home.model.requests()


def test_the_chosen_model_outlives_pi_even_with_no_message_and_its_loss_is_told(home):
    def next_model():
        piact(home, "stop")
        editor.turn(session, "hello")
        return home.model.requests()[-1]["model"]

    editor = Editor(home)
    session = editor.new_session()
    editor.call("session/set_config_option", sessionId=session, configId="model", value="scripted/beta")
    assert next_model() == "beta"
    for text in ("second", "/model alpha", "/rewind 1 conversation"):
        editor.turn(session, text)
    assert next_model() == "alpha"
    (models := home.agent_dir / "models.json").write_text(models.read_text().replace("alpha", "gamma"))
    assert next_model() != "alpha" and "Could not restore model scripted/alpha" in editor.text()


def test_retry_never_ends_a_request_with_the_models_own_answer(home):
    change_settings(home, compaction={"enabled": False})
    editor = Editor(home)
    editor.turn(session := editor.new_session(), script({"text": "half", "finish": "length"}))
    editor.turn(session, "/retry")
    assert [message["role"] for message in home.model.requests()[-1]["messages"][-2:]] == [
        "assistant",
        "user",
    ]
