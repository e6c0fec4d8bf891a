"""The tutor's role: its instructions, and the model that it names. The user's own file beats ours."""

import re
from dataclasses import dataclass
from pathlib import Path

from actors.text import decoded

_OURS = Path(__file__).with_name("role.md").read_bytes()  # now: a reinstall may take the file away


@dataclass(frozen=True, slots=True)
class Role:
    instructions: str
    model: str


def read(agent_dir: Path) -> Role:
    try:
        text = decoded((agent_dir / "pi-ext-roles/roles/companion.md").read_bytes())
    except OSError:  # also a link into pi-companion, once that is removed
        text = decoded(_OURS)
    front = re.match(r"\s*---\n(.*?)^---[ \t]*$", text, re.DOTALL | re.MULTILINE)
    model = re.search(r"""^model:[ \t]*["']?([^\s"'#]+)""", front[1] if front else "", re.MULTILINE)
    return Role(text[front.end() if front else 0 :].strip(), model[1] if model else "")
