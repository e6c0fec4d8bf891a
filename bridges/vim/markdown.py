"""The model's Markdown as lines of a chat."""

import re

from bridges.text import pieces, plain

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_SYNTAX_NAMES = {
    "bash": "sh", "shell": "sh", "c++": "cpp", "c#": "cs", "csharp": "cs", "golang": "go", "js": "javascript",
    "jsx": "javascriptreact", "kt": "kotlin", "latex": "tex", "makefile": "make", "md": "markdown",
    "patch": "diff", "py": "python", "rb": "ruby", "rs": "rust", "ts": "typescript",
    "tsx": "typescriptreact", "viml": "vim", "vimscript": "vim", "yml": "yaml",
}  # fmt: skip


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
