"""The threads on which `arun` computes."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache
from queue import Empty, SimpleQueue

# The pool's bookkeeping takes longer than a short run does. So one thread that has done its job
# waits this long for another, in the inbox that it leaves here.
_STANDBY_SECONDS = 0.005
_standing_by: list[SimpleQueue[Job]] = []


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

    def start(self) -> Job:
        try:
            _standing_by.pop().put(self)
        except IndexError:
            inbox: SimpleQueue[Job] = SimpleQueue()
            inbox.put(self)
            _pool().submit(_serve, inbox)
        return self

    def wait(self, seconds: float) -> None:
        """Until it is done, or `wake` is called."""
        try:
            self._wakings.get(timeout=seconds)
        except Empty:
            return

    def wake(self) -> None:
        self._wakings.put(None)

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
        self.wake()


def _do(job: Job, inbox: SimpleQueue[Job]) -> bool:
    """Whether the thread then stands by. That comes first, since another job may soon follow."""
    try:
        job.outcome = job.function()
    except BaseException as error:
        job.outcome = error
    if stands_by := not _standing_by:
        _standing_by.append(inbox)
    job.end()
    return stands_by


def _serve(inbox: SimpleQueue[Job]) -> None:
    while True:
        try:
            if not _do(inbox.get(timeout=_STANDBY_SECONDS), inbox):
                return
        except Empty:
            # If it is not there, somebody has just taken it, and a job is on its way.
            with contextlib.suppress(ValueError):
                _standing_by.remove(inbox)
                return
