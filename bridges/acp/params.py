"""The parameters of a client's requests. Fields that a newer client adds are ignored."""

import os
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from actors.view import Json
from actors.wire import Wire


def _absolute(path: str) -> str:
    if not os.path.isabs(path) or "\0" in path:
        raise ValueError(f"{path!r} must be an absolute path")
    return os.path.normpath(path)


Absolute = Annotated[str, AfterValidator(_absolute)]


class Params(Wire):
    model_config = ConfigDict(serialize_by_alias=True)


class Initialize(Params):
    protocol_version: int
    client_capabilities: Json | None = None
    client_info: Json | None = None

    def capability(self, *path: str) -> Any:
        value: Any = self.client_capabilities
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def has(self, *path: str) -> bool:
        """ACP says yes with `true` or with an object, even an empty one."""
        return self.capability(*path) not in (None, False)

    @cached_property
    def name(self) -> str:
        info = self.client_info or {}
        return str(info.get("title") or info.get("name") or "ACP client")

    @property
    def is_zed(self) -> bool:
        return (self.client_info or {}).get("name") == "zed"


class Pair(Params):
    name: str
    value: str


class McpServer(Params):
    name: str
    type: str = "stdio"
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[Pair, ...] = ()
    url: str = ""
    headers: tuple[Pair, ...] = ()


class Workspace(Params):
    cwd: Absolute
    additional_directories: list[Absolute] | None = None
    mcp_servers: list[McpServer] | None = None


class Session(Params):
    session_id: str


class Listing(Params):
    cwd: Absolute | None = None
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,40}$")] | None = None


class TextBlock(Params):
    type: Literal["text"]
    text: str


class ImageBlock(Params):
    type: Literal["image"]
    data: str
    mime_type: str


class LinkBlock(Params):
    type: Literal["resource_link"]
    uri: str
    name: str = ""


class Resource(Params):
    uri: str
    text: str | None = None
    blob: str = ""
    mime_type: str | None = None


class ResourceBlock(Params):
    type: Literal["resource"]
    resource: Resource


Block = TextBlock | ImageBlock | LinkBlock | ResourceBlock


class Prompting(Params):
    prompt: list[Annotated[Block, Field(discriminator="type")]]


class Choice(Params):
    config_id: Literal["model", "thinking", "approve"]
    value: str


class Mode(Params):
    mode_id: str


class ModelChoice(Params):
    model_id: str


class Title(Params):
    title: str
