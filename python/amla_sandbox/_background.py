"""What a run waits for: async tools, tools on threads, and time."""

from _queue import Empty, SimpleQueue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Awaitable, Callable
    from concurrent.futures import Future
    from typing import Any

    from ._setup import Setup

    Deliver = Callable[[object], None]


class Background:
    def __init__(self) -> None:
        # `arun` sets these two. Otherwise coroutines run on a loop that all sandboxes share.
        self.loop: AbstractEventLoop | None = None
        self.on_wake: Callable[[], object] | None = None
        self._running: dict[Future[object], Deliver] = {}
        self._finished: SimpleQueue[Future[object] | None] = SimpleQueue()

    def start(self, awaitable: "Any", deliver: "Deliver") -> None:
        """`deliver` gets the result or the exception, on the thread that drives the run."""
        from ._async import schedule

        future = schedule(awaitable, self.loop)
        self._running[future] = deliver
        future.add_done_callback(self.wake)

    def in_thread(self, setup: "Setup", *call: "Any") -> "Awaitable[object]":
        from ._async import call_in_pool

        return call_in_pool(setup.pool(), lambda: setup.call(*call))

    def wake(self, finished: "Future[object] | None" = None) -> None:
        self._finished.put(finished)
        if self.on_wake:
            self.on_wake()

    def is_busy(self) -> bool:
        return bool(self._running)

    def _take(self, future: "Future[object] | None") -> None:
        if future and (deliver := self._running.pop(future, None)):
            deliver(InterruptedError() if future.cancelled() else future.result())

    def deliver(self) -> None:
        while not self._finished.empty():
            self._take(self._finished.get())

    def wait(self, seconds: float) -> None:
        try:
            finished = self._finished.get(timeout=seconds)
        except Empty:
            return
        self._take(finished)

    def cancel(self) -> None:
        self.on_wake = None
        while self._running:
            self._running.popitem()[0].cancel()
