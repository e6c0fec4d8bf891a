"""/diff, /undo, /redo and /rewind."""

import re
from dataclasses import replace
from datetime import datetime

import trio

from actors import messages as m
from actors import reading
from actors.checkpoints import files
from actors.checkpoints.history import Change, Checkpoint, History, InTheWay, inverse, joined, note_save
from actors.errors import Refused
from actors.live import Live
from actors.slash.registry import built_in, one_of, pick
from actors.text import fenced, one_line
from actors.view import Dialog, Image, Prompt, Verdict

MAX_DIFF = 200_000  # characters
MAX_NAMES = 40
MAX_PROMPTS = 30
REWOUND = "rewound-"  # starts the id of a prompt that /rewind gives back
NOTHING = (
    "No turn has changed a file, as far as is known. Shell commands are covered only in a git work tree."
)
GIT_STAYS = "\n\nWhat git has staged or committed stays as it is."
WAY_OUT = "/undo rest takes back the last turn in all other files, and leaves these."
UNCHANGED = "Nothing was changed."
ALL, EXACT = "Revert these too", "Revert only what pi's edit and write tools changed"
NEITHER = "Change nothing"
SCOPES = {
    "both": "The conversation and the files",
    "conversation": "The conversation only",
    "files": "The files only",
}


def _listing(lines: list[str]) -> str:
    more = [f"and {len(lines) - MAX_NAMES:,} more"] if len(lines) > MAX_NAMES else []
    return "".join(f"\n- {line}" for line in lines[:MAX_NAMES] + more)


def _brief(text: str) -> str:
    return f"“{one_line(text, 60)}”"


def _verb(change: Change) -> str:
    if not change.after:
        return "removed"
    return "changed" if change.before else "restored"


def _report(live: Live, plan: list[Change]) -> str:
    lines = [f"{_verb(change)} {live.short(change.path)}" for change in plan]
    return _listing(sorted(lines) or ["no file needed a change"])


def _uncovered(live: Live, history: History, shown: list[Checkpoint]) -> str:
    """From the first of those turns on: a later one may have changed only what is not covered."""
    points = [point for point in history.index.checkpoints if point.redo is None]
    points = points[points.index(shown[0]) :] if shown else points
    lines = [f"{live.short(what)}: {why}" for point in points for what, why in point.uncovered.items()]
    return f"\n\nNot covered:{_listing(list(dict.fromkeys(lines)))}" if lines else ""


@built_in("all, for the whole conversation")
async def diff(live: Live, scope: str) -> str:
    """Show what the last turn changed in your files"""
    whole = bool(scope and one_of(scope, ("all",)))

    def render(history: History) -> str:
        points = history.undoable if whole else history.undoable[-1:]
        uncovered = _uncovered(live, history, points)
        if not points:
            return NOTHING + uncovered
        text, changes = "", joined(change for point in points for change in point.changes)
        for change in changes:
            if len(text) <= MAX_DIFF:
                text += files.unified(
                    live.short(change.path), history.load(change.before), history.load(change.after)
                )
        names = list(dict.fromkeys(live.short(change.path) for change in changes))
        cut = f"\n\nThe diff is cut short. Its files:{_listing(names)}" if len(text) > MAX_DIFF else ""
        title = "This conversation" if whole else _brief(points[0].prompt)
        count = "1 file" if len(names) == 1 else f"{len(names):,} files"
        return f"{title} changed {count}:\n\n{fenced(text[:MAX_DIFF], 'diff')}{cut}{uncovered}"

    return await live.recorder.use(render)


@built_in("rest, to leave the files in which your edits are in the way", alone=True)
async def undo(live: Live, scope: str) -> str:
    """Take back the last turn's changes to files, keeping your own edits"""
    partly = bool(scope and one_of(scope, ("rest",)))
    if not (points := await live.recorder.use(lambda history: history.undoable[-1:])):
        return NOTHING + await live.recorder.use(lambda history: _uncovered(live, history, []))
    if (report := await _revert(live, last_turn=True, partly=partly)) is None:
        return UNCHANGED
    await _tell_model(live, f"The user took back your file changes for {_brief(points[0].prompt)}:{report}")
    return f"Took back {_brief(points[0].prompt)}:{report}"


@built_in(alone=True)
async def redo(live: Live, _: str) -> str:
    """Bring back what /undo took back"""

    def step(history: History) -> str:
        for point in history.index.checkpoints:
            if point.redo is not None:
                plan, point.redo = history.plan(point.redo), None
                _restore(history, plan)
                return f"{_brief(point.prompt)}:{_report(live, plan)}"
        raise Refused("There is nothing to redo.")

    report = await live.recorder.use(step)
    await _tell_model(live, f"The user brought back your file changes for {report}")
    return f"Brought back {report}"


@built_in("prompts to go back, then both, conversation or files", alone=True)
async def rewind(live: Live, arguments: str) -> str:
    """Go back to an earlier prompt: the conversation, the files, or both"""
    count, scope = [*arguments.split(maxsplit=1), "", ""][:2]
    entries = await trio.to_thread.run_sync(reading.branch, live.stored)
    prompts = [(one, one.message) for one in entries[::-1] if one.message and one.message.role == "user"]
    texts = [message.typed() for _, message in prompts]
    if not prompts:
        raise Refused("There is no prompt to go back to.")
    labels = [f"{n}. {_brief(text)}" for n, text in enumerate(texts[:MAX_PROMPTS], 1)]
    count = count or (await pick(live, "Go back to before which prompt?", labels)).partition(".")[0]
    if not count:
        return UNCHANGED
    if not re.fullmatch(r"[0-9]{1,9}", count) or not 0 < int(count) <= len(prompts):
        raise Refused(f"Say how many prompts to go back, from 1 to {len(prompts)}, as in /rewind 1 both.")
    (entry, message), text = prompts[int(count) - 1], texts[int(count) - 1]
    wanted = (
        SCOPES[one_of(scope, list(SCOPES))]
        if scope
        else await pick(live, "What goes back?", list(SCOPES.values()))
    )
    taken = datetime.fromisoformat(entry.timestamp).timestamp()  # a steering message's own time is earlier
    report = "" if wanted in ("", SCOPES["conversation"]) else await _revert(live, since=taken)
    if not wanted or report is None:
        return UNCHANGED
    if wanted == SCOPES["files"]:
        await _tell_model(live, f"The user took back your file changes since {_brief(text)}:{report}")
        return f"The files are back to before {_brief(text)}:{report}"
    await live.pi.operate("rewind", entry=entry.id).wait()
    if any(kept.id == entry.id for kept in await trio.to_thread.run_sync(reading.branch, live.stored)):
        raise Refused(f"An extension kept the conversation from going back.{report}")
    if live.info.model:  # or the next pi would take the one that this branch ends with
        await live.warn_if_refused(live.set_model(live.info.model, live.info.thinking))
    await live.conversation.ask(lambda reply: m.Rewound(Prompt(f"{REWOUND}{entry.id}", text), reply))
    images = [Image(block.data, block.mime_type) for block in message.blocks() if block.type == "image"]
    attached = await live.recorder.use(lambda history: [str(history.keep_image(one)) for one in images])
    attached += [name for name, _ in message.piact.attached] if message.piact else []
    if attached:  # an input box can be given only text
        report += f"\n\nOnly its text comes back. It had these attached:{_listing(attached)}"
    return f"Went back to before {_brief(text)}. The model no longer knows what followed.{report}"


async def _revert(live: Live, since: float = 0, last_turn: bool = False, partly: bool = False) -> str | None:
    """Undo every such change or, unless `partly`, none. Returns a report; None if the user declined."""

    def affected(history: History) -> list[Checkpoint]:
        points = [point for point in history.undoable if point.changes[-1].at >= since]
        return points[-1:] if last_turn else points

    def changes_in(points: list[Checkpoint]) -> list[Change]:
        return [change for point in points for change in point.changes if change.at >= since]

    def step(history: History) -> str:
        if not (points := affected(history)):
            return _report(live, [])
        chosen = [change for change in changes_in(points) if answer == ALL or not change.inferred]
        notes = (GIT_STAYS if inferred and answer == ALL else "") + _uncovered(live, history, points)
        try:
            plan = history.plan(inverse(chosen))
        except InTheWay as conflict:
            if not partly:
                raise Refused(f"{conflict}\n{WAY_OUT}") from None
            chosen = [change for change in chosen if change.path not in conflict.paths]
            plan = history.plan(inverse(chosen))
            notes = _listing([f"left {live.short(path)} as it is" for path in conflict.paths]) + notes
        # Several turns come back as one, and a turn that began earlier keeps its first part.
        earlier = replace(points[0], changes=[change for change in points[0].changes if change.at < since])
        # Changes that were gone already, as after a save over them, can be brought back too.
        undone = replace(points[0], turn="", changes=chosen, redo=inverse(plan) or chosen)
        kept = history.index.checkpoints
        start, end = kept.index(points[0]), kept.index(points[-1]) + 1
        kept[start:end] = [earlier, undone] if earlier.changes else [undone]
        _restore(history, plan)
        return _report(live, plan) + notes

    changes = changes_in(await live.recorder.use(affected))
    answer: object = ALL
    if inferred := list(dict.fromkeys(live.short(change.path) for change in changes if change.inferred)):
        why = f"They changed during a shell command, perhaps by your own hand:{_listing(inferred)}"
        options: dict[str, Verdict] = {ALL: "allow_once", EXACT: "allow_once", NEITHER: "reject_once"}
        if all(change.inferred for change in changes):
            del options[EXACT]
        answer = await live.ask(
            Dialog("", "select", "Revert these files?", why, tuple(options), verdicts=tuple(options.values()))
        )
    return await live.recorder.use(step) if answer in (ALL, EXACT) else None


def _restore(history: History, plan: list[Change]) -> None:
    history.restore(plan)
    for change in plan:
        note_save(change.path)


async def _tell_model(live: Live, text: str) -> None:
    await live.pi.operate("note", text=text).wait()
