"""How a slash command is declared and found."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from actors.errors import Refused
from actors.live import Live
from actors.view import Attachment, Command, Dialog, Prompt

Handler = Callable[[Live, str], Awaitable[str]]  # takes the arguments, and returns what to tell the user


@dataclass(frozen=True, slots=True)
class BuiltIn:
    command: Command
    handler: Handler
    alone: bool  # it neither joins a turn nor is joined; any other never waits for one
    renews: bool  # pi must restart after it

    async def run(self, live: Live, arguments: str) -> str:
        if arguments and not self.command.hint:  # `/undo a.txt` must not undo every file
            raise Refused(f"/{self.command.name} takes no arguments, so nothing was done. Send it alone.")
        return await self.handler(live, arguments)


BUILT_IN: dict[str, BuiltIn] = {}
# RPC mode lacks these too, and would give them to the model.
ONLY_IN_PI = re.compile(
    "bug|clone|copy|fork|hotkeys|import|log(in|out)|new|quit|resume|scoped-models|settings|share|tree"
)


Context = Callable[[Live, Prompt], Awaitable[Sequence[Attachment]]]
CONTEXTS: list[Context] = []


def context(supply: Context) -> Context:
    """Adds to each prompt for the model, a steering one too, just before pi gets it."""
    CONTEXTS.append(supply)
    return supply


Waking = Callable[[Live], Awaitable[None]]
WAKINGS: list[Waking] = []


def waking(prepare: Waking) -> Waking:
    """Runs for each pi that has started, before any editor is told that it is ready."""
    WAKINGS.append(prepare)
    return prepare


def built_in(hint: str = "", alone: bool = False, renews: bool = False) -> Callable[[Handler], Handler]:
    """The function's name and docstring are the command's name and description."""

    def register(run: Handler) -> Handler:
        name = run.__name__.replace("_", "-")
        BUILT_IN[name] = BuiltIn(Command(name, run.__doc__ or "", "builtin", hint), run, alone, renews)
        return run

    return register


def parse(text: str) -> tuple[str, str]:
    """A command's name and its arguments. The name is empty if the text is no command."""
    match = re.match(r"/(\S+)", text)
    return (match[1], text[match.end() :].strip()) if match else ("", "")


def find(text: str) -> BuiltIn | None:
    return BUILT_IN.get(parse(text)[0])


def one_of(value: str, choices: Sequence[str]) -> str:
    if value.lower() not in choices:
        raise Refused(f"{value!r} is not one of: {', '.join(choices)}.")
    return value.lower()


async def pick(live: Live, title: str, options: Sequence[str]) -> str:
    answer = await live.ask(Dialog("", "select", title, options=tuple(options)))
    return answer if isinstance(answer, str) and answer in options else ""


async def given_or_picked(live: Live, given: str, title: str, options: Sequence[str]) -> str:
    """Empty if the user would not pick."""
    return one_of(given, options) if given else await pick(live, title, options)


def listed() -> tuple[Command, ...]:
    return tuple(built_in.command for built_in in BUILT_IN.values())
