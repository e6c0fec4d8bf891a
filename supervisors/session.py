"""One conversation's tree. Rest for one: pi restarts alone, but never outlives its conversation."""

from loguru import logger

from actors import journal, keeper
from actors.client import Sessions
from actors.conversation import converse
from actors.driver import drive
from actors.lock import Lock
from actors.mailbox import Mailbox
from actors.messages import Message
from actors.store import Stored
from supervisors.supervisor import Child, GaveUp, Policy, supervise


class Session:
    def __init__(self, stored: Stored, sessions: Sessions) -> None:
        self.stored = stored
        self.mailbox = Mailbox[Message]()
        self._lock = Lock(journal.path_of(stored.id, "locks"))
        children = [
            Child(
                "conversation", lambda: converse(stored, self._lock, self.mailbox), self.mailbox, last=True
            ),
            Child("pi", lambda: drive(stored, self.mailbox, sessions)),
        ]
        self.tree = Child(f"session {stored.id}", self._run, children=children)

    async def _run(self) -> None:
        try:
            await supervise(self.tree.children, Policy("rest_for_one"))
        except GaveUp as error:  # its windows ask again, and tell their users if that fails too
            logger.error("{} gave up: {}", self.tree.name, error)
        finally:
            self.mailbox.close()
            self._lock.release()
            keeper.tidy(self.stored)
