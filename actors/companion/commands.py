"""/companion and its subcommands, for every chat and for the shell."""

import json
import os

import trio

from actors.companion import models, question, tools, words
from actors.companion.pane import GUARD, Pane
from actors.companion.project import Project, put, read, write
from actors.errors import Refused
from actors.host import Host
from actors.view import Prompt

_CHILD_MARKS = (GUARD, "GENTLE_PI_AGENTS_CHILD", "PI_EXTENSIBLE_WORKFLOWS_HERDR_OWNER")


async def companion(host: Host, id: str, text: str, session: str, in_tutor: bool = False) -> str:
    """`id` is a question's, as in `Prompt`. `session` is the asking chat's id, or empty in a shell."""
    verb, argument = words.parse(text)
    if verb in ("open", "new") and (in_tutor or host.launch.env.get(GUARD) == "1"):
        raise Refused("This is the companion already, and it opens no other.")
    if verb in ("ask", "reset") and in_tutor:
        raise Refused("This is the companion already. Ask it directly, or reset it from a working chat.")
    try:
        if verb == "ask":
            await question.ask(host, Prompt(id, argument, steer=False))
            return ""
        return await _run(host, verb, argument, session)
    except OSError as error:
        raise Refused(f"The companion cannot use {error.filename}: {error.strerror}.") from None


async def _run(host: Host, verb: str, argument: str, session: str) -> str:
    project = Project.of(host.launch)
    pane = Pane(project, host.launch.env)
    match verb:
        case "open" | "new":
            models.resolve(project)  # a fault is easier to read here than in the pane
            return await trio.to_thread.run_sync(pane.open, session, verb == "new")
        case "close":
            return await trio.to_thread.run_sync(pane.close)
        case "status":
            return await trio.to_thread.run_sync(_status, project, pane)
        case "snapshot":
            project.make()
            write(project.folder / "host-snapshot.json", snapshot := await tools.snapshot(host))
            return json.dumps(snapshot, indent=2, ensure_ascii=False)
        case "model" if argument.lower() == "default":
            project.make()
            put(project.meta, "model", "")
            return f"No model is pinned. Model: {_model(project)}"
        case "model":
            return await _pin(host, project, argument) if argument else f"Model: {_model(project)}"
        case "reset":
            return await _reset(host, project, pane)
        case "auto":
            put(project.settings, "autoOpen", argument == "on")
            return f"Opening the companion's pane as pi starts is {argument}."
    return words.USAGE


async def auto_open(host: Host, session: str) -> None:
    """As pi's own terminal starts. Where no pane can be opened, nothing is said."""
    project, env = Project.of(host.launch), host.launch.env
    pane = Pane(project, env)
    allowed = (env.get("TMUX") or env.get("HERDR_ENV")) and all(env.get(name) != "1" for name in _CHILD_MARKS)
    if allowed and _opens_itself(project) and not pane.was_closed():
        await host.say(await trio.to_thread.run_sync(pane.open, session))


def _opens_itself(project: Project) -> bool:
    if not isinstance(value := read(project.settings).get("autoOpen", False), bool):
        raise Refused(f'Fix {project.settings}, and try again: "autoOpen" must be true or false.')
    return value


def _model(project: Project) -> str:
    choice = models.resolve(project)
    return f"{choice} ({choice.source})"


def _status(project: Project, pane: Pane) -> str:
    data = project.transcript.read_bytes() if project.transcript.exists() else b""
    facts = {
        "Model": _model(project),
        **pane.describe(),
        "Auto-open": "on" if _opens_itself(project) else "off",
        "Transcript": project.transcript,
        "Entries": len(data.splitlines()[1:]),
        "Bytes": len(data),
        "Project": project.root,
        "Project key": project.key,
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items())


async def _pin(host: Host, project: Project, name: str) -> str:
    choice = models.parse(project, name, "as you typed it")
    async with question.opened(host) as window:
        choice.check((await window.wake()).models)
    put(project.meta, "model", name)
    return f"This project's companion uses {choice} from its next question on."


async def _reset(host: Host, project: Project, pane: Pane) -> str:
    if id := await trio.to_thread.run_sync(pane.live):
        raise Refused(f"The companion is open in pane {id}. `/companion close` it first.")
    if not project.transcript.exists():
        return "The companion has no transcript yet."
    async with question.opened(host) as window:
        os.link(project.transcript, archive := project.stamped("session"))  # it keeps pi's last words too
        await window.delete()
    return f"The companion starts again. The old transcript is in {archive}"
