"""Changes one member of a JSON file that has comments and trailing commas, and no other byte of it."""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENTS = re.compile(_STRING + r"|//[^\n]*|/\*[\s\S]*?\*/|\A\ufeff")
_TRAILING_COMMAS = re.compile(_STRING + r"|,(?=\s*[}\]])")
_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class _Member:
    start: int
    value: int
    end: int


def loads(text: str) -> Any:
    """Raises `json.JSONDecodeError`, whose line is the file's own."""
    plain = _plain(text)
    try:
        return json.loads(plain) if plain.strip() else {}
    except json.JSONDecodeError:
        raise
    except (ValueError, RecursionError):
        raise json.JSONDecodeError("A value is too long, or nested too deeply", plain, 0) from None


def put(text: str, path: tuple[str, ...], value: object) -> str:
    """Set a member, making the objects that lead to it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text += (newline if text.strip("\ufeff") and not text.endswith("\n") else "") + "{}" + newline
    plain = _plain(text)
    opening, depth = plain.index("{"), 0
    while True:
        members = _members(plain, opening)
        member = members.get(path[depth])
        if not member or depth == len(path) - 1 or plain[member.value] != "{":
            break
        opening, depth = member.value, depth + 1
    for name in reversed(path[depth + 1 :]):
        value = {name: value}
    step = found[1] if (found := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    margin = newline + step * (depth + 1)
    written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
    if member:
        return text[: member.value] + written + text[member.end :]
    # First in its object, so that no neighbour needs a new comma. A comment beside the brace stays there.
    beside = re.compile(r"[ \t]*//[^\r\n]*|").match(text, opening + 1)
    at = beside.end() if beside else opening + 1
    ending = "," if members else ""
    if text[at] == "}":
        ending = newline + step * depth
    return f"{text[:at]}{margin}{json.dumps(path[depth])}: {written}{ending}{text[at:]}"


def remove(text: str, path: tuple[str, ...]) -> str:
    """Drop a member that exists, with its comma and the blank space before it."""
    plain = _plain(text)
    member = _Member(0, plain.index("{"), 0)
    for name in path:
        member = _members(plain, member.value)[name]
    before, after = text[: member.start], text[member.end :]
    if comma := re.match(r"\s*,", _blank(_COMMENTS, text)[member.end :]):
        after = after[: comma.end() - 1] + after[comma.end() :]
    # Joining the lines could put what follows inside a comment.
    joins = after.startswith(("\n", "\r\n")) or before.rstrip() == text[: len(plain[: member.start].rstrip())]
    return (before.rstrip() if joins else before) + after


def is_bare(text: str, name: str) -> bool:
    """Whether a top-level object holds nothing, not even a comment."""
    plain = _plain(text)
    member = _members(plain, plain.index("{"))[name]
    return not text[member.value + 1 : member.end - 1].strip()


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _plain(text: str) -> str:
    """Strict JSON, with everything at the same offset."""
    return _blank(_TRAILING_COMMAS, _blank(_COMMENTS, text))


def _members(plain: str, opening: int) -> dict[str, _Member]:
    def next_token(at: int) -> int:
        gap = _BETWEEN.match(plain, at)
        return gap.end() if gap else at

    members, end = {}, opening + 1
    while plain[start := next_token(end)] != "}":
        name, after = _decode(plain, start)
        _, end = _decode(plain, value := next_token(after))
        members[name] = _Member(start, value, end)
    return members
