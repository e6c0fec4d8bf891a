"""From a pi that has been spawned to one that can take a prompt, or to words on why it cannot."""

import re
from dataclasses import replace

from actors import describe, recipe, slash
from actors.live import Live
from actors.pi import Died
from actors.view import Json

OLDEST_PI = (1, 6, 0)
OLD_NODE = re.compile(r"enableCompileCache|EBADENGINE|node: (No such file|not found)|‘node’|'node'")
TRUST = (
    "This project has pi settings or extensions of its own, which were skipped because it is not trusted. "
    "Do you trust it? `/trust yes` loads them, and they can run any code. `/trust no` stops this question."
)


async def switch(live: Live) -> None:
    """Give the spare its conversation."""
    if (await live.pi.call("switch_session", sessionPath=str(live.stored.path))).get("cancelled"):
        raise Died("An extension refused to change conversations.")


async def greet(live: Live) -> None:
    pi = live.pi
    # An op that no extension takes would go to the model.
    if not any(command["name"] == "piact" for command in (await pi.call("get_commands"))["commands"]):
        raise Died(f"This pi did not load piact's extension. Upgrade it: `{recipe.INSTALL}`")
    await pi.operate("setup", instructions=live.launch.instructions, mcp=dict(live.launch.mcp)).wait()
    if tuple(map(int, re.findall(r"\d+", live.info.version)[:3])) < OLDEST_PI:
        found, oldest = live.info.version or "this pi", ".".join(map(str, OLDEST_PI))
        raise Died(f"piact needs pi {oldest} or newer, not {found}. Upgrade it: `{recipe.INSTALL}`")
    live.info = await describe.first(pi, live.info)
    await _keep_model(live)
    # Such as a broken settings file, or another model in the place of one that is gone.
    for warning in re.findall("^Warning: (?!No models)(.+)", pi.last_words, re.MULTILINE):
        await live.say(warning, "warning", key=f"pi:{warning}")
    for prepare in slash.WAKINGS:
        await prepare(live)


async def _keep_model(live: Live) -> None:
    """pi restores the chosen model and thinking level only after a message, and its flags beat them."""
    chosen, _, level = live.choices.get("model", "").rpartition(" ")
    available = chosen in [model.id for model in live.info.models]
    flagged = {"--model", "--thinking"} & set(live.pi.recipe.command)
    if available and (flagged or not (await live.pi.call("get_state"))["messageCount"]):
        await live.set_model(chosen, level)
        live.info = await describe.changeable(live.pi, live.info)


async def take_facts(live: Live, facts: Json) -> None:
    """What our extension says in answer to `setup`."""
    live.info = replace(live.info, version=facts.get("version", ""))
    live.package_dir = facts.get("packageDir", "")
    if facts.get("askTrust"):
        await live.say(TRUST, "warning", key="trust")


def explain(reason: str, stderr: str, cwd: str) -> str:
    if OLD_NODE.search(reason):
        reason += "\n\npi needs Node 22.19 or newer on the editor's PATH."
    elif stderr:
        reason += f"\n\nMend that, and try again. Running `pi` in {cwd} should show the same."
    return f"Could not start pi: {reason}"
