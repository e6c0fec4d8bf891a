"""Which of a conversation's questions the chat shows. No IO."""

from actors.view import Dialog, Json, View
from bridges import labels
from bridges.text import brief


class Questions:
    def __init__(self) -> None:
        self.open: list[Dialog] = []  # the first is shown
        self._answered: set[str] = set()  # the next view may be older than the answer
        self._just_chose = False
        self._follow_up = ""  # a text that is asked for straight after a choice, such as its reason

    def take(self, view: View) -> None:
        self._answered &= {dialog.id for dialog in view.state.dialogs}
        waiting = [dialog for dialog in view.state.dialogs if dialog.id not in self._answered]
        new = next((dialog for dialog in waiting if dialog not in self.open), None)
        if new and new.kind == "input" and self._just_chose and not view.items:
            self._follow_up = new.id
        self._just_chose &= not (new or view.items)
        self.open = sorted(waiting, key=lambda dialog: dialog.id != self._follow_up)

    def close(self, id: str, chose: bool) -> Dialog | None:
        """The question, if it was open."""
        dialog = next((dialog for dialog in self.open if dialog.id == id), None)
        if dialog:
            self.open.remove(dialog)
            self._answered.add(id)
            self._just_chose = chose
        return dialog

    def for_plugin(self) -> Json:
        if not self.open:
            return {}
        dialog = self.open[0]
        return {
            "id": dialog.id,
            "kind": dialog.kind,
            "title": brief(f"{dialog.title} {dialog.message}" if dialog.kind == "confirm" else dialog.title),
            "choices": [label for label, _ in labels.choices(dialog)],
            "text": dialog.message.replace("\0", "").replace("\r\n", "\n"),
            "follows": dialog.id == self._follow_up,
        }
