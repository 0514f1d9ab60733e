"""A ledger on PostgreSQL, for many machines."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from .server_ledger import PATIENCE_SECONDS, VERSION, ServerLedger, check_version

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.sql import SQL, Identifier
except ImportError as error:
    raise ImportError(f'{error}; run: pip install "amla-sandbox[postgres]"') from error

_NETWORK: dict[str, Any] = {
    "connect_timeout": PATIENCE_SECONDS,
    "tcp_user_timeout": PATIENCE_SECONDS * 1000,
    "keepalives_idle": PATIENCE_SECONDS,
    "keepalives_interval": 1,
}
# The wait for the lock is short, so that a cancelled run is noticed between two tries.
_LOCK = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = 100;
SET LOCAL statement_timeout = '{PATIENCE_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE_SECONDS}s';
SELECT FROM {{table}} WHERE key = 'format' FOR UPDATE"""
_CREATE = f"""CREATE TABLE IF NOT EXISTS {{table}}
(key text PRIMARY KEY, count numeric(20) NOT NULL);
INSERT INTO {{table}} VALUES ('format', {VERSION}) ON CONFLICT DO NOTHING"""
_WRITE = """WITH changes (key, count) AS (SELECT * FROM unnest(%s::text[], %s::numeric[])),
emptied AS (DELETE FROM {table} WHERE key IN (SELECT key FROM changes WHERE count = 0))
INSERT INTO {table} SELECT * FROM changes WHERE count > 0
ON CONFLICT (key) DO UPDATE SET count = excluded.count"""


class _Connection:
    """The lock is that of the row which holds the format, so vacuuming is never kept out."""

    def __init__(self, url: str, name: str) -> None:
        self._table = Identifier(*name.split("."))
        settings: dict[str, Any] = _NETWORK | conninfo_to_dict(url)
        # Nothing is prepared, so that a pooler may give each transaction another session.
        self._database = psycopg.connect(autocommit=True, prepare_threshold=None, **settings)

    def _execute(self, text: str, *values: object) -> psycopg.Cursor[Any]:
        return self._database.execute(SQL(text).format(table=self._table), values or None)

    def create(self) -> None:
        """Only if it is missing, since the right to use a table is not the right to make one."""
        with self._database.transaction():
            self._execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            name = self._table.as_string()
            self._execute("SELECT pg_advisory_xact_lock(hashtext(%s))", name)
            if self._execute("SELECT to_regclass(%s)", name).fetchone() == (None,):
                self._execute(_CREATE)
        try:
            version = self.read("format")
        except psycopg.errors.UndefinedColumn:
            version = 0
        if not version:
            raise ValueError(f"the table {name} is not a ledger")
        check_version(version)

    def try_to_lock(self) -> bool:
        try:
            results = self._execute(_LOCK)
        except (psycopg.errors.LockNotAvailable, psycopg.errors.QueryCanceled):
            self._execute("ROLLBACK")
            return False
        while results.nextset():
            pass
        if not results.rowcount:
            raise ValueError("the ledger's table has been emptied")
        return True

    def read(self, key: str) -> int:
        row = self._execute("SELECT count FROM {table} WHERE key = %s", key).fetchone()
        return int(row[0]) if row else 0

    def unlock(self, changes: dict[str, int]) -> None:
        if changes:
            self._execute(_WRITE, list(changes), list(map(str, changes.values())))
        self._execute("COMMIT" if changes else "ROLLBACK")

    def close(self) -> None:
        self._database.close()


class PostgresLedger(ServerLedger):
    """url: a `postgresql://` URL, or any other connection string of libpq's.
    name: its table, with a schema if you like. It is made if it is missing.
    """

    def __init__(self, url: str, name: str = "amla_ledger") -> None:
        if not re.fullmatch(r"(\w{1,63}\.)?\w{1,63}", name, re.ASCII):
            raise ValueError(f"a ledger's name is that of a table, not {name!r}")
        super().__init__(name)
        self._url = url
        try:
            with contextlib.closing(self._connect()) as connection:
                connection.create()
        except psycopg.Error as error:
            raise ValueError(f"cannot use PostgreSQL as a ledger: {error}") from None

    def _connect(self) -> _Connection:
        return _Connection(self._url, self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return PostgresLedger, (self._url, self.name)
