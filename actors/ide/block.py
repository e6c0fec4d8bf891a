"""An editor's state in words: the block for the model, the status, and the quote line. No IO."""

import re

from actors.ide.state import Buffer, Editor, Selection
from actors.text import code, fenced, one_line

QUOTE_MARK = "↳"
FRESH_SECONDS = 60
MAX_SELECTION = 16_000  # characters; our clients write a little more, so that we see the cut
NEAR = 10  # lines from the cursor or the selection
MAX_DIAGNOSTICS = 10


def is_fresh(at: float | None, now: float) -> bool:
    return at is not None and now - at <= FRESH_SECONDS


def selection(editor: Editor, now: float) -> Selection | None:
    found = editor.buffer.selection
    return found if found and found.text and is_fresh(found.selected_at, now) else None


def status(editor: Editor, selected: Selection | None) -> str:
    if not selected:
        return f"in {editor.file_name}"
    if not (span := _span(selected)):
        return f"selection in {editor.file_name}"
    return f"{_lines(len(span))} selected in {editor.file_name}"


def quote(editor: Editor, selected: Selection) -> str:
    span = _span(selected)
    lines = f":{span[0]}" if span else ""
    if len(span) > 1:
        lines += f"-{span[-1]}"
    cut = " (cut)" if len(selected.text) > MAX_SELECTION else ""
    return f"{QUOTE_MARK} {editor.file_name}{lines}{cut} · {one_line(selected.text, 60)}"


def text(editor: Editor, selected: Selection | None, diagnostics: bool = True) -> str:
    buffer = editor.buffer
    language = re.sub(r"[^\w+#.-]", "", buffer.language or "")[:40]
    cursor = buffer.cursor.model_dump(exclude_none=True) if buffer.cursor else {}
    size = _lines(buffer.lines_total) if buffer.lines_total is not None else ""
    facts = {
        "File": code(editor.file, 4096),
        "Language": language,
        "Cursor": ", ".join(f"{part} {number}" for part, number in cursor.items()),
        "Buffer": f"{size} (modified)".strip() if buffer.modified else size,
    }
    rows = ["### IDE Context", *(f"- **{label}**: {value}" for label, value in facts.items() if value)]
    if diagnostics and (near := _diagnostics(buffer, selected)):
        rows += ["- **Diagnostics**:", *near]
    if selected:
        span = _span(selected)
        rows += [f"- **Selection**: lines {span[0]}-{span[-1]}" if span else "- **Selection**:", ""]
        rows += [fenced(selected.text[:MAX_SELECTION].replace("\r\n", "\n"), language)]
        if len(selected.text) > MAX_SELECTION:
            rows += [f"... (truncated after {MAX_SELECTION:,} characters)"]
    return "\n".join(rows)


def _lines(count: int) -> str:
    return "1 line" if count == 1 else f"{count} lines"


def _span(selected: Selection) -> range:
    first, last = selected.start.line, selected.end.line
    return range(first, last + 1) if first and last and 0 < first <= last < 1 << 32 else range(0)


def _diagnostics(buffer: Buffer, selected: Selection | None) -> list[str]:
    cursor = (buffer.cursor and buffer.cursor.line) or 1
    span = _span(selected) if selected else range(0)
    near = [found for found in buffer.diagnostics if abs(found.line - cursor) <= NEAR or found.line in span]
    nearest = sorted(near, key=lambda found: abs(found.line - cursor))[:MAX_DIAGNOSTICS]
    return [
        f"  - line {found.line}, {one_line(found.severity, 20)}: {one_line(found.message, 300)}"
        for found in sorted(nearest, key=lambda found: found.line)
    ]
