"""Any text becomes lines that are safe and quick for an editor or a terminal to draw."""

import re

LONGEST = 2000  # an editor's cost to wrap and highlight a line grows faster than the line
_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
_PICTURES = (
    {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"}
    | dict.fromkeys([*range(0x80, 0xA0), *range(0xD800, 0xE000)], 0xFFFD)
    | {0x7F: 0x2421}
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


def pictured(text: str) -> str:
    """Control characters show as their pictures. A stream gives the same result wherever it is cut."""
    return text.replace("\r", "").translate(_PICTURES)


def plain(text: str) -> str:
    """Colour codes go, any line ending is LF, and other control characters show as their pictures."""
    if not _CONTROL.search(text):
        return text
    return pictured(_COLOUR.sub("", text).replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n"))


def pieces(line: str) -> list[str]:
    return [line[at : at + LONGEST] for at in range(0, len(line) or 1, LONGEST)]


def lines(text: str) -> list[str]:
    return [piece for line in plain(text).rstrip("\n").split("\n") for piece in pieces(line)]


def brief(text: str, width: int = 200) -> str:
    """One short line."""
    line = " ".join(plain(text[: 4 * width]).split())
    return line if len(line) <= width and len(text) <= 4 * width else line[: width - 1] + "…"


def hanging(mark: str, text: str, indent: str = "  ") -> list[str]:
    first, *rest = lines(text.lstrip("\r\n"))
    return [f"{mark} {first}", *(indent + line for line in rest)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
