"""A budget ledger that a whole Ray cluster shares."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from .._waiting import wait_for

_WAIT_SECONDS = 120
_POLL_SECONDS = 0.05
_MOST_GUESSES = 64
_NAME = "the Ray ledger"


class _Counts:
    """The actor. Its lock is a lease, because a holder can be killed.

    A holder whose lease was taken over cannot commit, so being slow denies a call but never
    overspends.
    """

    def __init__(self, lease: float) -> None:
        self._lease = lease
        self._counts: dict[str, int] = {}
        self._ticket = 0
        self._expires = 0.0
        self._queue = asyncio.Lock()
        self._released = asyncio.Event()

    async def begin(self, keys: list[str]) -> tuple[int, dict[str, int]]:
        async with self._queue:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._released.wait(), self._expires - time.monotonic())
            self._released.clear()
            self._ticket += 1
            self._expires = time.monotonic() + self._lease
            return self._ticket, {key: self._counts.get(key, 0) for key in keys}

    async def get(self, key: str) -> int:
        return self._counts.get(key, 0)

    async def end(self, ticket: int, changes: dict[str, int]) -> bool:
        if ticket != self._ticket:
            return False
        self._counts.update(changes)
        self._released.set()
        return True


class RayLedger:
    """Counts in one actor, which lives as long as the ledger that made it. Copies share it.

    If the actor is lost, calls with a budget are denied: it never starts again from zero.
    lease: the seconds for which a worker that dies while it counts holds up the others.
    """

    def __init__(self, lease: float = 5.0) -> None:
        if not ray.is_initialized():
            ray.init()
        # Beside its owner, so that losing a worker's machine does not lose it.
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
        counts: Any = ray.remote(_Counts)
        self.__setstate__(counts.options(num_cpus=0, scheduling_strategy=here).remote(lease))

    def __getstate__(self) -> object:
        return self._actor

    def __setstate__(self, actor: Any) -> None:
        self._actor = actor
        self._lock = threading.Lock()
        self._ticket = 0
        self._known: dict[str, int] = {}
        self._changes: dict[str, int] = {}

    def begin(self) -> None:
        wait_for(lambda: self._lock.acquire(timeout=_POLL_SECONDS), _NAME, _WAIT_SECONDS)
        try:
            # The latest keys are likely to be wanted again, and each saves a round trip.
            guesses = list(self._known)[-_MOST_GUESSES:]
            reply = self._actor.begin.remote(guesses)
            wait_for(lambda: ray.wait([reply], timeout=_POLL_SECONDS)[0], _NAME, _WAIT_SECONDS)
            self._ticket, self._known = ray.get(reply)
            self._changes = {}
        except BaseException:
            self._lock.release()
            raise

    def get(self, key: str) -> int:
        if key not in self._known:
            self._known[key] = ray.get(self._actor.get.remote(key), timeout=_WAIT_SECONDS)
        return self._known[key]

    def set(self, key: str, count: int) -> None:
        self._known[key] = self._changes[key] = count

    def end(self, commit: bool) -> None:
        try:
            reply = self._actor.end.remote(self._ticket, self._changes if commit else {})
            if not ray.get(reply, timeout=_WAIT_SECONDS) and commit:
                raise TimeoutError("the ledger's lease ran out before this change was committed")
        finally:
            self._lock.release()
