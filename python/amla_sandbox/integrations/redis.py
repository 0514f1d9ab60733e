"""A ledger on Redis, for many machines."""

from __future__ import annotations

import contextlib
import secrets
from functools import partial
from itertools import chain
from typing import Any

from .server_ledger import PATIENCE_SECONDS, VERSION, ServerLedger, check_version

try:
    import redis
except ImportError as error:
    raise ImportError(f'{error}; run: pip install "amla-sandbox[redis]"') from error

_LOCK = """
if redis.call('hexists', KEYS[1], 'format') == 0 then
  return redis.error_reply('ERR the ledger has been deleted')
end
return redis.call('set', KEYS[2], ARGV[1], 'nx', 'px', ARGV[2])"""
# A lock expires, so that a dead client cannot keep it. One that was only slow must then not write.
_UNLOCK = """
if redis.call('get', KEYS[2]) ~= ARGV[1] then
  return redis.error_reply('ERR the lock on the ledger has expired')
end
for i = 2, #ARGV, 2 do redis.call('hset', KEYS[1], ARGV[i], ARGV[i + 1]) end
for i = 2, #ARGV, 2 do
  if ARGV[i + 1] == '0' then redis.call('hdel', KEYS[1], ARGV[i]) end
end
redis.call('del', KEYS[2])"""


class _Connection:
    def __init__(self, url: str, name: str) -> None:
        self._server: Any = redis.Redis.from_url(
            url, socket_timeout=PATIENCE_SECONDS, socket_connect_timeout=PATIENCE_SECONDS
        )
        self._counts, self._lock = f"{{{name}}}:counts", f"{{{name}}}:lock"
        self._owner = ""

    def check_server(self) -> None:
        facts = self._server.info()
        if not facts.get("aof_enabled"):
            danger = "lose counts in a crash; start it with `appendonly yes`"
        elif facts.get("maxmemory") and facts.get("maxmemory_policy") != "noeviction":
            danger = "evict keys; set `maxmemory-policy noeviction`"
        else:
            return
        raise ValueError(f"this Redis server could {danger}, or pass check_server=False")

    def create(self) -> None:
        self._server.hsetnx(self._counts, "format", VERSION)
        check_version(self.read("format"))

    def _run(self, script: str, *values: object) -> object:
        return self._server.eval(script, 2, self._counts, self._lock, self._owner, *values)

    def try_to_lock(self) -> bool:
        self._owner = secrets.token_hex(16)
        return bool(self._run(_LOCK, PATIENCE_SECONDS * 1000))

    def read(self, key: str) -> int:
        return int(self._server.hget(self._counts, key) or 0)

    def unlock(self, changes: dict[str, int]) -> None:
        self._run(_UNLOCK, *chain.from_iterable(changes.items()))

    def close(self) -> None:
        self._server.close()


class RedisLedger(ServerLedger):
    """url: a `redis://`, `rediss://` or `unix://` URL.
    name: what its two keys begin with, in braces.
    check_server: refuse a server that is set up so that it could forget what was spent.
    """

    def __init__(self, url: str, name: str = "amla_ledger", *, check_server: bool = True) -> None:
        super().__init__(name)
        self._url, self._checks_server = url, check_server
        try:
            with contextlib.closing(self._connect()) as connection:
                if check_server:
                    connection.check_server()
                connection.create()
        except redis.RedisError as error:
            raise ValueError(f"cannot use Redis as a ledger: {error}") from None

    def _connect(self) -> _Connection:
        return _Connection(self._url, self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(RedisLedger, check_server=self._checks_server), (self._url, self.name)
