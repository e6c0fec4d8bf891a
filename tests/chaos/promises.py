"""The checks of a whole schedule. `users` has those that belong to one action."""

from actors import reading
from tests.chaos.world import OF_A_TURN

MINE = "the user's own text\n"


def check_one_owner(world, pi):
    others = [other for other in world.machine.living("pi") if other is not pi and other.path == pi.path]
    world.require(7, not others, "two pi processes had one conversation")
    for chat in world.chats:
        if chat.stored.path == pi.path:
            now = pi.path.read_bytes()
            world.require(
                7, b'"user"' not in chat.file or now.startswith(chat.file), "pi's file lost something"
            )
            chat.file = now


def check_the_work(world):
    machine = world.machine
    for sent in world.sent.values():
        check_prompt(world, sent)
    left = {task.name for chat in world.chats for task in world.tasks_of(chat)}.intersection(OF_A_TURN)
    world.require(3, not left, f"{left} outlived their turn")
    world.require(3, not machine.living("tool"), "a tool outlived its turn")
    world.require(3, all(count == 1 for count in machine.ran.values()), f"a tool ran twice: {machine.ran}")
    world.require(4, not (wrong := world.asks & machine.ran.keys() - world.yes), f"{wrong} ran without a yes")
    for job in (row for row in machine.table if row.kind == "job" and row.returncode is not None):
        sent = world.sent[job.name.split(".")[0]]
        world.require(
            3,
            sent.chat.faults > sent.faults or sent.may_be_cancelled or world.slept,
            f"{job.name}, a job of a finished turn, was ended",
        )


def check_prompt(world, sent):
    id, outcome, path = sent.prompt.id, sent.outcome, sent.chat.stored.path
    lines = path.read_bytes().splitlines() if path.exists() else ()
    tags = [entry.message.piact for entry in reading.entries(lines) if entry.message]
    arrivals = sum(tag.id == id for tag in tags if tag)
    world.require(2, arrivals <= 1, f"{id} ran {arrivals} times")
    if not outcome:
        return
    world.require(1, outcome.reason != "failed" or outcome.error, f"{id} failed with no cause")
    if not sent.prompt.text.startswith("/"):
        world.require(
            2,
            arrivals or (outcome.reason != "done" and id in world.drafts) or world.disk_failed,
            f"{id} neither ran nor came back",
        )
    cancellable = sent.may_be_cancelled or sent.chat in world.left_by_quitting or world.disk_failed
    world.require(5, outcome.reason != "cancelled" or cancellable, f"{id} was cancelled by no one")
    hiccup = sent.chat.faults - sent.faults <= 1 and not (
        world.slept or world.disk_failed or world.ever_frozen
    )
    world.require(
        3, not (hiccup and "second time" in outcome.error and sent.faults == 0), f"one crash ended {id}"
    )


def check_what_is_left(world):
    machine, log = world.machine, "".join(world.log)
    world.require(3, not machine.living("pi"), "a pi outlived the hub")
    world.require(3, "Traceback" not in log, log)
    world.require(7, (machine.project / "mine").read_text() == MINE, "a file of the user's changed")
    world.require(7, {path.name for path in machine.project.iterdir()} <= {"mine", "a", "b"}, "a stray file")
    world.require(
        7,
        not list(machine.root.rglob("*.tmp")) and not list(machine.state.glob("locks/*")),
        "a draft or a lock is left",
    )
    world.require(8, "PROMPT" not in log and "SECRET" not in log, "the log tells too much")
    world.require(
        8,
        "answered nothing" not in log or world.ever_frozen or world.slept,
        "the watchdog killed a pi that answers",
    )
    for path in (machine.state, *machine.state.glob("*"), *machine.state.glob("journals/*")):
        world.require(8, not path.stat().st_mode & 0o077, f"{path.name} is not private")
        world.require(8, path.is_dir() or b"SECRET" not in path.read_bytes(), "an environment was stored")
