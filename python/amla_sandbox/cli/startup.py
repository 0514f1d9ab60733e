"""Starting sooner."""

import gc
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


@contextmanager
def importing() -> "Iterator[None]":
    """What is imported lasts, so the collector need not look at it: now, later, or at the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
