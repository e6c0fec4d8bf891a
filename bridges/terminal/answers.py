"""How a question's choices are shown, and what a typed line means to it."""

from bridges.terminal.protocol import Question


def numbered(question: Question) -> list[str]:
    return [f"  {number}. {label}" for number, (label, _) in enumerate(question["choices"], 1)]


def meant(question: Question, typed: str) -> str | bool | None:
    """A choice's number, its label, or a start that only one label has. None: it is no answer."""
    if not question["choices"]:
        return typed
    word = typed.strip().casefold()
    named = [(str(n), label.casefold(), value) for n, (label, value) in enumerate(question["choices"], 1)]
    for found in (
        [value for number, _, value in named if word == number],
        [value for _, label, value in named if word == label],
        [value for _, label, value in named if word and label.startswith(word)],
    ):
        if len(found) == 1:
            return found[0]
    return None
