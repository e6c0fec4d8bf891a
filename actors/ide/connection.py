"""A chat's connection to one editor: /ide, /context, the status, and what each prompt carries."""

import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass

from actors.errors import Refused
from actors.host import Host
from actors.ide import block, exclusions, secrets, state
from actors.ide.watcher import Changed
from actors.mailbox import NoReply
from actors.view import Dialog

CHOICE = "ide"  # `PID TIME_OF_CONNECTING`, or empty
STATUS = "pi-ide"
DISCONNECT = "Disconnect"


@dataclass(frozen=True, slots=True)
class Context:
    """What the connected editor offers at this moment."""

    block: str = ""
    status: str = ""
    quote: str = ""
    file: str = ""
    why_empty: str = ""
    warning: str = ""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.block.encode()).hexdigest()[:16]


async def ide(host: Host, word: str) -> str:
    if word.lower() in ("off", "disconnect"):
        return await _disconnect(host)
    if word:
        raise Refused("/ide lists the editors, and /ide off disconnects.")
    editors = {editor.label: editor for editor in state.live(state.folder(host.launch.env))}
    options = (*editors, DISCONNECT) if _connection(host) else tuple(editors)
    if not options:
        return state.NONE_LIVE
    answer = await host.ask(Dialog("", "select", "Connect to an editor", options=options))
    if answer == DISCONNECT:
        return await _disconnect(host)
    if not (editor := editors.get(str(answer))):
        return "Nothing changed."
    await host.choose(CHOICE, f"{editor.pid} {time.time()}")
    await host.status(STATUS, _look(host).status or None)
    follow(host)
    return f"Connected to {editor.label}."


def preview(host: Host, held: str) -> str:
    """`held` is the digest of the newest block that the model can still see."""
    now = _look(host)
    if not now.block:
        return f"The next prompt carries no editor context. {now.warning or now.why_empty}"
    head = "The next prompt carries this:"
    if now.digest == held:
        head = "The next prompt carries nothing new. The model already has this:"
    return "\n\n".join(filter(None, (head, now.block, now.warning)))


async def for_prompt(host: Host, held: str) -> Context | None:
    now = _look(host)
    if now.warning:
        await host.say(now.warning, "warning")
    return now if now.block and now.digest != held else None


def follow(host: Host) -> None:
    """Keep the status true for as long as the present connection lasts."""

    async def run(mine: tuple[int, float]) -> None:
        folder, shown, is_open = state.folder(host.launch.env), None, True
        while _connection(host) == mine:
            # Twice, since Vim replaces a file by first removing it.
            was_open, is_open = is_open, state.is_open(folder, *mine)
            if not was_open and not is_open:
                await _disconnect(host)
                return await host.say("IDE disconnected. Run /ide to reconnect.", "warning")
            if (status := _look(host).status) != shown:
                await host.status(STATUS, (shown := status) or None)
            with suppress(NoReply):
                await host.sessions.watcher.ask(lambda reply: Changed(folder, reply))

    if connection := _connection(host):
        host.tasks.start_soon(run, connection, name="editor status")


async def _disconnect(host: Host) -> str:
    if not _connection(host):
        return "No editor is connected."
    await host.choose(CHOICE, "")
    await host.status(STATUS, None)
    return "Disconnected from the editor."


def _connection(host: Host) -> tuple[int, float] | None:
    pid, _, since = host.choices.get(CHOICE, "").partition(" ")
    return (int(pid), float(since)) if pid else None


def _look(host: Host) -> Context:
    """Reads two or three small files, which takes less time than a hop to a thread."""
    if not (connection := _connection(host)):
        return Context(why_empty="No editor is connected: /ide connects one.")
    if not (editor := state.read(state.folder(host.launch.env), *connection)):
        return Context(why_empty="The editor's state file cannot be read just now.")
    if not editor.file:
        return Context(why_empty=f"{editor.name} has no file open.")
    name, now = editor.file_name, time.time()
    try:
        if exclusions.excludes(host.launch, editor):
            return Context(status=f"{name} is excluded", why_empty=f"Your exclusion rules match {name}.")
    except Refused as error:
        return Context(warning=f"Editor context is held back. {error}")
    selected, secret = block.selection(editor, now), secrets.is_secret(editor.file)
    if (secret and selected) or block.is_fresh(editor.buffer.withheld_at, now):
        warning = f"{name} may hold secrets, so its selection is not sent. Paste what pi should see."
        return Context(block.text(editor, None, False), f"selection withheld in {name}", warning=warning)
    quote = block.quote(editor, selected) if selected else ""
    return Context(
        block.text(editor, selected, not secret), block.status(editor, selected), quote, editor.file
    )
