"""What `from_mcp` returns."""

from collections.abc import Generator
from typing import Self

from .definition import ChangingTools

CONNECT_SECONDS = 60.0


class McpTools(ChangingTools):
    """Tools, with the connections that `from_mcp` opened for them."""

    def close(self) -> None:
        """Disconnect, and stop the servers that were started."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self
