"""A file that one writer at a time appends to, across processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ._waiting import wait_for

_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _EXCLUSIVE_AT_ONCE = 3
    _LOCK_VIOLATION = 33
    # A lock keeps readers out too, so it is on a byte far past the end.
    _LOCKED_BYTE = 1 << 40

    def _set_lock(fd: int, locked: bool) -> bool:
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(fd))
        overlapped = (ctypes.c_uint64 * 4)(0, 0, _LOCKED_BYTE, 0)
        if locked:
            done = _kernel.LockFileEx(handle, _EXCLUSIVE_AT_ONCE, 0, 1, 0, overlapped)
        else:
            done = _kernel.UnlockFileEx(handle, 0, 1, 0, overlapped)
        if not done and ctypes.get_last_error() != _LOCK_VIOLATION:
            raise ctypes.WinError(ctypes.get_last_error())
        return bool(done)

else:
    import fcntl

    def _set_lock(fd: int, locked: bool) -> bool:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)
        except BlockingIOError:
            return False
        return True


@contextmanager
def locked_file(path: str) -> Iterator[int]:
    """Gives a descriptor. A missing file is made, for its owner alone."""
    fd = os.open(path, _FLAGS, 0o600)
    try:
        wait_for(lambda: _set_lock(fd, True), path)
        try:
            yield fd
        finally:
            # Closing would not unlock it in a child that was forked meanwhile.
            _set_lock(fd, False)
    finally:
        os.close(fd)
