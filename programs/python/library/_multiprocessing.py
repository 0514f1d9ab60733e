"""The locks of `multiprocessing`, for its ThreadPool and queues. They reach no other process."""

import threading

SEMAPHORE = 1  # the other kind is a recursive lock

flags: dict[str, int] = {}


def sem_unlink(name: str) -> None:
    """They have no names to remove."""


class SemLock:
    SEM_VALUE_MAX = 2**31 - 1
    name = None

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue, self.handle = kind, maxvalue, id(self)
        self._semaphore = threading.Semaphore(value)
        self._owner = self._depth = 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        is_again = self.kind != SEMAPHORE and self._is_mine()
        if not is_again and not self._semaphore.acquire(block, timeout if block else None):
            return False
        self._owner = threading.get_ident()
        self._depth += 1
        return True

    def release(self) -> None:
        if self.kind != SEMAPHORE and not self._is_mine():
            raise AssertionError("attempt to release recursive lock not owned by thread")
        if self._get_value() >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self._depth -= 1
        if self.kind == SEMAPHORE or self._depth == 0:
            self._semaphore.release()

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._depth

    def _get_value(self) -> int:
        return self._semaphore._value

    def _is_mine(self) -> bool:
        return self._depth > 0 and self._owner == threading.get_ident()

    def _is_zero(self) -> bool:
        return self._get_value() == 0
