"""What the words after /companion or `piact companion` mean. Standard library only, for the shell."""

from actors.errors import Refused

SUBCOMMANDS = {
    "open": "open the tutor's pane, or find the one that is open",
    "new": "open a temporary tutor, with an empty transcript",
    "close": "close the pane, and keep the transcript",
    "snapshot": "show what the tutor can know of the working chat",
    "status": "show its model, pane and transcript",
    "model NAME": "pin an alias or PROVIDER/ID[:EFFORT] for this project; `default` unpins",
    "send TEXT": "have it send the working chat a directive, which you confirm",
    "reset": "archive the transcript, and start again",
    "auto on|off": "open the pane whenever pi's own terminal starts",
}
USAGE = "Ask a question, or give a subcommand:\n" + "\n".join(
    f"  {name:12} {meaning}" for name, meaning in SUBCOMMANDS.items()
)
_VERBS = [name.split()[0] for name in SUBCOMMANDS]
_SEND = "Turn this into one directive, and send it with dispatch_directive: "


def parse(text: str, in_shell: bool = False) -> tuple[str, str]:
    """A subcommand and its argument, or "ask" and a question, which may well begin like a subcommand."""
    match text.lower().split():
        case [] | ["help"]:
            return "help", ""
        case ["open" | "new" | "close" | "snapshot" | "status" | "reset" | "model" as verb]:
            return verb, ""
        case ["model", _]:
            return "model", text.split()[1]
        case ["auto", "on" | "off" as word]:
            return "auto", word
        case ["send", _, *_]:
            return "ask", _SEND + text.split(maxsplit=1)[1].strip()
        case ["auto"] | ["auto", _]:
            raise Refused("`auto` needs on or off.")
        case ["send"]:
            raise Refused("`send` needs the text that the working chat should act on.")
        case [word] if _is_slip(word, in_shell):
            raise Refused(f"{text.strip()!r} is no subcommand, and too short for a question. {USAGE}")
    return "ask", text.strip()


def _is_slip(word: str, in_shell: bool) -> bool:
    """A script may well ask in one word, so in a shell only what looks like a subcommand is a slip."""
    from difflib import get_close_matches

    return (
        word.isascii() and word.isalpha() and (not in_shell or bool(get_close_matches(word, _VERBS, 1, 0.8)))
    )
