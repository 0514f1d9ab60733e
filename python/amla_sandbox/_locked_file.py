"""A file that one writer at a time appends to, across processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _EXCLUSIVE = 2
    # A lock keeps readers out too, so it is on a byte far past the end.
    _LOCKED_BYTE = 1 << 40

    def _set_lock(fd: int, locked: bool) -> None:
        # msvcrt.locking would wait a second at a time, and give up after ten.
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(fd))
        overlapped = (ctypes.c_uint64 * 4)(0, 0, _LOCKED_BYTE, 0)
        if locked:
            done = _kernel.LockFileEx(handle, _EXCLUSIVE, 0, 1, 0, overlapped)
        else:
            done = _kernel.UnlockFileEx(handle, 0, 1, 0, overlapped)
        if not done:
            raise ctypes.WinError(ctypes.get_last_error())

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
