"""Text from a user, a file or a model stays text in Markdown and in a terminal card."""

import re

from actors.view import Image, Json

_COLOUR = r"\x1b\[[0-9;:]*m"
_CONTROL = (
    r"\x1b\[[0-?]*[ -/]*[@-~]?|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)
_CONTROLS = re.compile(_CONTROL)
_CONTROLS_BUT_COLOUR = re.compile(f"(?!{_COLOUR})(?:{_CONTROL})")
_MARKUP = re.compile(
    r"""(?P<code>(?<!`)`[^`\n]+`(?!`))
    | (?<!\S)(?P<path>/[^\s`]+/[^\s`]*[^\s`.,:;)])(?!`)  # Zed would turn the -- in pi's paths into a dash
    | [\\`*<\[~|] | (?<![^\W_])_ | _(?![^\W_]) | &(?=\#?\w+;) | ^[\#>=] | -(?=-|$)""",
    re.MULTILINE | re.VERBOSE,
)


def uncoloured(text: str) -> str:
    return _CONTROLS.sub("", text)


def coloured(text: str) -> str:
    """Colours stay. What would move the cursor, retitle the terminal or set the clipboard goes."""
    return _CONTROLS_BUT_COLOUR.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(uncoloured(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def prose(text: str) -> str:
    """Shown as it was written, line breaks included. Only `code` keeps its meaning."""
    lines = "\n".join(line.strip() for line in uncoloured(text).strip().splitlines())
    return _MARKUP.sub(_protected, lines).replace("\n", "  \n")


def _protected(found: re.Match[str]) -> str:
    return found["code"] or (f"`{found[0]}`" if found["path"] else "\\" + found[0])


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    line = one_line(text)
    ticks, pad = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def fenced(text: str) -> str:
    ticks, body = _ticks(text, 3), text.removesuffix("\n")
    return f"{ticks}\n{body}\n{ticks}"


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def image_block(image: Image) -> Json:
    return {"type": "image", "data": image.data, "mimeType": image.mime_type}


def card_text(markdown: str) -> Json:
    return {"type": "content", "content": text_block(markdown)}
