import random
from pathlib import Path

import pytest

from actors import messages as m
from actors import translate, wire
from actors.audience import Audience
from actors.journal import Journal
from actors.mailbox import Mailbox, Reply
from actors.store import Stored
from actors.tether import Process
from actors.transcript import Transcript
from actors.translate import Translator
from actors.turns import Turns
from actors.view import Draft, Notice, Prompt, State, Text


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


@pytest.mark.parametrize(("pause", "notices"), [(1, 0), (1500, 1)])
def test_a_tool_call_that_is_slow_to_write_is_named_once(monkeypatch, pause, notices):
    pi, translator = Process(Mailbox(), "contacting"), Translator()
    events = [{"type": "toolcall_start", "toolName": "write"}]
    events += [{"type": "toolcall_delta", "delta": text} for text in ('{"path":"bi', 'g.py",', "1", "2", "3")]
    for count, event in enumerate(events):
        monkeypatch.setattr(translate, "now", lambda count=count: count * pause)
        [record] = wire.Decoder().feed(wire.dumps({"type": "message_update", "assistantMessageEvent": event}))
        pi.observe(record)
        translator.record(record)
        assert pi.phase == "working"
    assert ["`write` `big.py`" in item.text for item in translator.transcript.items.values()] == [
        True
    ] * notices


def test_a_call_that_waits_for_its_turn_does_not_push_an_approval_off_the_screen():
    translator, calls = Translator(), [wire.Block("toolCall", id=id, name="edit") for id in "ab"]
    translator.record(wire.MessageEvent(type="message_end", message=wire.Message("assistant", calls)))
    translator.record(wire.ToolEvent(type="tool_execution_start", toolCallId="a"))
    assert list(translator.transcript.items) == ["a"]
    translator.end_tools()
    assert [tool.status for tool in translator.transcript.items.values()] == ["failed"] * 2


async def test_changes_are_kept_for_a_slow_editor_and_only_until_it_has_them(nursery):
    audience, transcript, cursors = Audience(Mailbox(), nursery), Transcript(), {}

    def watch(name):
        audience.watch(m.Watch(m.Editor(name, id=name), None, cursors.get(name), reply := Reply()))
        audience.publish(transcript, State(), ())
        return reply

    async def look(name):
        cursors[name], view = await watch(name).wait()
        return view.whole, [item.key for item in view.items]

    assert [await look("quick"), await look("slow")] == [(True, [])] * 2
    transcript.put(Text("a", 0, "words"))
    assert await look("quick") == (False, ["a"]) and not watch("quick").done
    assert await look("slow") == (False, ["a"]) and not watch("slow").done
    assert transcript.oldest == transcript.revision
