"""A file that one writer at a time appends to, across processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    import msvcrt
    import time

    # A lock keeps readers out too, so it is on a byte far past the end.
    _LOCKED_BYTE = 1 << 40

    def _set_lock(fd: int, locked: bool) -> None:
        os.lseek(fd, _LOCKED_BYTE, os.SEEK_SET)
        while True:
            try:
                # The mode that waits does so a second at a time, and gives up after ten.
                return msvcrt.locking(fd, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
            except PermissionError:
                if not locked:
                    raise
                time.sleep(0.001)

else:
    import fcntl

    def _set_lock(fd: int, locked: bool) -> None:
        fcntl.flock(fd, fcntl.LOCK_EX if locked else fcntl.LOCK_UN)


@contextmanager
def locked_file(path: str) -> Iterator[int]:
    """Gives a descriptor. A missing file is made, for its owner alone."""
    fd = os.open(path, _FLAGS, 0o600)
    try:
        _set_lock(fd, True)
        try:
            yield fd
        finally:
            # Closing would not unlock it in a child that was forked meanwhile.
            _set_lock(fd, False)
    finally:
        os.close(fd)
