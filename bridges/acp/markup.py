"""Text from a user, a file or a model stays text in Markdown and in a terminal card."""

import re

from actors.text import CONTROL, fenced, uncoloured
from actors.view import Image, Json

_COLOUR = r"\x1b\[[0-9;:]*m"
_CONTROLS_BUT_COLOUR = re.compile(f"(?!{_COLOUR})(?:{CONTROL})")
_PLAIN_BYTES = b"\t\n\r" + bytes(byte for byte in range(0x20, 0x100) if byte not in (0x7F, 0xC2))
_BLOCK = re.compile(r"^(`{3,})(\w*)\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)
_MARKUP = re.compile(
    r"""(?P<code>(?<!`)`[^`\n]+`(?!`))
    # A path, or JSON. Zed would turn the -- in pi's paths into a dash, and curl the quotes.
    | (?<!\S)(?P<literal>/[^\s`]+/[^\s`]*[^\s`.,:;)] | \{"[^`\n]*\})(?!`)
    | [\\`*<\[~|] | (?<![^\W_])_ | _(?![^\W_]) | &(?=\#?\w+;) | ^[\#>=] | -(?=-|$)""",
    re.MULTILINE | re.VERBOSE,
)


def coloured(text: str) -> str:
    """Colours stay. What would move the cursor, retitle the terminal or set the clipboard goes."""
    suspect = text.encode().translate(None, _PLAIN_BYTES)  # much faster than the pattern, in a long replay
    return _CONTROLS_BUT_COLOUR.sub("", text) if suspect else text


def bare(text: str) -> str:
    """A file's text as Zed holds it."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def prose(text: str) -> str:
    """Shown as it was written, line breaks included. Only `code` keeps its meaning."""
    lines = "\n".join(line.strip() for line in uncoloured(text).strip().splitlines())
    return _MARKUP.sub(_protected, lines).replace("\n", "  \n")


def quotation(label: str, text: str) -> str:
    """A fenced block, such as a diff, stays code, and stands between the quoted parts."""
    first, *rest = _BLOCK.split(text)
    parts = [_quoted(label + prose(first))]
    for language, body, after in zip(rest[1::4], rest[2::4], rest[3::4], strict=True):
        parts += [fenced(uncoloured(body), language), _quoted(prose(after))]
    return "\n\n".join(filter(None, parts))


def _quoted(markdown: str) -> str:
    return "> " + markdown.replace("\n", "\n> ") if markdown else ""


def _protected(found: re.Match[str]) -> str:
    if found["code"]:
        return found[0]
    return f"`{found[0]}`" if found["literal"] else "\\" + found[0]


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def image_block(image: Image) -> Json:
    return {"type": "image", "data": image.data, "mimeType": image.mime_type}


def card_text(markdown: str) -> Json:
    return {"type": "content", "content": text_block(markdown)}
