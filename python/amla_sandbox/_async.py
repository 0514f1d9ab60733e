"""The loops and threads on which tools are carried out."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import cache

from ._pool import Stopwatch

_Report = Callable[[object], object]

_lock = threading.Lock()
_thread = threading.local()


@cache
def _lasting_loop(depth: int) -> asyncio.AbstractEventLoop:
    def serve() -> None:
        _thread.depth = depth + 1
        loop.run_forever()

    loop = asyncio.new_event_loop()
    threading.Thread(target=serve, name="amla-tools", daemon=True).start()
    return loop


def shared_loop() -> asyncio.AbstractEventLoop:
    """One lasting loop, because a tool's clients are tied to the loop they first ran on. An async
    tool that calls `run` blocks that loop, and so gets the next.
    """
    with _lock:
        return _lasting_loop(getattr(_thread, "depth", 0))


def _forget_threads() -> None:
    _lasting_loop.cache_clear()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_threads
    )


async def _outcome(awaitable: Awaitable[object]) -> object:
    try:
        return await awaitable
    except (Exception, KeyboardInterrupt, SystemExit) as error:
        return error


def schedule(awaitable: Awaitable[object]) -> Future[object]:
    """Runs it on the shared loop. The future's result is the awaitable's, or what it raised."""
    return asyncio.run_coroutine_threadsafe(_outcome(awaitable), shared_loop())


class Tasks:
    """Runs awaitables on a loop for another thread. Those added together wake the loop once."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self._unstarted: deque[tuple[Awaitable[object], _Report, contextvars.Context]] = deque()
        self._running: dict[asyncio.Task[object], tuple[Awaitable[object], _Report]] = {}
        self._is_due = False

    def add(self, awaitable: Awaitable[object], report: _Report) -> None:
        """`report` gets the result or the exception, on the loop's thread."""
        self._unstarted.append((awaitable, report, contextvars.copy_context()))
        if not self._is_due:
            self._is_due = True
            self.loop.call_soon_threadsafe(self._start)

    def cancel(self) -> None:
        with contextlib.suppress(RuntimeError):  # a closed loop runs nothing
            self.loop.call_soon_threadsafe(self._cancel)

    def _start(self) -> None:
        self._is_due = False
        while self._unstarted:
            awaitable, report, context = self._unstarted.popleft()
            task = self.loop.create_task(_outcome(awaitable), context=context)
            self._running[task] = awaitable, report
            task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[object]) -> None:
        awaitable, report = self._running.pop(task)
        if task.cancelled() and inspect.iscoroutine(awaitable):
            awaitable.close()  # it may never have begun
        report(InterruptedError() if task.cancelled() else task.result())

    def _cancel(self) -> None:
        for task in self._running:
            task.cancel()


async def call_in_pool(stopwatch: Stopwatch, function: Callable[[], object]) -> object:
    context = contextvars.copy_context()

    def call() -> object:
        stopwatch.start(call)
        return context.run(function)

    try:
        value = await asyncio.wrap_future(stopwatch.pool.submit(call))
        return await value if inspect.isawaitable(value) else value
    finally:
        stopwatch.stop(call)
