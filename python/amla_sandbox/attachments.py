"""The files that a script attaches to its result."""

import base64
from collections.abc import Iterable
from typing import NamedTuple, Self

from . import _native


class Attachment(NamedTuple):
    """`obstacle` says why it should not be sent to a model, if there is a reason."""

    name: str
    media_type: str
    data: bytes
    obstacle: str | None = None

    def __repr__(self) -> str:
        return f"Attachment({self.name!r}, {self.media_type!r}, <{len(self.data)} bytes>)"

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


def read_attachments(attached: bytes) -> list[Attachment]:
    return [Attachment(*fields) for fields in _native.read_attachments(attached)]


class Reply(str):
    """The text for a model. Its `attachments` are those that a model can take."""

    attachments: tuple[Attachment, ...] = ()

    @classmethod
    def of(cls, text: str, attachments: Iterable[Attachment]) -> Self:
        reply = cls(text)
        reply.attachments = tuple(each for each in attachments if not each.obstacle)
        return reply


def attachments_of(reply: str) -> tuple[Attachment, ...]:
    return reply.attachments if isinstance(reply, Reply) else ()
