"""How each thing looks in a chat. runtime/syntax/piact.vim colours lines by the marks that start them."""

from actors.text import fenced
from actors.view import Dialog, Tool, User
from bridges import diffs
from bridges.labels import MARKS, QUIET_TOOLS, choices, headline, short_path, subject
from bridges.text import brief, counted, hanging, lines, pieces, plain
from bridges.vim.context import as_typed
from bridges.vim.options import Options

FOLDED_WIDTH = 300
TALL = 10  # lines of code, above which a question's title may have left the window


def user(item: User, folder: str) -> list[str]:
    typed, switched_to = as_typed(item.text)
    if switched_to and not typed:
        return hanging(MARKS["info"], f"pi-chat: context file switched: {switched_to}")
    extras = [short_path(name, folder) for name, _ in item.attached if name]
    if item.images:
        extras.append(counted(len(item.images), "image"))
    return hanging("❯", typed) + [f"  ⧉ {brief(name)}" for name in extras]


def tool(item: Tool, options: Options, folder: str, unfolded: bool) -> list[str]:
    if unfolded:
        shown = hanging(f"  ⚙ {brief(item.name)}", subject(item, folder), "    ┆ ")
    else:
        shown = [f"  ⚙ {headline(item, folder)}"]
    if unfolded or options.tool_diff:
        shown += _folded(diffs.preview(item), "    ", 0 if unfolded else options.tool_diff_max)
    if item.status != "running":
        shown.append(f"  ✓ {brief(item.name)}" if item.status == "done" else f"  ✗ {brief(item.name)} failed")
    output = lines(item.output) if item.output.strip() else []
    output += [f"[{brief(image.mime_type)} image]" for image in item.images]
    most = options.tool_output
    if item.status == "failed":
        most = most or Options().tool_output
    elif item.name in QUIET_TOOLS:
        most = 0
    if unfolded or most:
        news_is_last = item.status == "running" or (item.status, item.name) == ("failed", "bash")
        shown += _folded(output, "    │ ", 0 if unfolded else most, newest=news_is_last)
    return shown


def _folded(rows: list[str], margin: str, most: int, newest: bool = False) -> list[str]:
    """At most so many rows, or with 0 all of them."""
    if not most:
        return [margin + piece for row in rows for piece in pieces(row)]
    if len(rows) == most + 1:  # to count the last would take a row too
        most += 1
    kept = rows[-most:] if newest else rows[:most]
    shown = [margin + row[:FOLDED_WIDTH] + "…" * (len(row) > FOLDED_WIDTH) for row in kept]
    if len(rows) <= most:
        return shown
    rest = f"{margin}… {counted(len(rows) - most, 'earlier line' if newest else 'more line')}"
    return [rest, *shown] if newest else [*shown, rest]


def question(dialog: Dialog, waiting: int) -> list[str]:
    first, *body = lines(dialog.title)
    code = []
    if dialog.syntax:  # with no margin, since a syntax such as diff's goes by how its lines start
        code = lines(fenced(plain(dialog.message), dialog.syntax))
        if len(code) > TALL:
            code.append(f"┃ {first}")
    elif dialog.message and dialog.kind != "editor":
        body += lines(f"({dialog.message})" if dialog.kind == "input" else dialog.message)
    offered = [f"┃ {n}. {label}" for n, (label, _) in enumerate(choices(dialog), 1)]
    more = f" ({waiting} more to come)" if waiting else ""
    end = f"┗ CTRL-A or :PiAnswer to answer, :PiAnswer! to cancel{more}"
    return [f"┏ {first}", *(f"┃ {line}" for line in body), *code, *offered, end]


def answered(dialog: Dialog, label: str | None) -> str:
    """Typed answers are left out, since they may be secrets."""
    outcome = "cancelled" if label is None else label if choices(dialog) else "answered"
    command = f" {brief(dialog.message, 60)}" if dialog.syntax == "sh" else ""
    return f"{brief(dialog.title)}{command} → {outcome}"
