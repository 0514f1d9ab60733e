"""Driving a run from a coroutine."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable
from typing import Any

from ._async import workers
from ._background import Background
from ._run import Run

# A worker waits this long for an answer before it hands the waiting back to the loop.
_LINGER_SECONDS = 0.002


def _tell(future: asyncio.Future[Any], outcome: object) -> None:
    if not future.done():
        future.set_result(outcome)


async def _sleep(background: Background, seconds: float) -> None:
    loop = asyncio.get_running_loop()
    woken = loop.create_future()
    timer = loop.call_later(seconds, _tell, woken, None)
    background.on_wake = lambda: loop.call_soon_threadsafe(_tell, woken, None)
    try:
        if not background.has_news():
            await woken
    finally:
        background.on_wake = None
        timer.cancel()


async def drive(run: Run, begin: Callable[[], object], finish: Callable[[bool], object]) -> None:
    """Calls `begin` and advances the run, off the loop's thread. Then `finish` gets whether the run
    was left unfinished by an exception; after a cancellation, that may be once a tool has returned.
    """
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    background = run.waiter()
    background.loop = loop

    # Not through wrap_future, which adds a third to the cost of changing threads.
    def work(first: Callable[[], object], told: asyncio.Future[Any]) -> None:
        outcome: object
        try:
            context.run(first)
            outcome = context.run(run.drive, _LINGER_SECONDS)
        except BaseException as error:
            outcome = error
        loop.call_soon_threadsafe(_tell, told, outcome)

    told = loop.create_future()
    working = workers().submit(work, begin, told)
    try:
        while (outcome := await told) is not None:
            if isinstance(outcome, BaseException):
                raise outcome
            await _sleep(background, outcome)
            told = loop.create_future()
            working = workers().submit(work, lambda: None, told)
    except BaseException:
        run.cancel()
        working.add_done_callback(lambda _: finish(True))
        raise
    background.loop = None
    finish(False)
