"""The companion, as a piact conversation meets it: as a working chat, or as the tutor itself."""

import uuid

from actors import messages as m
from actors.client import Window
from actors.companion import commands, models, privacy, tools  # noqa: F401 (the last two register hooks)
from actors.companion.callers import Caller
from actors.companion.project import is_tutor
from actors.live import Live
from actors.slash.registry import built_in, context, waking
from actors.view import Attachment, Prompt


@built_in("a question, or open, new, close, snapshot, status, model, send, reset, auto")
async def companion(live: Live, words: str) -> str:
    """Ask the project's read-only tutor, outside this conversation's context"""
    if not (in_tutor := is_tutor(live.stored)):
        _offer(live)
    return await commands.companion(live, uuid.uuid4().hex, words, live.stored.id, in_tutor)


@waking
async def prepare_tutor(live: Live) -> None:
    if is_tutor(live.stored):
        if not live.info.name:
            await live.pi.call("set_session_name", name="companion")
        await models.at_start(live)


@context
async def before_prompt(live: Live, _: Prompt) -> list[Attachment]:
    if is_tutor(live.stored):
        await models.before_prompt(live)
    else:
        _offer(live)
    return []


def _offer(live: Live) -> None:
    """Become the chat that the project's tutor looks at, and sends directives to."""
    sessions, stored, launch = live.sessions, live.stored, live.launch

    async def direct(text: str) -> None:
        watched = (await sessions.address(stored).ask(m.Peek)).state.editors
        window = Window(sessions, stored, m.Editor("companion", id=uuid.uuid4().hex), launch)
        try:
            await window.send(Prompt(uuid.uuid4().hex, text))
        finally:
            await window.close(quit=bool(watched))  # the last editor to quit would cancel the turn

    project = launch.project or launch.cwd
    sessions.callers.note(
        Caller(stored, project, lambda: bool(sessions.running(stored.id)), direct, wakes=True)
    )
