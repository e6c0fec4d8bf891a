"""What goes to the model beside the typed text: the context file, a range, and @mentions."""

import base64
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from actors.errors import Refused
from actors.ide import exclusions, secrets, state
from actors.launch import Launch
from actors.text import fenced
from actors.view import Attachment, Image, Prompt
from bridges.vim.options import Options
from bridges.vim.protocol import Excerpt, Gathered, Place, Request

MAX_TEXT = 256 << 10
MAX_IMAGE = 20 << 20
IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}

# The wording is vim-pi-chat's, whose stored conversations have it inside the user's text.
WORKING_ON = "The file I am working on is: "
SWITCHED_TO = "I switched the file I am working on to: "
ON_DISK = " (read it if you need its contents; edit it in place when asked)."
READ_ONLY = " (read it if you need its contents)."
SECRET = " (read it only if I ask: it may hold secrets)."
NOT_ON_DISK = " (not saved to disk yet; create it when I ask for new content)."
_STORED = re.compile(
    rf"(?:{WORKING_ON}|({SWITCHED_TO}))(.+?) \((?:read it|not saved to disk)[^()\n]*\)\.?(?:\s+|$)"
)
_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]+)"|([^\s"@]\S*))')
_LINES = re.compile(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?")


def as_typed(text: str) -> tuple[str, str]:
    """A stored prompt without its context line, and the file to which that line switched, if any."""
    found = _STORED.match(text)
    return (text[found.end() :], found[2] if found[1] else "") if found else (text, "")


def prompt(id: str, request: Request, options: Options, launch: Launch, switched: bool) -> Prompt:
    """Reads files, so it blocks."""

    def is_excluded(path: str) -> bool:
        editor = state.Editor(pid=0, cwd=request.cwd, active_buffer=state.Buffer(file=path))
        return exclusions.excludes(launch, editor)

    gathered, is_private = request.gathered, cache(lambda path: secrets.is_secret(path) or is_excluded(path))
    extras = mentioned(request.text, gathered, (request.cwd, launch.cwd), is_private)
    attachments = [extra for extra in extras if isinstance(extra, Attachment)]
    if request.file and options.context_file and not is_excluded(request.file):
        attachments.insert(0, file_line(request.file, switched, bool(request.companion)))
    text = request.text or (_label(gathered.range) if gathered.range else "")
    images = tuple(extra for extra in extras if isinstance(extra, Image))
    return Prompt(id, text, images, tuple(attachments), options.streaming_behavior == "steer")


def file_line(path: str, switched: bool, tutor: bool = False) -> Attachment:
    editable = ON_DISK if os.path.exists(path) else NOT_ON_DISK
    hint = SECRET if secrets.is_secret(path) else READ_ONLY if tutor else editable
    return Attachment((SWITCHED_TO if switched else WORKING_ON) + path + hint)


def mention_of(excerpt: Excerpt | None) -> str:
    return f'@"{_label(excerpt)}"' if excerpt and os.path.isfile(excerpt.path) else ""


def _label(excerpt: Excerpt) -> str:
    last = excerpt.first + len(excerpt.lines) - 1
    return f"{excerpt.path or '[No Name]'}:{excerpt.first}" + (f"-{last}" if last > excerpt.first else "")


def mentioned(
    text: str, gathered: Gathered, folders: Sequence[str], is_private: Callable[[str], bool]
) -> list[Attachment | Image]:
    """A word that names nothing, such as a decorator, stays just a word."""
    found: list[Attachment | Image] = []
    if gathered.range:
        found.append(_from_editor("range", gathered.range, is_private))
    for quoted, bare in dict.fromkeys(_MENTION.findall(text)):
        word = bare.rstrip(".,;:!?)'\"")
        if word in ("buffer", "selection", "diagnostics", "quickfix"):
            found.append(_from_editor(word, getattr(gathered, word), is_private))
        elif file := next(_files([quoted] if quoted else [word, bare], folders), None):
            found.append(_from_disk(*file))
    return list(dict.fromkeys(found))


def _from_editor(
    word: str, value: Excerpt | list[Place] | None, is_private: Callable[[str], bool]
) -> Attachment:
    """The rules of /ide hold here, since the user has named no file."""
    if isinstance(value, Excerpt) and value.lines:
        if value.path and is_private(value.path):
            why = "may hold secrets, or your rules exclude it"
            raise Refused(
                f"{os.path.basename(value.path)} {why}. Nothing was sent: paste what pi should see."
            )
        return _quoted(value)
    places = (
        [one for one in value if not (one.path and is_private(one.path))] if isinstance(value, list) else []
    )
    if not places:
        raise Refused(f"@{word} is empty, so nothing was sent. Fill it, or take it out of the prompt.")
    rows = "\n".join(f"{place.path}:{place.line}: {place.text}".removeprefix(":0: ") for place in places)
    return _fenced(f"The editor's {word}", "", rows, f"{word} ({len(places)})")


def _files(spellings: Sequence[str], folders: Sequence[str]) -> Iterator[tuple[Path, int, int]]:
    """Each that exists, with its first and last line, or zeros."""
    for spelling in filter(None, spellings):
        name, first, last = found.groups() if (found := _LINES.fullmatch(spelling)) else (spelling, "", "")
        for folder in folders:
            if os.path.exists(path := os.path.normpath(os.path.join(folder, os.path.expanduser(name)))):
                yield Path(path), int(first or 0), int(last or first or 0)


def _from_disk(path: Path, first: int, last: int) -> Attachment | Image:
    kind = IMAGES.get(path.suffix.lower())
    pointer = Attachment(f"I mean {path}. Use your tools to look at it.", str(path))
    if not path.is_file():
        return pointer
    try:
        with path.open("rb") as file:
            data = file.read(MAX_IMAGE + 1)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Nothing was sent.") from None
    if kind:
        if not 0 < len(data) <= MAX_IMAGE:
            raise Refused(f"{path} is empty or over {MAX_IMAGE >> 20} MB, so nothing was sent.")
        return Image(base64.b64encode(data).decode(), f"image/{kind}")
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:  # Vim then shows the file as Latin-1, so the model should see the same
        text = data.decode("latin-1").replace("\r\n", "\n")
    if "\0" in text or len(data) > (MAX_IMAGE if first else MAX_TEXT):
        return pointer
    rows = text.removesuffix("\n").split("\n")
    if first and not first <= min(last, len(rows)):
        raise Refused(f"{path} has no lines {first}-{last}: it has {len(rows)}. Nothing was sent.")
    return _quoted(Excerpt(path=str(path), first=first or 1, lines=rows[first - 1 : last] if first else rows))


def _quoted(excerpt: Excerpt) -> Attachment:
    return _fenced(_label(excerpt), excerpt.filetype, "\n".join(excerpt.lines), _label(excerpt))


def _fenced(title: str, language: str, text: str, name: str) -> Attachment:
    if len(text) > MAX_TEXT:
        text = f"{text[:MAX_TEXT]}\n[{len(text) - MAX_TEXT:,} more characters were left out.]"
        name += f", cut at {MAX_TEXT >> 10} KB"
    block = fenced(text + "\n", language)  # a last line that is blank stays
    return Attachment(f"{title}\n{block}", name)
