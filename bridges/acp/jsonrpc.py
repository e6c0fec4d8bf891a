"""JSON-RPC 2.0: what a line means, and which error code a failure has."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from actors import wire
from actors.errors import NeedsLogin, NotFound, Refused
from actors.framing import MAX_LINE
from actors.view import Json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
AUTH_REQUIRED = -32000
NOT_FOUND = -32002

Id = int | str | None


class RpcError(Refused):
    def __init__(self, code: int, message: str, id: Id = None) -> None:
        super().__init__(message)
        self.code, self.id = code, id


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    params: Any
    id: Id
    wants_reply: bool  # otherwise it is a notification


@dataclass(frozen=True, slots=True)
class Response:
    id: Id
    result: Json | None  # None: an error


def parse(line: bytes | None) -> Request | Response:
    if line is None:
        raise RpcError(INVALID_REQUEST, f"That message is over {MAX_LINE >> 20} MB. Attach less.")
    try:
        message = wire.loads(line)
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"That line is not JSON: {error}") from None
    if not isinstance(message, dict) or type(id := message.get("id")) not in (int, str, type(None)):
        raise RpcError(INVALID_REQUEST, "Send one JSON object a line, whose id is an integer or a string.")
    match message:
        case {"method": str(method)}:
            return Request(method, message.get("params") or {}, id, "id" in message)
        case {"result": result}:
            return Response(id, result if isinstance(result, dict) else {})
        case {"error": _}:
            return Response(id, None)
    raise RpcError(INVALID_REQUEST, "That message has no method, result or error.", id)


def error_of(failure: Refused | ValidationError) -> Json:
    """Zed shows `data` raw beside the message, so there is none."""
    if isinstance(failure, ValidationError):
        problem = failure.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "params"
        return {"code": INVALID_PARAMS, "message": f"{where}: {problem['msg'].removeprefix('Value error, ')}"}
    codes: dict[type, int] = {NeedsLogin: AUTH_REQUIRED, NotFound: NOT_FOUND}
    code = failure.code if isinstance(failure, RpcError) else codes.get(type(failure), INTERNAL_ERROR)
    return {"code": code, "message": str(failure)}
