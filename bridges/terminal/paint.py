"""Blocks become coloured lines."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table
from rich.text import Text

from bridges.terminal.protocol import Block, Row

_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])  # rich hides HTML
_PADDING = re.compile(r"(?<! ) +(?=(\x1b\[0m)?$)", re.MULTILINE)  # it would wrap in a narrowed window


class _WholeTable(TableElement):
    """rich's own cuts a long word short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


Markdown.elements["table_open"] = _WholeTable


class Painter:
    def __init__(self) -> None:
        self._console = Console()

    def blocks(self, blocks: Iterable[Block]) -> str:
        """Each with a blank line below it."""
        painted = (self.rows(block["rows"]) or self._markdown(block) for block in blocks)
        return "".join(f"{text}\n" for text in painted if text)

    def rows(self, rows: Iterable[Row]) -> str:
        with self._console.capture() as captured:
            for style, line in rows:
                self._console.print(Text(line, style, overflow="fold"))
        return captured.get()

    def _markdown(self, block: Block) -> str:
        style = "dim italic" if block["kind"] == "thinking" else "none"
        # Without hyperlinks, a link shows where it leads. ANSI colours suit a light terminal and a dark.
        markdown = Markdown("", code_theme="ansi_dark", style=style, hyperlinks=False)
        markdown.parsed = _PARSER.parse(block["text"])
        for token in (child for parent in markdown.parsed for child in parent.children or ()):
            if token.type == "softbreak":  # a model means its line breaks, and pi's own terminal keeps them
                token.type = "hardbreak"
        with self._console.capture() as captured:
            self._console.print(markdown)
        return _PADDING.sub("", captured.get().lstrip("\n"))
