"""What stands in for the network."""

import errno
import os
from typing import NoReturn

ADVICE = (
    "this sandbox has no network: it reaches the outside only through its tools, "
    "which print(list_tools()) shows"
)
HTTP_ADVICE = f"{ADVICE}. The operator can allow URLs with http_tool([URL]) or --allow-url URL"


def refuse(kind: type[OSError] = OSError) -> NoReturn:
    raise kind(errno.ENETUNREACH, ADVICE)


class PipeEnd:
    """As much of a socket as an event loop needs to wake itself."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def fileno(self) -> int:
        return self._descriptor

    def setblocking(self, blocks: bool) -> None:
        os.set_blocking(self._descriptor, blocks)

    def recv(self, size: int) -> bytes:
        return os.read(self._descriptor, size)

    def send(self, data: bytes) -> int:
        return os.write(self._descriptor, data)

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1


def pipe_pair() -> tuple[PipeEnd, PipeEnd]:
    reader, writer = os.pipe()
    return PipeEnd(reader), PipeEnd(writer)
