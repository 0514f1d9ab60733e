"""What the ledgers on database servers have in common."""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from .._waiting import wait_for

# How long the server may be silent, and how long a client that has hung may keep the others out.
PATIENCE_SECONDS = 10
VERSION = 1


class Connection(Protocol):
    def try_to_lock(self) -> bool: ...

    def read(self, key: str) -> int: ...

    def unlock(self, changes: dict[str, int]) -> None:
        """Writes all of the changes or none. It raises if the lock was lost meanwhile."""

    def close(self) -> None: ...


def check_version(found: int) -> None:
    if found > VERSION:
        raise ValueError(f"the ledger has format {found}, and this release reads up to {VERSION}")


@dataclass
class _Process:
    """A process's threads take turns on one connection."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    connection: Connection | None = None
    changes: dict[str, int] = field(default_factory=dict)

    def disconnect(self) -> None:
        connection, self.connection = self.connection, None
        if connection:
            connection.close()


class ServerLedger(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        # By process id, since a child must use neither its parent's connection nor its lock.
        self._processes: dict[int, _Process] = {}

    @abstractmethod
    def _connect(self) -> Connection: ...

    def _here(self) -> _Process:
        pid = os.getpid()
        return self._processes.get(pid) or self._processes.setdefault(pid, _Process())

    def _wait_for(self, attempt: Callable[[], bool]) -> None:
        wait_for(attempt, f"the ledger {self.name!r}")

    def _try_to_lock(self) -> bool:
        here = self._here()
        if here.connection:
            try:
                return here.connection.try_to_lock()
            except Exception:
                # The server may have restarted since the last call, and nothing is written yet.
                here.disconnect()
        here.connection = self._connect()
        return here.connection.try_to_lock()

    def begin(self) -> None:
        here = self._here()
        self._wait_for(lambda: here.turn.acquire(timeout=0.05))
        try:
            self._wait_for(self._try_to_lock)
        except BaseException:
            here.disconnect()
            here.turn.release()
            raise
        here.changes = {}

    def get(self, key: str) -> int:
        here = self._here()
        assert here.connection
        return here.changes[key] if key in here.changes else here.connection.read(key)

    def set(self, key: str, count: int) -> None:
        self._here().changes[key] = count

    def end(self, commit: bool) -> None:
        here = self._here()
        assert here.connection
        try:
            here.connection.unlock(here.changes if commit else {})
        except BaseException:
            here.disconnect()
            raise
        finally:
            here.turn.release()

    def close(self) -> None:
        """Disconnect. A later call connects again."""
        here = self._here()
        with here.turn:
            here.disconnect()

    def __repr__(self) -> str:
        # Without the URL, which may hold a password.
        return f"{type(self).__name__}(name={self.name!r})"
