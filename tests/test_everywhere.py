"""One turn on the real pi: begun in an ACP client, steered in Vim, and answered in the terminal."""

import re

from tests.support import acp, vim
from tests.support.home import DEADLINE, bash, script, wait_for
from tests.support.screen import Screen

WORDS = [f"w{n}" for n in range(300)]
GATE = """
export default (pi) => pi.on("tool_call", async ({ input }, { ui }) => {
  if (!input.command.includes("gated")) return;
  if (!(await ui.confirm("Run the command?", input.command))) return { block: true, reason: "Refused." };
});
"""
# The model's stream stops halfway until the windows have joined, so that they surely join inside it.
PAUSE = """
import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
export default (pi) => pi.on("message_update", async ({ assistantMessageEvent: { delta } }) => {
  while (delta?.includes("w150") && !existsSync("joined")) await setTimeout(20);
});
"""
BEGINNING = "Begun. " + script({"count": len(WORDS), "delay": 0.002, **vim.held()})
STEERING = "Steered. " + script({"text": "Changing course.", **bash("echo gated >> ran")}, {"text": "Ω"})
IN_ORDER = ["Begun.", "w0 ", "w299", "until [", "Steered.", "Changing course.", "echo gated", "Ω"]


def milestones(transcript):
    """Without the scripts in the prompts, which hold the same words."""
    transcript = transcript.replace(BEGINNING, "Begun.\n").replace(STEERING, "Steered.\n")
    assert re.findall(r"\bw\d+", transcript) == WORDS
    return re.findall("|".join(map(re.escape, IN_ORDER)), transcript)


def test_one_turn_goes_through_an_acp_client_vim_and_the_terminal(home):
    home.install_extension(GATE)
    home.install_extension(PAUSE)
    zed = acp.Editor(home)
    session = zed.new_session()
    turn = zed.prompt(session, BEGINNING)
    zed.sees("w149")

    editor = vim.Editor(home, "vim", home.project, vimrc="let g:pi_chat_streaming_behavior = 'steer'")
    editor.ex("PiSessions")
    editor.pick(1)
    editor.says("w149")
    terminal = Screen(home, f"piact attach {session}", columns=400)
    assert "w150" not in terminal.sees("w149", "3 windows")

    (home.project / "joined").touch()
    terminal.sees("⚙ bash until")
    editor.ex(f"PiSend {STEERING}")
    terminal.sees("↳ steering: Steered.")
    zed.awaits_steering(session)
    (home.project / "go").touch()

    asked = zed.question()
    editor.says("┏ Run the command?")
    terminal.ends_with("answer:")
    terminal.enter("yes")
    editor.until(lambda: "┏" not in editor.chat(), "the question closes in Vim")
    zed.choose(asked, "No")
    assert turn.result(DEADLINE)["stopReason"] == "end_turn"
    assert (home.project / "ran").read_text() == "gated\n"
    wait_for(lambda: all(card["status"] != "pending" for card in zed.cards()), "the question closes in Zed")

    editor.says("\nΩ")
    in_terminal = re.sub(r"\? Run the command\?\n.*", "", terminal.sees("\nΩ", "Ctrl-D quits"))
    in_zed = [BEGINNING]
    for update in zed.updates("user_message_chunk", "agent_message_chunk", "tool_call"):
        command = update.get("rawInput", {}).get("command")
        in_zed.append(update["content"]["text"] if "chunk" in update["sessionUpdate"] else f"\n{command}\n")
    for transcript in ("".join(in_zed), editor.chat(), in_terminal):
        assert milestones(transcript) == IN_ORDER
