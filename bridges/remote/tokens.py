"""The bearer token: from --token-file, else PIACT_TOKEN, else a private file that the server makes."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from actors import places
from actors.errors import Refused

VARIABLE = "PIACT_TOKEN"


def find(file: str | None) -> tuple[str, str] | None:
    """The token that the user gave, and where it is."""
    if file:
        return _read(Path(file))
    text = os.environ.get(VARIABLE, "")
    return (_checked(text, VARIABLE), VARIABLE) if text.strip() else None


def own() -> tuple[str, str]:
    """This machine's token, made at its first use."""
    path = Path(places.state_dir(), "token")
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(f"piact1_{secrets.token_hex(32)}", file=draft, flush=True)
            os.link(draft.name, path)  # of two servers that race, one wins, and neither reads half a token
    return _read(path)


def _read(path: Path) -> tuple[str, str]:
    try:
        text = path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise Refused(f"Cannot read the token in {path}: {error.strerror}.") from None
    return _checked(text, str(path)), str(path)


def _checked(text: str, source: str) -> str:
    if not re.fullmatch(r"[!-~]{1,1024}", token := text.strip()):
        raise Refused(
            f"Fix {source}: a token is one word of ASCII letters, digits and punctuation, in UTF-8."
        )
    return token
