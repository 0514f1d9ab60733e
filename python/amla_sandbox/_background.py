"""What a run waits for: async tools, tools on threads, and time."""

from _queue import Empty, SimpleQueue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Awaitable, Callable
    from typing import Any

    from ._async import Tasks
    from ._pool import Stopwatch, ToolPool

    Deliver = Callable[[object], None]


class Background:
    def __init__(self) -> None:
        # `arun` sets these three. Otherwise coroutines run on a loop that all sandboxes share.
        self.loop: AbstractEventLoop | None = None
        self.on_wake: Callable[[], object] | None = None
        self.on_start: Callable[[], object] | None = None
        self.stopwatch: Stopwatch | None = None
        self._tasks: Tasks | None = None
        self._awaited = 0
        self._finished: SimpleQueue[tuple[Deliver, object] | None] = SimpleQueue()

    def start(self, awaitable: "Any", deliver: "Deliver") -> None:
        """`deliver` gets the result or the exception, on the thread that drives the run."""
        # The loop changes only while the run is paused, and so awaits nothing.
        if not self._tasks or not self._awaited:
            from ._async import Tasks, shared_loop

            self._tasks = Tasks(self.loop or shared_loop())
        self._awaited += 1
        self._tasks.add(awaitable, lambda outcome: self.wake((deliver, outcome)))
        if on_start := self.on_start:
            on_start()

    def in_thread(
        self, pool: "ToolPool", function: "Callable[..., object]", *arguments: object
    ) -> "Awaitable[object]":
        from ._async import call_in_pool
        from ._pool import Stopwatch

        self.stopwatch = self.stopwatch or Stopwatch(pool)
        return call_in_pool(self.stopwatch, lambda: function(*arguments))

    def wake(self, finished: "tuple[Deliver, object] | None" = None) -> None:
        self._finished.put(finished)
        if on_wake := self.on_wake:
            self.on_wake = None
            on_wake()

    def is_busy(self) -> bool:
        return self._awaited > 0

    def has_news(self) -> bool:
        return not self._finished.empty()

    def _take(self, finished: "tuple[Deliver, object] | None") -> None:
        if finished and self._awaited:
            self._awaited -= 1
            deliver, outcome = finished
            deliver(outcome)

    def deliver(self) -> None:
        while self.has_news():
            self._take(self._finished.get())

    def wait(self, seconds: float) -> bool:
        """False if nothing came in that time."""
        try:
            finished = self._finished.get(timeout=seconds)
        except Empty:
            return False
        self._take(finished)
        return True

    def cancel(self) -> None:
        if self._tasks and self._awaited:
            self._tasks.cancel()
        self._awaited = 0
