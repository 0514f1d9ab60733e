"""Driving a run from a coroutine."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable

from ._background import Background
from ._run import Run
from ._workers import Job

# A worker waits this long for an answer before it hands the waiting back to the loop.
_LINGER_SECONDS = 0.002
# Going through the loop's selector takes longer than a short run does, so the loop's thread waits
# this long for one. It does not if there are others, since many would together hold it up for long.
_BLOCK_SECONDS = 0.0005

_driven: set[Run] = set()


def _tell(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


async def _sleep(background: Background, seconds: float) -> None:
    loop = asyncio.get_running_loop()
    woken = loop.create_future()
    timer = loop.call_later(seconds, _tell, woken)
    background.on_wake = lambda: loop.call_soon_threadsafe(_tell, woken)
    try:
        if not background.has_news():
            await woken
    finally:
        background.on_wake = None
        timer.cancel()


async def _outcome_of(job: Job) -> float | None:
    """The loop gets a turn even if the job is done: for its other tasks, and for `on_output`."""
    if job.is_done:
        await asyncio.sleep(0)
    else:
        loop = asyncio.get_running_loop()
        told = loop.create_future()
        job.then(lambda: loop.call_soon_threadsafe(_tell, told))
        await told
    if isinstance(job.outcome, BaseException):
        raise job.outcome
    return job.outcome


async def drive(run: Run, begin: Callable[[], object], finish: Callable[[bool], object]) -> None:
    """Calls `begin` and advances the run, off the loop's thread. Then `finish` gets whether the run
    was left unfinished by an exception; after a cancellation, that may be once a tool has returned.
    """
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    background = run.waiter()
    background.loop = loop

    def go_on() -> float | None:
        return context.run(run.drive, _LINGER_SECONDS)

    def start() -> float | None:
        context.run(begin)
        return go_on()

    job = Job(start)
    background.on_start = job.wake
    is_alone = not _driven
    job.start(will_wait=is_alone)
    try:
        _driven.add(run)
        if is_alone:
            job.wait(_BLOCK_SECONDS)
        background.on_start = None
        while (seconds := await _outcome_of(job)) is not None:
            await _sleep(background, seconds)
            job = Job(go_on).start()
    except BaseException:
        run.cancel()
        job.then(lambda: finish(True))
        raise
    finally:
        _driven.discard(run)
    background.loop = None
    finish(False)
