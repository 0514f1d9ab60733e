"""Where budgets are counted, when the default ledger in this process's memory is not enough."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import threading
from typing import Protocol

_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"AMLL")
_WAIT_SECONDS = 30


class Ledger(Protocol):
    """Counts by key. If a method raises, the call that was being checked is denied."""

    def begin(self) -> None:
        """Keep all other users out until `end`, which the same thread calls."""

    def get(self, key: str) -> int:
        """0 for a key that was never set."""

    def set(self, key: str, count: int) -> None: ...

    def end(self, commit: bool) -> None: ...


class SQLiteLedger:
    """A ledger in a file, for several processes on one machine and across restarts."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        # Only a new file: closing an old one would drop this process's locks on it.
        with contextlib.suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        self._connect()

    def _connect(self) -> None:
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._database = sqlite3.connect(
            self.path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._database.execute("BEGIN IMMEDIATE")
            self._prepare()
            self._database.execute("COMMIT")
        except (sqlite3.DatabaseError, ValueError) as error:
            self._database.close()
            raise ValueError(f"cannot use {self.path} as a ledger: {error}") from None

    def _prepare(self) -> None:
        (application, version, tables) = self._database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (application or tables):
            self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            self._database.execute(f"PRAGMA user_version = {_VERSION}")
            self._database.execute(
                "CREATE TABLE counts (key TEXT PRIMARY KEY, count) WITHOUT ROWID"
            )
        elif application != _APPLICATION_ID:
            raise ValueError("it is another program's database")
        elif version > _VERSION:
            raise ValueError(f"it has format {version}, and this release reads up to {_VERSION}")

    def begin(self) -> None:
        if self._pid != os.getpid():
            self._connect()
        self._lock.acquire()
        try:
            self._database.execute("BEGIN IMMEDIATE")
        except BaseException:
            self._lock.release()
            raise

    def get(self, key: str) -> int:
        row = self._database.execute("SELECT count FROM counts WHERE key = ?", (key,)).fetchone()
        return int(row[0]) if row else 0

    def set(self, key: str, count: int) -> None:
        self._database.execute("REPLACE INTO counts VALUES (?, ?)", (key, count))

    def end(self, commit: bool) -> None:
        try:
            if commit:
                self._database.commit()
        finally:
            try:
                self._database.rollback()
            finally:
                self._lock.release()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def __reduce__(self) -> tuple[type[SQLiteLedger], tuple[str]]:
        return SQLiteLedger, (self.path,)

    def __repr__(self) -> str:
        return f"SQLiteLedger({self.path!r})"
