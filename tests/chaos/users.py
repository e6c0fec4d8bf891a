"""What users do in a schedule, and what they expect of it."""

import trio
import trio.testing

from actors import journal
from actors.errors import Refused
from actors.view import Prompt
from fake_pi.script import script
from tests.chaos.world import PROMPTLY, Sent


def make_prompt(world, id):
    choice = world.random.choice

    def tool(n):
        if choice([True, False, False]):
            return {"name": "write", "args": {"path": choice("ab"), "content": f"{id}\n"}}
        args = {
            "name": f"{id}.{n}",
            "seconds": choice([0, 0.05, 1, 20]),
            "asks": choice([True, False, False]),
            "job": choice([True] + [False] * 5),
        }
        if args["asks"]:
            world.asks.add(args["name"])
        return {"name": "bash", "args": args}

    steps = choice(
        [
            [{"text": "a few words", "delay": choice([0, 0.1])}],
            [{"tools": [tool(n) for n in range(choice([1, 3]))]}, {"text": "after"}],
            [{"tools": [tool(5)]}, {"tools": [tool(6)]}],
            [{"status": choice([400, 500])}],
            [{"text": "then silence", "hang": 30}],
            None,
        ]
    )
    text = f"PROMPT {script(*steps)}" if steps else choice(["/session", "/diff", "/undo", "/redo", "/retry"])
    return Prompt(id, text, steer=choice([True, False]))


async def send(world, seat, prompt=None):
    if not seat.present:
        world.open(seat)
    prompt = prompt or make_prompt(world, f"p{len(world.sent)}")
    world.sent[prompt.id] = sent = Sent(prompt, seat.chat, trio.current_time(), seat.chat.faults)
    sent.may_be_cancelled = bool(seat.chat.cancelling)
    world.story.append(f"    {prompt}")

    async def work(window):
        try:
            await window.send(prompt)
        except Refused:
            sent.refused = True
            return
        sent.acknowledged = True
        world.require(
            2,
            world.disk_failed or journal.read(seat.chat.stored.id).knows(prompt.id),
            f"{prompt.id} was acknowledged before it was on disk",
        )

    world.request(seat, work)
    return sent


def open_prompts(world, chat):
    return [sent for sent in world.sent.values() if sent.chat is chat and not sent.outcome]


def expect_end(world, promise, chat, words):
    """Of each prompt that the conversation has taken, unless another fault strikes meanwhile."""

    async def check():
        await trio.sleep(PROMPTLY)
        if (chat.faults, world.upsets) == before and not world.disk_failed:
            kept = journal.read(chat.stored.id)
            # A session that was killed tells of the cancel when a stalled editor next asks.
            stopped = kept.cancelled and not world.hub.running(chat.stored.id)
            ended = stopped or all(id in kept.ended for id in owed)
            world.require(promise, ended, f"{owed} did not all end {words}")

    before = (chat.faults, world.upsets)
    owed = [sent.prompt.id for sent in open_prompts(world, chat) if sent.acknowledged]
    world.tasks.start_soon(check)


def allow_cancel(world, chat):
    for sent in open_prompts(world, chat):
        sent.may_be_cancelled = True


async def cancel(world, seat, how="cancel"):
    async def work(window):
        allow_cancel(world, seat.chat)
        expect_end(world, 4, seat.chat, f"after a {how}")
        seat.chat.cancelling += 1
        try:
            await getattr(window, how)()
        finally:
            seat.chat.cancelling -= 1

    world.request(seat, work)


async def restart(world, seat):
    await cancel(world, seat, "restart")


async def park(world, seat):
    world.request(seat, lambda window: window.park())


async def answer(world, seat):
    for dialog in seat.dialogs:
        if yes := world.random.choice([True, False]):
            world.yes.add(dialog.title)
        value = yes if dialog.kind == "confirm" else dialog.options[0]
        world.request(seat, lambda window, id=dialog.id, value=value: window.answer(id, value))


async def look_away(world, seat, quit=False):
    if seat.present and not seat.turns.locked():
        seat.present = False
        world.cut(seat.scope)
        await trio.testing.wait_all_tasks_blocked()
        if quit:
            allow_cancel(world, seat.chat)
            world.left_by_quitting.add(seat.chat)
            if (
                all(other.chat is not seat.chat for other in world.seats if other is not seat)
                and not world.upsets
            ):
                expect_end(world, 5, seat.chat, "after their last editor quit")
        await seat.window.close(quit)


async def quit(world, seat):
    await look_away(world, seat, quit=True)


async def stall(world, seat):
    seat.stalled_until = trio.current_time() + 30


async def use_bystander(world, _):
    async def check():
        await trio.sleep(PROMPTLY)
        world.require(
            6,
            sent.outcome or world.upsets != upsets or world.cap < 32 or world.disk_failed,
            f"{sent.prompt.id} waited for a neighbour",
        )

    upsets = world.upsets
    sent = await send(world, world.bystander, Prompt(f"p{len(world.sent)}", "PROMPT", steer=False))
    world.tasks.start_soon(check)
