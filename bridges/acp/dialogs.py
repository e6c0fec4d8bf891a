"""An extension's dialog becomes a request to the editor, and its response becomes the answer."""

from itertools import zip_longest

from actors.text import fenced, one_line
from actors.view import Dialog, Json
from bridges.acp import cards
from bridges.acp.markup import card_text, prose
from bridges.text import plain


def is_choice(dialog: Dialog) -> bool:
    return dialog.kind in ("confirm", "select")


def card(dialog: Dialog) -> Json:
    """Zed shows one line of a title, so the rest goes in the body."""
    title, _, more = dialog.title.strip().partition("\n")
    rest = dialog.title if len(title) > 60 else more
    if dialog.syntax:
        body = f"{prose(rest)}\n\n{fenced(plain(dialog.message), dialog.syntax)}".lstrip()
    else:
        body = prose(f"{rest}\n{dialog.message}")
    note = cards.note(dialog.id, prose(one_line(title)) or "A question", body, "pending")
    if dialog.diff and (view := cards.diff_view(dialog.diff))["oldText"] != view["newText"]:
        note |= {"kind": "edit", "content": [*([card_text(prose(rest))] if rest else ()), view]}
    return note


def answered(dialog: Dialog, value: str | bool | None) -> Json:
    """Zed folds the card and forgets which button was pressed, so the title says it."""
    words = value if isinstance(value, str) else {True: "Yes", False: "No", None: "Dismiss"}[value]
    return ended(dialog, words, "completed" if value else "failed")


def ended(dialog: Dialog, words: str, status: str) -> Json:
    return cards.closed(dialog.id, status) | {"title": f"{card(dialog)['title']} → {prose(one_line(words))}"}


def permission(dialog: Dialog, card_id: str) -> Json:
    if dialog.kind == "confirm":
        choices = [("confirm", "Yes", "allow_once"), ("reject", "No", "reject_once")]
    else:
        kinds = zip_longest(dialog.options, dialog.verdicts, fillvalue="allow_once")
        choices = [(str(n), one_line(option), kind) for n, (option, kind) in enumerate(kinds)]
        if not dialog.verdicts:
            choices.append(("reject", "Dismiss", "reject_once"))
    options = [{"optionId": id, "name": name, "kind": kind} for id, name, kind in choices]
    return {"toolCall": card(dialog) | {"toolCallId": card_id}, "options": options}


def elicitation(dialog: Dialog) -> Json:
    field = {"type": "string", "title": "Answer"}
    if dialog.message:
        field["default" if dialog.kind == "editor" else "description"] = dialog.message
    schema = {"type": "object", "properties": {"value": field}, "required": ["value"]}
    return {"mode": "form", "message": dialog.title, "requestedSchema": schema}


def typed(result: Json | None) -> str | None:
    match result:
        case {"action": "accept", "content": {"value": str(text)}}:
            return text
    return None


def answer(dialog: Dialog, result: Json | None) -> str | bool | None:
    """Whatever is not plainly an answer cancels."""
    if not is_choice(dialog):
        return typed(result)
    match result:
        case {"outcome": {"outcome": "selected", "optionId": str(id)}}:
            if dialog.kind == "confirm":
                return id == "confirm"
            return {str(n): option for n, option in enumerate(dialog.options)}.get(id)
    return None
