"""The tutor's role: its instructions, and the model that it names. The user's own file beats ours."""

import re
from dataclasses import dataclass
from pathlib import Path

from actors.companion.project import text_of

ALIAS = "companion-model"  # what our file and pi-companion's name, whether or not the user has defined it
_OURS = Path(__file__).with_name("role.md").read_text()  # now: a reinstall may take the file away


@dataclass(frozen=True, slots=True)
class Role:
    instructions: str
    model: str


def read(agent_dir: Path) -> Role:
    """A link into pi-companion, once that is removed, counts as no file."""
    own = text_of(agent_dir / "pi-ext-roles/roles/companion.md")
    text = "\n".join((own or _OURS).lstrip("\ufeff").splitlines())
    front = re.match(r"(?sm)\s*---[ \t]*\n(.*?)^---[ \t]*$", text)
    model = re.search(r"""(?im)^model[ \t]*:[ \t]*["']?([^\s"'#]+)""", front[1] if front else "")
    return Role(text[front.end() if front else 0 :].strip(), model[1] if model else "")
