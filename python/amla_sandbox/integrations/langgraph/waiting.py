"""Lets one coroutine serve both `invoke` and `ainvoke`."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Blocking:
    """Never suspends, so `finish` can run a coroutine that awaits nothing else."""

    async def call(self, owner: object, method: str, *arguments: object, **named: object) -> Any:
        """Calls `method`, whose async twin has an "a" in front."""
        return getattr(owner, method)(*arguments, **named)

    async def compute(self, function: Callable[[], T]) -> T:
        return function()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class OnLoop(Blocking):
    async def call(self, owner: object, method: str, *arguments: object, **named: object) -> Any:
        return await getattr(owner, "a" + method)(*arguments, **named)

    async def compute(self, function: Callable[[], T]) -> T:
        return await asyncio.to_thread(function)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


BLOCKING, ON_LOOP = Blocking(), OnLoop()


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as ended:
        value: T = ended.value
        return value
    raise RuntimeError("a blocking call was suspended")


def patience(seconds: float = 0.5) -> list[float]:
    """Growing pauses, for something that another thread is about to do."""
    return [seconds / 2**halvings for halvings in range(9, 0, -1)]
