"""What becomes of each prompt: it runs once, and ends once. No IO: the conversation saves the journal."""

from collections.abc import Container

from actors import messages as m
from actors import slash
from actors.errors import Refused
from actors.journal import MAX_PROMPTS, Journal
from actors.transcript import now
from actors.translate import Translator
from actors.view import Draft, Outcome, Prompt, User, unsent_key

MOST_ATTEMPTS = 2
CANCELLED = Outcome("cancelled")


def _alone(prompt: Prompt) -> bool:
    built_in = slash.find(prompt.text)
    return bool(built_in and built_in.alone)


def _draft(prompt: Prompt) -> Draft:
    return Draft(unsent_key(prompt.id), now(), prompt.text, prompt.id)


class Turns:
    def __init__(self, journal: Journal, translator: Translator) -> None:
        self.journal, self.translator = journal, translator
        self.submitted: set[str] = set()  # to the present pi
        self._counted = False  # the present pi has been charged with an attempt

    @property
    def open(self) -> bool:
        return bool(self.journal.active)

    @property
    def queue(self) -> tuple[Prompt, ...]:
        shown = self.translator.transcript.items
        return tuple(prompt for prompt in self.journal.owed if prompt.id not in shown)

    def accept(self, prompt: Prompt, shown: Container[str | None]) -> None:
        """Prompts that were given back are forgotten now, if they have been `shown`."""
        journal = self.journal
        if journal.knows(prompt.id) or prompt.id in self.translator.arrived:
            return
        if len(journal.owed) >= MAX_PROMPTS:
            raise Refused(f"{MAX_PROMPTS} prompts are waiting already. Let them run, or cancel them.")
        joins = self.open and (prompt.steer or slash.find(prompt.text)) and not journal.cancelled
        if joins and not any(map(_alone, [prompt, *journal.active])):
            journal.active = [*journal.active, prompt]
        else:
            journal.waiting = [*journal.waiting, prompt]
        journal.unsent = [old for old in journal.unsent if old.id not in shown]

    def begin_next(self) -> None:
        if not self.open and self.journal.waiting:
            prompt, *self.journal.waiting = self.journal.waiting
            self.journal.begin(prompt)
            self.submitted, self._counted, self.translator.outcome = set(), False, None
            self._show(prompt)

    def sending(self, id: str, command: bool) -> None:
        if not self._counted:
            self.journal.attempts += 1
            self._counted = True
        for prompt in self.journal.active:
            if prompt.id == id and command:
                self.journal.commands = self.journal.commands | {id}
                self._show(prompt)

    def finish(self, finished: m.Finished) -> None:
        if finished.answer:
            self.translator.transcript.say(finished.answer)
        for prompt in self.journal.active:
            if prompt.id != finished.prompt:
                continue
            if self.journal.cancelled:
                self.submitted.discard(prompt.id)
            elif finished.error:
                self._fail([prompt], finished.error)
            elif finished.ran and self.translator.outcome:
                self._end(prompt, self.translator.outcome)
            else:
                self._end(prompt, Outcome("done"))
        self._end_if_stopped()
        if not self.open:
            self.translator.end_tools()

    def cancel(self) -> None:
        journal = self.journal
        journal.active, journal.waiting = journal.owed, []
        journal.cancelled = self.open
        self._end_if_stopped()

    def _end_if_stopped(self) -> None:
        """Cancelled prompts end together, so that they come back in the order in which they were typed."""
        if self.journal.cancelled and self.submitted.isdisjoint(prompt.id for prompt in self.journal.active):
            for prompt in self.journal.active:
                self._end(prompt, CANCELLED)

    def fail(self, reason: str) -> None:
        self._fail(self.journal.owed, reason)

    def recover(self, reason: str) -> None:
        """pi has gone, and the translator has read its file. What stays open goes to the next pi."""
        journal, arrived = self.journal, self.translator.arrived
        self.submitted, self._counted = set(), False
        outcome = self.translator.outcome
        for prompt in journal.active:
            if journal.cancelled:
                self._end(prompt, CANCELLED)
            elif prompt.id in journal.commands:
                self._fail([prompt], f"{reason}\nThe command was cut short, and was not run again.")
            elif prompt.id in arrived and outcome and outcome.reason in ("done", "cut_off"):
                self._end(prompt, outcome)
        if journal.attempts >= MOST_ATTEMPTS:
            self._fail(
                journal.active, f"The turn stopped for the second time. /retry continues it.\n{reason}"
            )
        elif journal.attempts and self.open:
            first = reason.partition("\n")[0]
            self.translator.transcript.say(
                f"{first} Continuing the turn.", "warning", key=f"{journal.turn}:again"
            )
            self._show(journal.active[0])

    def drafts(self) -> list[Draft]:
        return [_draft(prompt) for prompt in self.journal.unsent]

    def show_unsent(self) -> None:
        for draft in self.drafts():
            if draft.key not in self.translator.transcript.items:
                self.translator.transcript.put(draft)

    def _show(self, prompt: Prompt) -> None:
        if prompt.id not in self.translator.transcript.items:
            attached = tuple((part.name, part.uri) for part in prompt.attachments if part.name)
            self.translator.transcript.put(User(prompt.id, now(), prompt.text, prompt.images, attached))

    def _fail(self, prompts: list[Prompt], reason: str) -> None:
        transcript = self.translator.transcript
        latest = next(reversed(transcript.items.values()), None)
        if prompts and not getattr(latest, "text", "").endswith(reason):  # pi's own event may have said it
            transcript.say(reason, "error")
        for prompt in prompts:
            self._end(prompt, Outcome("failed", reason))

    def _end(self, prompt: Prompt, outcome: Outcome) -> None:
        journal = self.journal
        taken = prompt.id in self.translator.arrived or prompt.id in journal.commands
        journal.end(prompt, outcome)
        journal.used |= bool(self.translator.arrived)
        if not taken and outcome.reason in ("cancelled", "failed"):
            self.give_back(prompt)

    def give_back(self, prompt: Prompt) -> None:
        self.journal.unsent = [*self.journal.unsent[-MAX_PROMPTS:], prompt]
        self.translator.transcript.put(_draft(prompt))
