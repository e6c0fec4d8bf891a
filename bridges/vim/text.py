"""Any text becomes lines that are safe and quick for an editor to draw."""

import re

LONGEST = 2000  # an editor's cost to wrap and highlight a line grows faster than the line
_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {0x7F: 0x2421}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_SYNTAX_NAMES = {
    "bash": "sh", "shell": "sh", "c++": "cpp", "c#": "cs", "csharp": "cs", "golang": "go", "js": "javascript",
    "jsx": "javascriptreact", "kt": "kotlin", "latex": "tex", "makefile": "make", "md": "markdown",
    "patch": "diff", "py": "python", "rb": "ruby", "rs": "rust", "ts": "typescript",
    "tsx": "typescriptreact", "viml": "vim", "vimscript": "vim", "yml": "yaml",
}  # fmt: skip


def plain(text: str) -> str:
    """Colour codes go, any line ending is LF, and other control characters show as their pictures."""
    if not _CONTROL.search(text):
        return text
    text = _COLOUR.sub("", text).replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.translate(_PICTURES)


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


class Markdown:
    """Lays out a text that grows at its end, reading each finished line once.

    Every fence gets a language and an end, so that highlighting can start at any line and never leaks.
    """

    def __init__(self) -> None:
        self.languages: dict[str, str] = {}  # as the text names it: as the editor does
        self._read = ""
        self._lines: list[str] = []
        self._fence = ""

    def lay_out(self, text: str) -> list[str]:
        if not text.startswith(self._read):
            self._read, self._lines, self._fence = "", [], ""
        end = text.rfind("\n") + 1
        for line in plain(text[len(self._read) : end]).split("\n")[:-1]:
            self._fence = self._add(self._lines, line, self._fence, finished=True)
        self._read = text[:end]
        shown, fence = self._lines.copy(), self._fence
        for line in filter(None, plain(text[end:]).split("\n")):
            fence = self._add(shown, line, fence, finished=False)
        if fence:
            shown.append(fence)
        elif shown and not shown[-1]:
            shown.pop()
        return shown

    def _add(self, shown: list[str], line: str, fence: str, finished: bool) -> str:
        """Returns the fence that is open after the line."""
        found = _FENCE.match(line) if len(line) < 200 else None
        if found and fence and found[1].startswith(fence) and not found[2]:
            fence = ""
        elif found and not fence:
            fence, language = found[1], found[2].lower()
            if not language:
                line = line.rstrip() + "text"
            elif finished and re.fullmatch(r"[a-z0-9+#]+", language):
                self.languages[language] = _SYNTAX_NAMES.get(language, language)
        if fence or line.strip():
            shown += pieces(line)
        elif shown and shown[-1]:
            shown.append("")
        return fence
