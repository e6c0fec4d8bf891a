"""One seeded schedule: editors at work on the real hub tree while things die, and the promises checked."""

import random
import traceback
from functools import partial

import psutil
import pytest
import trio
from loguru import logger
from trio.testing import MockClock

from actors import messages as m
from actors.client import Client
from tests.chaos import faults, promises, users
from tests.chaos.world import EVENTUALLY, PROMPTLY, Chat, Seat, World

ACTIONS = {
    users.send: 4,
    users.cancel: 2,
    users.answer: 3,
    users.park: 1,
    users.restart: 0.5,
    users.look_away: 1,
    users.quit: 1,
    users.stall: 0.5,
    users.use_bystander: 1,
    faults.kill_pi: 2,
    faults.freeze_pi: 0.7,
    faults.kill_spare: 0.3,
    faults.flood: 0.3,
    faults.kill_actor: 2,
    faults.kill_task: 2,
    faults.kill_hub: 1,
    faults.fill_disk: 0.2,
    faults.sleep_laptop: 0.2,
}


async def run(world):
    machine, choice = world.machine, world.random.choice
    machine.on_run = partial(promises.check_one_owner, world)
    world.cap = choice([2, 32, 32])
    machine.configure(
        keep_live=choice([0, 1, 3]), max_live=world.cap, frozen_after=8, spare=choice([True, False])
    )
    (machine.project / "mine").write_text(promises.MINE)
    async with trio.open_nursery() as world.tasks:
        machine.tasks = world.tasks
        await world.start_hub()
        client = Client(world.hub, m.Editor("first"), machine.launch)
        world.chats = [Chat((await client.create(machine.launch)).stored) for _ in range(choice([2, 2, 3]))]
        world.bystander = Seat(0, world.chats[0])
        world.seats = [Seat(n, choice(world.chats[1:])) for n in range(1, choice([2, 3, 4]))]
        for seat in world.everyone:
            world.open(seat)
        weights = {action: weight * choice([0, 1, 1, 3]) for action, weight in ACTIONS.items()}
        weights[users.send] += 6
        for action in world.random.choices(
            list(weights), list(weights.values()), k=world.random.randint(5, 25)
        ):
            await trio.sleep(choice([0, 0.001, 0.01, 0.1, 0.1, 1]) * world.random.random())
            seat = choice(world.seats)
            world.story.append(f"{trio.current_time():.4f} {action.__name__} {seat.number}")
            await action(world, seat)
        await finish(world)
        world.tasks.cancel_scope.cancel()


async def finish(world):
    deadline = trio.current_time() + EVENTUALLY
    await trio.sleep(PROMPTLY + 0.1)
    for seat in world.seats:
        if not seat.present:
            world.open(seat)
    await trio.sleep_until(max(seat.stalled_until for seat in world.seats))  # a draft waits for its sender
    while any(
        not (s.outcome or s.refused) and (s.acknowledged or is_queued(world, s)) for s in world.sent.values()
    ):
        if trio.current_time() > deadline:
            return world.require(
                1,
                False,
                f"never ended: {[id for id, s in world.sent.items() if not (s.outcome or s.refused)]}",
            )
        await trio.sleep(3)
        for seat in world.seats:
            await users.answer(world, seat)
    for seat in world.seats:
        async with seat.turns:  # its last request has been answered
            pass
    await trio.sleep(PROMPTLY)
    promises.check_the_work(world)
    await world.end_hub()
    await trio.sleep(2)
    promises.check_what_is_left(world)


def is_queued(world, sent):
    return any(seat.turns.locked() for seat in world.everyone if seat.chat is sent.chat)


def play(seed, sabotage=lambda patch: None):
    """Returns the world that it leaves, with its violations."""
    descriptors = psutil.Process().num_fds()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trio._core._run._ALLOW_DETERMINISTIC_SCHEDULING", True)
        patch.setattr("trio._core._run._r", random.Random(seed))
        world = World(random.Random(seed), patch)
        sabotage(patch)
        logger.remove()
        sink = logger.add(world.log.append, format="{message}", diagnose=False)
        try:
            trio.run(run, world, clock=MockClock(autojump_threshold=0))
        except Exception:
            world.require(3, False, traceback.format_exc())
        finally:
            logger.remove(sink)
            world.machine.remove()
    world.require(3, psutil.Process().num_fds() <= descriptors, "a descriptor is left open")
    return world


def report(seed, world):
    lines = [*world.story, *map(str.rstrip, world.log), *map(str, world.violations)]
    return "\n".join([*lines, f"Replay with: scripts/chaos --seed {seed} --schedules 1"])
