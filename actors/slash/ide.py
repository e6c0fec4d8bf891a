"""Editor context in a piact conversation."""

from urllib.parse import quote

from actors import messages as m
from actors.ide import connection
from actors.live import Live
from actors.slash import registry
from actors.slash.registry import built_in, waking
from actors.view import Attachment, Prompt, unsent_key

SENT = "ide-sent"  # `DIGEST PROMPT_ID` of the newest block


@built_in("off")
async def ide(live: Live, word: str) -> str:
    """Connect an editor, whose file, cursor and selection then go with each prompt"""
    return await connection.ide(live, word)


@built_in()
async def context(live: Live, _: str) -> str:
    """Show the editor context that the next prompt will carry"""
    return connection.preview(live, await _held(live))


@waking
async def follow_editor(live: Live) -> None:
    connection.follow(live)


@registry.context
async def editor_context(live: Live, prompt: Prompt) -> list[Attachment]:
    if not live.choices.get(connection.CHOICE):
        return []
    if not (new := await connection.for_prompt(live, await _held(live, prompt.id))):
        return []
    await live.choose(SENT, f"{new.digest} {prompt.id}")
    return [Attachment(new.block, new.quote, f"file://{quote(new.file)}")]


async def _held(live: Live, sending: str = "") -> str:
    """The newest block's digest, unless its prompt was given back, rewound or compacted away."""
    digest, _, carrier = live.choices.get(SENT, "").partition(" ")
    if carrier in ("", sending):
        return ""
    view = await live.conversation.ask(m.Peek)
    for item in reversed(view.items):
        if item.key == carrier:
            return digest
        if item.key == unsent_key(carrier) or item.key.startswith("compaction"):
            return ""
    return digest if any(prompt.id == carrier for prompt in view.state.queue) else ""
