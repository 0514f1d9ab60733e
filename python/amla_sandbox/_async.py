"""Everything that needs asyncio."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache

from ._run import Run

_lock = threading.Lock()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One lasting loop, because a tool's clients are tied to the loop they first ran on."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="amla-tools", daemon=True).start()
    return loop


@cache
def _workers() -> Executor:
    """Not the loop's own, whose few threads a slow tool or script would use up."""
    return ThreadPoolExecutor(max_workers=512, thread_name_prefix="amla-run")


def _forget_threads() -> None:
    _shared_loop.cache_clear()
    _workers.cache_clear()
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


def schedule(
    awaitable: Awaitable[object], loop: asyncio.AbstractEventLoop | None
) -> Future[object]:
    """The future's result is the awaitable's, or what it raised."""
    if loop is None:
        with _lock:
            loop = _shared_loop()
        with contextlib.suppress(RuntimeError):
            if asyncio.get_running_loop() is loop:
                # An async tool called `run`, and so is blocking the shared loop.
                return _workers().submit(asyncio.run, _outcome(awaitable))
    return asyncio.run_coroutine_threadsafe(_outcome(awaitable), loop)


async def call_in_pool(pool: Executor, function: Callable[[], object]) -> object:
    def call() -> object:
        try:
            return function()
        except Exception as error:  # a future that is given a StopIteration never ends
            return error

    value = await asyncio.wrap_future(pool.submit(contextvars.copy_context().run, call))
    return await value if inspect.isawaitable(value) else value


async def drive(run: Run, begin: Callable[[], object], finish: Callable[[bool], object]) -> None:
    """Calls `begin` and advances the run, off the loop's thread. Then `finish` gets whether the run
    was left unfinished by an exception; after a cancellation, that may be once a tool has returned.
    """
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    background = run.waiter()
    background.loop = loop
    background.on_wake = lambda: woken.is_set() or loop.call_soon_threadsafe(woken.set)
    context = contextvars.copy_context()

    def first() -> float | None:
        begin()
        return run.advance()

    work = _workers().submit(context.run, first)
    try:
        while (seconds := await asyncio.wrap_future(work)) is not None:
            timer = loop.call_later(seconds, woken.set)
            await woken.wait()
            timer.cancel()
            woken.clear()
            work = _workers().submit(context.run, run.advance)
    except BaseException:
        run.cancel()
        work.add_done_callback(lambda _: finish(True))
        raise
    background.loop = background.on_wake = None
    finish(False)
