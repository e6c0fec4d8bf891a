import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from actors.errors import Refused
from actors.mailbox import Mailbox, NoReply


async def outcome_of_ask(mailbox, outcomes):
    try:
        outcomes.append(await mailbox.ask(lambda reply: reply))
    except Exception as error:
        outcomes.append(type(error))


async def test_only_the_first_answer_counts(nursery):
    mailbox, outcomes = Mailbox(), []
    nursery.start_soon(outcome_of_ask, mailbox, outcomes)
    reply = await mailbox.receive()
    reply(1)
    reply(2)
    reply.fail(Refused())
    await wait_all_tasks_blocked()
    assert outcomes == [1]


async def test_closing_fails_asks_that_are_held_queued_blocked_or_late(nursery):
    mailbox, outcomes = Mailbox(1), []
    for _ in range(3):
        nursery.start_soon(outcome_of_ask, mailbox, outcomes)
    await mailbox.receive()
    await wait_all_tasks_blocked()
    mailbox.close()
    await outcome_of_ask(mailbox, outcomes)
    await wait_all_tasks_blocked()
    assert outcomes == [NoReply] * 4


async def test_a_full_mailbox_holds_up_a_teller_and_keeps_the_order(nursery):
    mailbox = Mailbox(1)
    mailbox.post(1)
    with pytest.raises(trio.WouldBlock):
        mailbox.post(2)
    nursery.start_soon(mailbox.tell, 3)
    await wait_all_tasks_blocked()
    assert nursery.child_tasks
    assert [await mailbox.receive(), await mailbox.receive()] == [1, 3]
