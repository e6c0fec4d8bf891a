"""A line from the editor, until it is done with."""

import os
from dataclasses import dataclass, field

import trio

from actors.view import Json
from bridges.acp import params
from bridges.acp.jsonrpc import INVALID_PARAMS, Request, RpcError
from bridges.acp.peer import Peer
from bridges.link import Line


@dataclass(slots=True)
class Call:
    peer: Peer
    line: Line
    request: Request = Request("", {}, None, wants_reply=False)  # noqa: RUF009 (frozen)
    arrived: float = field(default_factory=trio.current_time)
    finished: bool = False

    @property
    def session(self) -> str:
        return params.Session.model_validate(self.request.params).session_id

    @property
    def workspace(self) -> params.Workspace:
        return params.Workspace.model_validate(self.request.params)

    @property
    def new_workspace(self) -> params.Workspace:
        """A stored thread can be read without its folder, but a new one needs it."""
        if not os.path.isdir(cwd := self.workspace.cwd):
            raise RpcError(INVALID_PARAMS, f"The folder {cwd} does not exist. Restore it, or open another.")
        return self.workspace

    def finish(self, **response: Json) -> None:
        """Only the first time counts."""
        if not self.finished:
            self.finished = True
            if self.request.wants_reply:
                self.peer.post(id=self.request.id, **response)
            self.peer.done(self.line.number)
