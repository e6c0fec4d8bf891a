from functools import partial

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from actors.mailbox import Mailbox, NoReply
from supervisors.supervisor import Child, GaveUp, Policy, supervise


def announcing(name, events):
    async def run():
        events.append(f"+{name}")
        try:
            await trio.sleep_forever()
        finally:
            events.append(f"-{name}")

    return Child(name, run)


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("one_for_one", ["-b", "+b"]), ("rest_for_one", ["-b", "-d", "-c", "+b", "+c", "+d"])],
)
async def test_a_crash_restarts_whom_the_strategy_says_and_no_one_else(
    autojump_clock, nursery, strategy, expected
):
    events = []
    children = [announcing(name, events) for name in "abcd"]
    nursery.start_soon(supervise, children, Policy(strategy))
    await wait_all_tasks_blocked()
    events.clear()
    children[1].kill()
    await trio.sleep(1)
    assert [event for event in events if "-" in event] + sorted(
        event for event in events if "+" in event
    ) == expected
    assert [child.restarts for child in children] == [0, 1, 0, 0]


async def test_restarts_back_off_and_then_escalate(autojump_clock):
    starts = []

    async def crash():
        starts.append(trio.current_time())
        raise RuntimeError

    with pytest.RaisesGroup(GaveUp, allow_unwrapped=True):
        await supervise(
            [Child("a", crash)], Policy("one_for_one", intensity=4, period=99, first_pause=1, longest_pause=4)
        )
    assert starts == [0, 1, 3, 7, 11]


async def test_crashes_that_are_far_apart_are_borne_for_ever(autojump_clock):
    async def crash():
        await trio.sleep(11)
        raise RuntimeError

    child = Child("a", crash)
    with trio.move_on_after(1000):
        await supervise([child], Policy("one_for_one", intensity=1))
    assert child.restarts == 90


async def test_children_stop_in_reverse_when_the_last_returns(autojump_clock):
    events = []
    children = [
        Child("main", partial(trio.sleep, 1), last=True),
        *(announcing(name, events) for name in "abc"),
    ]
    await supervise(children, Policy("one_for_one"))
    assert events[3:] == ["-c", "-b", "-a"]


async def test_a_crash_fails_the_asker_and_the_same_mailbox_keeps_working(autojump_clock, nursery):
    mailbox = Mailbox()

    async def invert():
        while True:
            number, reply = await mailbox.receive()
            reply(1 / number)

    nursery.start_soon(supervise, [Child("a", invert, mailbox)], Policy("one_for_one"))
    with pytest.raises(NoReply):
        await mailbox.ask(lambda reply: (0, reply))
    assert await mailbox.ask(lambda reply: (4, reply)) == 0.25
