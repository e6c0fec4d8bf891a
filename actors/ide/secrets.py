"""Which files hold secrets, and what a secret looks like in other text."""

import os
import re
from pathlib import Path

_LIST = Path(__file__).with_name("secret-files.txt")
PATTERNS = [line for line in _LIST.read_text().splitlines() if not line.startswith("#")]
_VALUES = re.compile(
    r"""-----BEGIN[A-Z ]*PRIVATE\ KEY-----[\s\S]*?(?:-----END[A-Z ]*-----|\Z)
    | \b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{16,}
    | (?P<label>(?i:bearer\ (?=\S{12})|(?:key|token|secret|password|passwd)["']?\ ?[=:]\ ?["']?))[^\s"']{6,}
    | (?P<user>://[^\s:/@]{1,99}:)[^\s/@]+(?=@)""",
    re.VERBOSE,
)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("/(?:" + "|".join(re.escape(p).replace(r"\*", "[^/]*") for p in patterns) + r")\Z")


_SECRET = _any_of([pattern for pattern in PATTERNS if not pattern.startswith("!")])
_EXEMPT = _any_of([pattern[1:] for pattern in PATTERNS if pattern.startswith("!")])


def is_secret(path: str) -> bool:
    """By its own name, or by that of the file that it links to."""
    names = (f"/{name.lower()}" for name in (path, os.path.realpath(path)))
    return any(_SECRET.search(name) and not _EXEMPT.search(name) for name in names)


def masked(text: str) -> str:
    return _VALUES.sub(lambda found: f"{found['label'] or found['user'] or ''}[masked]", text)
