"""What goes wrong in a schedule."""

import trio

from actors.errors import Expected
from fake_pi.faults import JUNK
from tests.chaos.world import OF_A_TURN

TASKS = (*OF_A_TURN, "start", "pipes")


def pi_of(world, seat):
    return next((pi for pi in world.machine.living("pi") if pi.path == seat.chat.stored.path), None)


async def kill_pi(world, seat):
    if pi := pi_of(world, seat):
        seat.chat.faults += 1
        pi.kill()


async def freeze_pi(world, seat):
    if pi := pi_of(world, seat):
        seat.chat.faults += 1
        world.ever_frozen = True
        pi.freeze()


async def kill_spare(world, _):
    for pi in world.machine.living("pi"):
        if pi.path is None:
            pi.kill()


async def flood(world, seat):
    if pi := pi_of(world, seat):
        pi.stdout.put(b"\n".join(JUNK * 5) + b"\n")


async def kill_actor(world, seat):
    session = world.hub.sessions.get(seat.chat.stored.id)
    child = world.random.choice([*world.hub.services, *(session.tree.walk() if session else ())])
    world.story.append(f"    {child.name}")
    world.killed.add(child.name.split()[0])
    seat.chat.faults += 1
    child.kill()


async def kill_task(world, seat):
    """A run, or one of its children, raises at its next wait."""
    if found := [task for task in world.tasks_of(seat.chat) if task.name in TASKS]:
        task = world.random.choice(sorted(found, key=lambda task: (task.name, task._counter)))
        world.story.append(f"    {task.name}")
        world.killed.add(task.name.split()[0])
        seat.chat.faults += 1

        def crash():
            raise Expected(f"{task.name} was killed")

        if task._abort_func:
            task._attempt_abort(crash)


async def kill_hub(world, _):
    world.upsets += 1
    for chat in world.chats:
        chat.faults += 1
    for seat in world.everyone:
        world.cut(seat.scope)
    await world.machine.kill_hub(world.end_hub)
    await trio.sleep(world.random.choice([0.05, 0.3]))
    await world.start_hub()
    for seat in world.everyone:
        if seat.present:
            world.open(seat)


async def fill_disk(world, _):
    async def free():
        await trio.sleep(world.random.choice([0.01, 0.5]))
        world.machine.disk_is_full = False

    world.machine.disk_is_full = world.disk_failed = True
    world.tasks.start_soon(free)


async def sleep_laptop(world, _):
    world.upsets += 1
    world.slept = True
    trio.lowlevel.current_clock().jump(world.random.choice([10, 100]))
