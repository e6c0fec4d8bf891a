import random
from pathlib import Path

import pytest

from actors import messages as m
from actors import wire
from actors.journal import Journal
from actors.mailbox import Mailbox
from actors.store import Stored
from actors.tether import Process
from actors.transcript import Transcript
from actors.translate import Translator
from actors.turns import Turns
from actors.view import Draft, Notice, Prompt, Text


@pytest.mark.parametrize("finishing", ["ab", "ba"])
def test_cancelled_prompts_come_back_in_the_order_in_which_they_were_typed(finishing):
    turns = Turns(Journal(stored=Stored("id", Path("file"), "/")), Translator())
    for id, steer in zip("abcd", (True, True, True, False), strict=True):
        turns.accept(Prompt(id, id, steer=steer), ())
        turns.begin_next()
    turns.submitted = {"a", "b"}
    turns.cancel()
    turns.accept(Prompt("later", "later"), ())
    for id in finishing:
        assert turns.open
        turns.finish(m.Finished(id))
    items = turns.translator.transcript.items.values()
    assert [item.text for item in items if isinstance(item, Draft)] == list("abcd")
    assert [prompt.id for prompt in turns.journal.owed] == ["later"]


def test_a_stored_answer_that_was_stopped_halfway_says_so():
    message = wire.Message("assistant", "The first half", stop_reason="aborted")
    answer, mark = Translator([wire.Entry("message", message=message)]).transcript.items.values()
    assert answer.text == "The first half"
    assert isinstance(mark, Notice) and "stopped" in mark.text


def test_a_reader_gets_each_change_once_and_in_the_transcripts_order():
    dice, transcript = random.Random(7), Transcript()
    for _ in range(200):
        revision, keys = transcript.revision, {str(dice.randrange(60)) for _ in range(dice.randrange(6))}
        for key in dice.sample(sorted(keys), len(keys)):
            transcript.put(Text(key, 0, str(dice.random())))
        assert list(transcript.since(revision)) == [i for i in transcript.items.values() if i.key in keys]


def test_pi_counts_as_working_while_the_model_writes_a_tool_call():
    line = {"type": "message_update", "assistantMessageEvent": {"type": "toolcall_start", "contentIndex": 0}}
    pi = Process(Mailbox(), "contacting")
    for record in wire.Decoder().feed(wire.dumps(line)):
        pi.observe(record)
    assert pi.phase == "working"
