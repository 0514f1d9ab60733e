"""Where budgets and decisions are kept, when this process's memory is not enough."""

from __future__ import annotations

import contextlib
import logging
import os
import sqlite3
import sys
import threading
from typing import Protocol
from weakref import WeakSet

from ._waiting import wait_for

_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"AMLL")

# SQLite's record of which files it has locked is shared by the whole process, and a child inherits
# it. So a fork waits until no thread is inside SQLite, and the child closes every connection.
_in_sqlite = threading.RLock()
_open_ledgers: WeakSet[SQLiteLedger] = WeakSet()


class Ledger(Protocol):
    """Counts by key. If a method raises, the call that was being checked is denied."""

    def begin(self) -> None:
        """Keep all other users out until `end`, which the same thread calls."""

    def get(self, key: str) -> int:
        """0 for a key that was never set."""

    def set(self, key: str, count: int) -> None: ...

    def end(self, commit: bool) -> None: ...


def _connect(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        database.execute("BEGIN EXCLUSIVE")
        (application, version, tables) = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (application or tables):
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {_VERSION}")
            database.execute("CREATE TABLE counts (key TEXT PRIMARY KEY, count) WITHOUT ROWID")
        elif application != _APPLICATION_ID:
            raise ValueError("it is another program's database")
        elif version > _VERSION:
            raise ValueError(f"it has format {version}, and this release reads up to {_VERSION}")
        database.commit()
    except BaseException:
        database.close()
        raise
    return database


class SQLiteLedger:
    """A ledger in a file, for several processes on one machine and across restarts."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        # Only a new file: closing an old one would drop this process's locks on it.
        with contextlib.suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        self._database: sqlite3.Connection | None = None
        self._changes: dict[str, int] = {}
        self._is_closed = False
        try:
            self.begin()
        except (sqlite3.DatabaseError, ValueError) as error:
            raise ValueError(f"cannot use {self.path} as a ledger: {error}") from None
        self.end(True)

    def _try_to_begin(self) -> bool:
        with _in_sqlite:
            if self._is_closed:
                raise ValueError("the ledger is closed")
            try:
                database = self._database = self._database or _connect(self.path)
                _open_ledgers.add(self)
                if database.in_transaction:
                    return False
                # Exclusive, so that the commit has nobody to wait for.
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                return False
            self._changes = {}
            return True

    def begin(self) -> None:
        wait_for(self._try_to_begin, self.path)

    def get(self, key: str) -> int:
        if key in self._changes:
            return self._changes[key]
        with _in_sqlite:
            assert self._database
            row = self._database.execute("SELECT count FROM counts WHERE key = ?", [key]).fetchone()
        return int(row[0]) if row else 0

    # Nothing is written before `end`, or a child's closing would roll back its parent's journal.
    def set(self, key: str, count: int) -> None:
        self._changes[key] = count

    def end(self, commit: bool) -> None:
        with _in_sqlite:
            assert self._database
            try:
                if commit:
                    rows = self._changes.items()
                    self._database.executemany("REPLACE INTO counts VALUES (?, ?)", rows)
                    emptied = [[key] for key, count in rows if not count]
                    self._database.executemany("DELETE FROM counts WHERE key = ?", emptied)
                    self._database.commit()
            finally:
                self._database.rollback()

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _try_to_close(self) -> bool:
        with _in_sqlite:
            if not (self._database and self._database.in_transaction):
                self._disconnect()
                self._is_closed = True
            return self._is_closed

    def close(self) -> None:
        wait_for(self._try_to_close, self.path)

    @staticmethod
    def reset_after_fork() -> None:
        """Only for `os.register_at_fork`: a child must not use its parent's connections."""
        for ledger in _open_ledgers:
            ledger._disconnect()
        _in_sqlite.release()

    def __reduce__(self) -> tuple[type[SQLiteLedger], tuple[str]]:
        return SQLiteLedger, (self.path,)

    def __repr__(self) -> str:
        return f"SQLiteLedger({self.path!r})"


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_in_sqlite.acquire,
        after_in_parent=_in_sqlite.release,
        after_in_child=SQLiteLedger.reset_after_fork,
    )


def state_folder() -> str:
    chosen = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(chosen):
        local = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
        chosen = local or os.path.expanduser("~/.local/state")
    return os.path.join(chosen, "amla-sandbox")


class _MachineLedger(threading.local):
    """Keeps the decisions of sandboxes that were given no ledger. It is seldom used, so each
    transaction opens the file anew.
    """

    _ledger: Ledger

    def begin(self) -> None:
        folder = state_folder()
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            self._ledger = SQLiteLedger(os.path.join(folder, "decisions.sqlite"))
        except (InterruptedError, TimeoutError):
            raise
        except (OSError, ValueError) as error:
            # That one has another id, so what is saved now cannot be decided anywhere else.
            message = "decisions are kept only in this process, as %s cannot be used: %s"
            logging.getLogger("amla_sandbox").warning(message, folder, error)
            self._ledger = _in_memory.setdefault(os.getpid(), _MemoryLedger())
        self._ledger.begin()

    def get(self, key: str) -> int:
        return self._ledger.get(key)

    def set(self, key: str, count: int) -> None:
        self._ledger.set(key, count)

    def end(self, commit: bool) -> None:
        self._ledger.end(commit)
        if isinstance(self._ledger, SQLiteLedger):
            self._ledger.close()


class _MemoryLedger:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, int] = {}

    def begin(self) -> None:
        self._lock.acquire()

    def get(self, key: str) -> int:
        return self._counts.get(key, 0)

    def set(self, key: str, count: int) -> None:
        self._counts[key] = count

    def end(self, commit: bool) -> None:
        self._lock.release()


_in_memory: dict[int, _MemoryLedger] = {}
machine_ledger = _MachineLedger()
