"""Which model tutors a project."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from actors.companion import role
from actors.companion.project import Project, read
from actors.errors import Refused
from actors.view import Model

EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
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
