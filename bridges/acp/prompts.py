"""A client's content blocks become a prompt."""

import base64
import re
from urllib.parse import parse_qs, unquote

from actors.text import fenced
from actors.view import Attachment, Image, Prompt
from bridges.acp import saving
from bridges.acp.jsonrpc import INVALID_PARAMS, RpcError
from bridges.acp.params import Block, ImageBlock, LinkBlock, Resource, ResourceBlock, TextBlock
from bridges.labels import short_path

_MAX_LINKED = 4 << 20  # bytes of a file from which a link's lines are quoted
_URI = re.compile(r"(?P<place>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?", re.DOTALL)
_RANGE = re.compile(r"L(\d{1,9})(?:[:-]L?(\d{1,9}))?")


async def prompt_of(id: str, blocks: list[Block], cwd: str, remote: bool) -> Prompt:
    text, images, attachments, joint = "", [], [], ""
    for block in blocks:
        match block:
            case TextBlock():
                if joint == "\n" or block.text[:1].isalnum():  # a comma may follow a mention
                    text += joint
                text, joint = text + block.text, "\n"
                continue
            case ImageBlock(data=data, mime_type=mime):
                images.append(Image(data, mime))
                continue
            case ResourceBlock(resource=Resource(text=None, mime_type=str(mime), blob=data)) if (
                "image/" in mime
            ):
                images.append(Image(data, mime))
                continue
            case ResourceBlock(resource=resource):
                attachments.append(await _attachment(resource.uri, "", _text_of(resource), cwd, remote))
            case LinkBlock():
                attachments.append(await _attachment(block.uri, block.name, None, cwd, remote))
        if not text[-1:].strip():  # a mention is a word of the sentence, or one argument of a command
            word = f"@{attachments[-1].name}"
            text, joint = text + (f'"{word}"' if text.startswith("/") and " " in word else word), " "
    if not (text.strip() or images):
        raise RpcError(INVALID_PARAMS, "The prompt is empty. Type a message, or attach something.")
    return Prompt(id, text, tuple(images), tuple(attachments))


def _text_of(resource: Resource) -> str:
    try:
        return base64.b64decode(resource.blob).decode() if resource.text is None else resource.text
    except ValueError:
        return f"(binary data of type {resource.mime_type or 'unknown'}, left out)"


async def _attachment(uri: str, label: str, text: str | None, cwd: str, remote: bool) -> Attachment:
    parts = _URI.fullmatch(uri)
    assert parts, "every part is optional"
    place, query = unquote(parts["place"]), parse_qs(parts["query"] or "")
    if uri.startswith(("http:", "https:")):
        return Attachment(_told(uri, text), label or uri, uri)
    place = re.sub("^file://(localhost)?", "", query.get("path", [place])[0])  # Zed's own URIs use the query
    name = label or query.get("name", [""])[0] or place.rstrip("/").rpartition("/")[2] or uri
    if uri.startswith("file:") and not remote:
        name = short_path(place, cwd)
    if lines := _RANGE.fullmatch(parts["fragment"] or ""):
        first, last = int(lines[1]), int(lines[2] or lines[1])
        if text is None and not remote and (whole := await saving.read(place, _MAX_LINKED)) is not None:
            text = "\n".join(whole.split("\n")[max(first - 1, 0) : last])
        place, name = f"{place}, lines {first}-{last}", f"{name}:{first}-{last}"
    if remote:
        place += " (it is on the user's own machine, and you cannot read it from this one)"
    return Attachment(_told(place, text), name, uri)


def _told(place: str, text: str | None) -> str:
    return f"The user refers to {place}" if text is None else f"The user attached {place}:\n{fenced(text)}"
