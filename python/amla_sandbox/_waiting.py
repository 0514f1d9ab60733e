"""Waiting for a ledger or a log that somebody else has locked, in a way that `cancel` can end."""

import time
from collections.abc import Callable

from ._native import should_stop_waiting

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.00005, 0.004


def wait_for(attempt: Callable[[], object], what: str, seconds: float = 30) -> None:
    """Repeats `attempt` until it gives something true."""
    deadline, pause = time.monotonic() + seconds, _SHORTEST_PAUSE
    while not attempt():
        if should_stop_waiting():
            raise InterruptedError(f"the run was cancelled while {what} was locked")
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} has been locked for {seconds} seconds")
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
