"""The dialogs that are open in one thread: asking them, withdrawing them and taking their answers."""

import math

import trio

from actors import slash
from actors.client import Window
from actors.view import Dialog, Json
from bridges.acp import cards, dialogs
from bridges.acp.memo import Asked, Way
from bridges.acp.peer import Peer
from bridges.acp.render import Renderer
from bridges.acp.status import SKIP

QUEUED = 1.0  # seconds; what Zed sends so soon after a prompt ends was typed before the question was read
_WAITS = (
    "You wrote that before the question, so it waits for this turn's end. Your next message is the answer."
)
_ANSWER_FIRST = (
    f"This was not run, since the turn is not over. Answer the question first, or /{SKIP.name} it:"
)
_LATE = "That question has closed, so this went nowhere. Send it again if it is meant for the model:"


def addressee(request_id: object) -> tuple[str, str] | None:
    """The session and dialog that one of our requests was about. The id says it, so no restart forgets."""
    match str(request_id).split("/", 2):
        case [_, dialog, session]:
            return session, dialog
    return None


class Questions:
    def __init__(self, peer: Peer, window: Window, renderer: Renderer, asked: Asked) -> None:
        self._peer, self._window, self._renderer, self._asked = peer, window, renderer, asked
        self._session = window.stored.id
        self._open: dict[str, Dialog] = {}
        self._queued_until = -math.inf

    @property
    def in_chat(self) -> bool:
        """pi is waiting for the user's next message."""
        return self._asked.in_chat in self._open

    def show(self, open: tuple[Dialog, ...]) -> None:
        asked, before = self._asked, self._open
        self._open = {dialog.id: dialog for dialog in open}
        for id in [id for id in asked.open if id not in self._open]:
            self._withdraw(id, before.get(id))
        for dialog in open:
            if dialog.id not in asked.open and dialog.id not in asked.answered:
                self._ask(dialog)
        asked.answered = [id for id in asked.answered if id in self._open]

    async def take_response(self, id: str, result: Json | None) -> None:
        dialog = self._open.get(id)
        value = dialogs.answer(dialog, result) if dialog else None
        if dialog and result is None and not dialogs.is_choice(dialog):  # the editor has no forms after all
            return self._ask_in_chat(dialog)
        on_card = self._settle(id)
        taken = dialog is not None and await self._window.answer(id, value)
        if on_card:
            self._post(dialogs.answered(dialog, value) if dialog and taken else cards.closed(id))
        if not taken and (text := dialogs.typed(result)):
            self._post(self._renderer.say(_LATE, "warning", text))

    def prompt_ended(self) -> None:
        """For the question's sake. Zed now sends the next message in its queue, with no sign of that."""
        if self._peer.memo.editor.is_zed:
            self._queued_until = trio.current_time() + QUEUED

    async def take_message(self, line: int, text: str, arrived: float) -> bool | None:
        """Whether pi took the message as its answer. None: it is no answer, but a prompt."""
        asked, id = self._asked, self._asked.in_chat
        if line <= asked.last_line:
            return True if line == asked.answer_line else None
        asked.last_line = line
        built_in = slash.find(text)
        if built_in and built_in.alone and self.in_chat:  # unseen, it would act on all that the answer brings
            self._post(self._renderer.say(_ANSWER_FIRST, "warning", text))
            return False
        if not id or built_in:  # a look at /diff is no answer
            return None
        skipped = text.strip() == f"/{SKIP.name}"
        if self.in_chat and arrived < self._queued_until and not skipped:
            self._post(self._renderer.say(_WAITS))
            return None
        asked.in_chat, asked.answer_line = "", line
        self._settle(id)
        await self._peer.flush()  # from here on, no hub takes this line for a prompt
        taken = await self._window.answer(id, None if skipped else text)
        if not taken and not skipped:
            self._post(self._renderer.say(_LATE, "warning", text))
        return taken

    def cancel(self) -> None:
        """The user has given the question up, so their next message is a prompt."""
        self._settle(self._asked.in_chat)
        self._asked.in_chat = ""

    def _ask(self, dialog: Dialog) -> None:
        if self._renderer.lend(dialog.tool, dialog.id):
            self._request(
                dialog, "session/request_permission", dialogs.permission(dialog, dialog.tool), "tool"
            )
        elif dialogs.is_choice(dialog):
            self._renderer.interrupted()
            self._post({"sessionUpdate": "tool_call", **dialogs.card(dialog)})
            self._request(dialog, "session/request_permission", dialogs.permission(dialog, dialog.id), "card")
        elif self._peer.memo.editor.has("elicitation", "form"):
            self._request(dialog, "elicitation/create", dialogs.elicitation(dialog), "form")
        elif not self.in_chat:
            self._ask_in_chat(dialog)

    def _ask_in_chat(self, dialog: Dialog) -> None:
        self._asked.open[dialog.id], self._asked.in_chat = "chat", dialog.id
        lines, quoted = [dialog.title], dialog.message
        if dialog.kind == "input" and dialog.message:  # only a placeholder
            lines, quoted = [dialog.title, f"({dialog.message})"], ""
        lines.append(f"Your next message is the answer. /{SKIP.name} gives none.")
        self._post(self._renderer.say("\n".join(filter(None, lines)), quoted=quoted))

    def _request(self, dialog: Dialog, method: str, params: Json, way: Way) -> None:
        self._asked.open[dialog.id] = way
        self._peer.post(
            id=self._request_id(dialog.id), method=method, params={"sessionId": self._session, **params}
        )

    def _settle(self, id: str) -> bool:
        """Returns whether the dialog was on a card of its own."""
        self._post(*self._renderer.take_back(id))
        self._asked.answered.append(id)
        return self._asked.open.pop(id, None) == "card"

    def _withdraw(self, id: str, dialog: Dialog | None) -> None:
        way = self._asked.open.pop(id)
        if way == "chat":
            self._post(self._renderer.say("That question has closed."))
        else:
            self._peer.post(method="$/cancel_request", params={"requestId": self._request_id(id)})
        if way == "card":  # a red cross would read as a No
            self._post(dialogs.ended(dialog, "Closed elsewhere", "completed") if dialog else cards.closed(id))
        self._post(*self._renderer.take_back(id))

    def _request_id(self, dialog: str) -> str:
        return f"{self._asked.opened_by}/{dialog}/{self._session}"

    def _post(self, *updates: Json) -> None:
        self._peer.update(self._session, *updates)
