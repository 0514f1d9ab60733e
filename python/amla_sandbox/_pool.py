"""The threads of `tool_threads`, which a sandbox shares with its forks and delegates."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from weakref import WeakSet


class ToolPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._users: WeakSet[object] = WeakSet()
        self._reset()
        # When a call last began or ended on one of its threads.
        self.progressed_at = 0.0

    def _reset(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._executor: ThreadPoolExecutor | None = None
        self._busy = 0

    def _locked(self) -> threading.Lock:
        if self._process != os.getpid():
            self._reset()  # A forked process has none of the threads.
        return self._lock

    def join(self, user: object) -> None:
        with self._locked():
            self._users.add(user)

    def leave(self, user: object) -> None:
        """The last user to leave ends the threads. One that is stuck in a tool ends after it."""
        with self._locked():
            self._users.discard(user)
            if self._users or not self._executor:
                return
            executor, self._executor, is_idle = self._executor, None, not self._busy
            executor.shutdown(wait=False, cancel_futures=True)
        if is_idle:
            executor.shutdown()

    def submit(self, function: Callable[[], object]) -> Future[object]:
        with self._locked():
            self._executor = self._executor or ThreadPoolExecutor(self._size, "amla-tool")
            return self._executor.submit(self._call, function)

    def _call(self, function: Callable[[], object]) -> object:
        self._note_progress(1)
        try:
            return function()
        except Exception as error:  # an asyncio future that is given a StopIteration never ends
            return error
        finally:
            self._note_progress(-1)

    def _note_progress(self, change: int) -> None:
        with self._locked():
            self._busy += change
            self.progressed_at = time.monotonic()


class Stopwatch:
    """Times one run's calls from when a thread takes them up, so that queueing does not count."""

    def __init__(self, pool: ToolPool) -> None:
        self.pool = pool
        self._lock = threading.Lock()
        self._began: dict[object, float] = {}

    def start(self, call: object) -> None:
        with self._lock:
            self._began[call] = time.monotonic()

    def stop(self, call: object) -> None:
        with self._lock:
            self._began.pop(call, None)

    def longest(self) -> float:
        """If all calls are queued, how long the pool has been stuck, as it may be for good."""
        with self._lock:
            return time.monotonic() - next(iter(self._began.values()), self.pool.progressed_at)
