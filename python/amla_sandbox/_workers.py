"""The threads on which `arun` computes."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache
from queue import Empty, SimpleQueue
from time import monotonic

from ._native import hand_over

# The pool's bookkeeping takes longer than a short run does. So one thread that has done its job
# waits this long for another, in the inbox that it leaves here.
_STANDBY_SECONDS = 0.005
_standing_by: list[_Inbox] = []


class _Inbox:
    def __init__(self) -> None:
        self.jobs: SimpleQueue[Job] = SimpleQueue()
        self.flag = bytearray(1)


class _Spinner:
    """Waking a thread also takes longer than a short run, so each side first spins on a flag.

    That is wasted on long runs, or with no spare core, so after a miss it rests for some turns.
    """

    def __init__(self, microseconds: int) -> None:
        self._microseconds = microseconds
        self._rests = 0

    def hand_over(self, given: bytearray, awaited: bytearray) -> bool:
        if self._rests > 0:
            self._rests -= 1
            given[0] = 1
            return False
        has_come = hand_over(given, awaited, self._microseconds)
        self._rests = 0 if has_come else 32
        return has_come


_caller, _worker = _Spinner(300), _Spinner(200)


@cache
def _pool() -> Executor:
    """Not the loop's own, whose few threads a slow tool or script would use up."""
    return ThreadPoolExecutor(max_workers=512, thread_name_prefix="amla-run")


def _forget_threads() -> None:
    _pool.cache_clear()
    _standing_by.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


class Job:
    """A function that is being called on one of the threads."""

    outcome: float | BaseException | None = None

    def __init__(self, function: Callable[[], float | None]) -> None:
        self.function = function
        self.is_done = False
        self._lock = threading.Lock()
        self._next: Callable[[], object] | None = None
        self._wakings: SimpleQueue[None] = SimpleQueue()
        self.flag = bytearray(1)

    def start(self, will_wait: bool = False) -> Job:
        try:
            self._inbox = _standing_by.pop()
        except IndexError:
            self._inbox = _Inbox()
            self._inbox.jobs.put(self)
            _pool().submit(_serve, self._inbox)
        else:
            self._inbox.jobs.put(self)
        self._inbox.flag[0] = not will_wait
        return self

    def wait(self, seconds: float) -> None:
        """Until it is done, or `wake` is called."""
        end = monotonic() + seconds
        if not _caller.hand_over(self._inbox.flag, self.flag):
            with contextlib.suppress(Empty):
                self._wakings.get(timeout=max(end - monotonic(), 0))

    def wake(self) -> None:
        self._wakings.put(None)
        self.flag[0] = 1

    def then(self, action: Callable[[], object]) -> None:
        """Does this once it is done, on either thread, in place of any earlier such action."""
        with self._lock:
            if not self.is_done:
                self._next = action
                return
        action()

    def end(self) -> None:
        with self._lock:
            self.is_done = True
        # Nobody is left to hear if this fails, as it does when the loop has been closed.
        if self._next:
            with contextlib.suppress(Exception):
                self._next()
        self._wakings.put(None)


def _do(job: Job, inbox: _Inbox) -> bool:
    """Whether the thread then stands by. That comes first, since another job may soon follow."""
    try:
        job.outcome = job.function()
    except BaseException as error:
        job.outcome = error
    inbox.flag[0] = 0
    if stands_by := not _standing_by:
        _standing_by.append(inbox)
    job.end()
    if stands_by:
        _worker.hand_over(job.flag, inbox.flag)
    job.flag[0] = 1
    return stands_by


def _serve(inbox: _Inbox) -> None:
    while True:
        try:
            if not _do(inbox.jobs.get(timeout=_STANDBY_SECONDS), inbox):
                return
        except Empty:
            # If it is not there, somebody has just taken it, and a job is on its way.
            with contextlib.suppress(ValueError):
                _standing_by.remove(inbox)
                return
