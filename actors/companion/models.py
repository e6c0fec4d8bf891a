"""Which model tutors a project, and how its pi is held to that one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from actors import describe
from actors.companion import role
from actors.companion.project import Project, put, read
from actors.errors import Refused
from actors.live import Live
from actors.view import Model

EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
APPLIED = "companion-model"  # the model and effort that we last gave the tutor's pi
_ALIAS_FILES = ("pi-ext-roles/settings.json", "pi-extensible-workflows/settings.json")  # the first wins


@dataclass(frozen=True, slots=True)
class Choice:
    id: str  # provider/id; empty leaves it to pi
    effort: str
    source: str

    def __str__(self) -> str:
        return ":".join(filter(None, (self.id or "whichever pi picks", self.effort)))

    def check(self, available: Sequence[Model]) -> None:
        if self.id and all(model.id != self.id for model in available):
            some = ", ".join(model.id for model in available[:8]) or "none"
            raise Refused(
                f"The companion cannot use {self.id} ({self.source}). The model is unknown, has no "
                "credentials, or comes from an extension, and the companion loads none. "
                f"Choose another with `/companion model PROVIDER/ID`. It can use: {some}."
            )


def resolve(project: Project) -> Choice:
    for file in (project.meta, project.settings):
        if written := _string(file, "model"):
            return parse(project, written, f"from {file}")
    written = role.read(project.agent_dir).model
    if written and (written != role.ALIAS or _alias(project, written)):
        return parse(project, written, "from the role file, companion.md")
    settings = project.agent_dir / "settings.json"
    provider, model = _string(settings, "defaultProvider"), _string(settings, "defaultModel")
    id = f"{provider}/{model}" if provider and model else ""
    return Choice(id, _string(settings, "defaultThinkingLevel"), "your default in pi")


def parse(project: Project, written: str, source: str) -> Choice:
    name, effort = _split(written)
    if "/" not in name:
        target, its_effort = _split(_alias(project, name))
        if "/" not in target:
            raise Refused(
                f"{name!r} ({source}) is neither PROVIDER/ID nor an alias of one. "
                f"Aliases are under modelAliases in {project.agent_dir / _ALIAS_FILES[0]}."
            )
        name, effort = target, its_effort or effort
    return Choice(name, effort or "medium", source)


def _split(written: str) -> tuple[str, str]:
    name, _, effort = written.rpartition(":")
    return (name, effort.lower()) if effort.lower() in EFFORTS and name else (written, "")


def _alias(project: Project, name: str) -> str:
    for file in _ALIAS_FILES:
        aliases = read(project.agent_dir / file).get("modelAliases")
        if isinstance(aliases, dict) and isinstance(target := aliases.get(name), str):
            return target.strip()
    return ""


def _string(file: Path, name: str) -> str:
    if not isinstance(value := read(file).get(name) or "", str):
        raise Refused(f'Fix {file}, and try again: "{name}" must be a string.')
    return value.strip()


async def at_start(live: Live) -> None:
    """A pi with the wrong model still starts, so that another can be chosen. Its prompts are refused."""
    with suppress(Refused):
        await _apply(live)
    await live.choose(APPLIED, _in_use(live))


async def before_prompt(live: Live) -> None:
    """A model that the user has picked in the tutor's own chat is pinned, not taken away again."""
    if live.choices.get(APPLIED) != _in_use(live):
        put(Project.of(live.launch).meta, "model", _in_use(live))
    await _apply(live)
    if live.choices.get(APPLIED) != _in_use(live):
        await live.choose(APPLIED, _in_use(live))


async def _apply(live: Live) -> None:
    choice = resolve(Project.of(live.launch))
    choice.check(live.info.models)
    if choice.id in ("", live.info.model) and choice.effort in ("", live.info.thinking):
        return
    if choice.id not in ("", live.info.model):
        await live.set_model(choice.id)
    if choice.effort:
        await live.pi.call("set_thinking_level", level=choice.effort)
    live.info = replace(await describe.changeable(live.pi, live.info), commands=live.info.commands)


def _in_use(live: Live) -> str:
    return f"{live.info.model}:{live.info.thinking}"
