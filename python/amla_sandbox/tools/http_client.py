"""Requests, made by aiohttp under the rules of host/gate/http."""

from __future__ import annotations

import asyncio
import errno
import socket
import weakref
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Mapping
from functools import partial
from ssl import SSLContext
from typing import Any, NamedTuple

from .. import _native
from .._async import shared_loop
from .._failures import ToolDenial
from .._runtime import plain
from ..result import ToolError

try:
    import aiohttp
    from yarl import URL
except ImportError as error:
    raise ImportError("HTTP needs an extra: pip install 'amla-sandbox[http]'") from error

Headers = Mapping[str, str] | Mapping[str, Mapping[str, str]]
# By loop and by prefix, since a connection was checked only for the prefix that it was made for.
_Sessions = dict[tuple[asyncio.AbstractEventLoop, str], aiohttp.ClientSession]

TIMEOUT = 60.0
MAX_SIZE = 64 << 20
_CONNECTIONS = 100
# Only a few bodies at a time may grow past this, so that many requests cannot fill the memory.
_SMALL_SIZE, _LARGE_AT_ONCE = 1 << 20, 3
_HEADER_SIZE_MAX = 64 << 10


class Response(NamedTuple):
    """Without secrets. `head` is the http tool's result, but for the body."""

    head: dict[str, Any]
    body: bytes


class _RefusedAddress(OSError):
    pass


def _open_socket(rules: _native.Http, prefix: str, target: tuple[Any, ...]) -> socket.socket:
    """aiohttp calls this with each address just before it connects to it."""
    family, kind, protocol, _, address = target
    try:
        _native.http_check_address(rules, prefix, address[0])
    except ValueError as refusal:
        raise _RefusedAddress(errno.EACCES, str(refusal)) from None
    return socket.socket(family, kind, protocol)


async def _only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """After these errors aiohttp would repeat a PUT or a DELETE, which the gate allowed once."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        if isinstance(error, aiohttp.ClientConnectorError):
            raise
        raise aiohttp.ClientConnectionError from None


def _close(sessions: _Sessions) -> None:
    for (loop, _), session in sessions.items():
        loop.call_soon_threadsafe(_start_closing, loop, session)


def _start_closing(loop: asyncio.AbstractEventLoop, session: aiohttp.ClientSession) -> None:
    loop.create_task(session.close())


def _unmasked(value: Any) -> object:
    """pydantic would write a SecretStr as asterisks."""
    return value.get_secret_value() if hasattr(value, "get_secret_value") else plain(value)


def _listed(given: Iterable[str] | str) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _explain(error: Exception, url: URL, timeout: float) -> ToolError:
    """In words of our own, since aiohttp's may quote headers. Scripts' clients read the code."""
    place = f"{url.host} port {url.port}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "it is not valid")
        return ToolError(f"ECERT: the certificate of {place} was refused: {reason}")
    if isinstance(error, aiohttp.ClientSSLError):
        return ToolError(f"ETLS: no secure connection could be made to {place}")
    if isinstance(error, aiohttp.ClientConnectorDNSError | UnicodeError):
        return ToolError(f"ENOTFOUND: could not resolve {url.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, _RefusedAddress):
            return ToolDenial(f"http was denied: {error.os_error.strerror}")
        return ToolError(f"ECONNREFUSED: could not connect to {place}")
    if isinstance(error, TimeoutError):
        return ToolError(f"ETIMEDOUT: {place} took longer than the limit of {timeout:g} s")
    if isinstance(error, aiohttp.InvalidURL):
        return ToolError("EINVAL: the URL's host is not valid")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.ClientPayloadError):
        return ToolError(f"EPROTO: the response from {place} is cut short or not valid")
    return ToolError(f"ECONNRESET: {place} closed the connection without a response")


class Client:
    """Keeps connections open. It keeps no cookies, so that sandboxes can share it."""

    def __init__(
        self,
        urls: Iterable[str] | str,
        methods: Iterable[str],
        headers: Headers | None,
        allow_private: bool | Iterable[str],
        timeout: float,
        max_size: int,
        ssl_context: SSLContext | None,
    ) -> None:
        if not (timeout > 0 and max_size > 0):
            raise ValueError("timeout and max_size must be above 0")
        settings = {
            "urls": _listed(urls),
            "methods": [method.upper() for method in _listed(methods)],
            "headers": headers,
            "allow_private": (
                allow_private if isinstance(allow_private, bool) else _listed(allow_private)
            ),
        }
        self.rules = _native.new_http(_native.dumps(settings, _unmasked))
        self._given = (*settings.values(), timeout, max_size, ssl_context)
        self._timeout, self._max_size, self._ssl_context = timeout, max_size, ssl_context
        self._sessions: _Sessions = {}
        self._large = defaultdict[object, asyncio.Semaphore](
            partial(asyncio.Semaphore, _LARGE_AT_ONCE)
        )
        weakref.finalize(self, _close, self._sessions)

    def __reduce__(self) -> tuple[object, ...]:
        return Client, self._given

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> Awaitable[Response]:
        """Follows no redirect. It can be awaited on any loop."""
        call = _native.dumps({"method": method, "url": url, "headers": headers}, plain)
        try:
            request = _native.http_prepare(self.rules, call)
            request["url"] = URL(request["url"], encoded=True)
            request["url"].port  # noqa: B018, since yarl checks it only now
        except ValueError as error:
            raise ToolError(f"EINVAL: {error}") from None
        return self._run_on(shared_loop(), method, request, body)

    async def _run_on(
        self, loop: asyncio.AbstractEventLoop, method: str, request: Any, body: bytes | None
    ) -> Response:
        """Connections belong to a loop, and the caller's may end at any time."""
        exchange = self._exchange(method, request, body)
        try:
            if loop is asyncio.get_running_loop():
                return await exchange
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(exchange, loop))
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            failure = _explain(error, request["url"], self._timeout)
        # Raised here, it has no context. That would hold the request's headers.
        raise failure

    def _session(self, prefix: str) -> aiohttp.ClientSession:
        key = asyncio.get_running_loop(), prefix
        if key not in self._sessions:
            connector = aiohttp.TCPConnector(
                ssl=self._ssl_context or True,
                limit=_CONNECTIONS,
                resolver=aiohttp.ThreadedResolver(),
                socket_factory=partial(_open_socket, self.rules, prefix),
            )
            self._sessions[key] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": "amla-sandbox"},
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type"),
                timeout=aiohttp.ClientTimeout(total=self._timeout),
                max_line_size=_HEADER_SIZE_MAX,
                max_field_size=_HEADER_SIZE_MAX,
            )
        return self._sessions[key]

    async def _exchange(self, method: str, request: Any, body: bytes | None) -> Response:
        async with self._session(request["prefix"]).request(
            method,
            request["url"],
            headers=request["headers"],
            data=body,
            allow_redirects=False,
            middlewares=() if method in ("GET", "HEAD") else (_only_once,),
            auto_decompress=request["decodes"],
        ) as response:
            has_body = method != "HEAD" and response.status != 304
            data = _native.http_scrub(self.rules, await self._read(response) if has_body else b"")
        fields = b"".join(b"%b\n%b\n" % pair for pair in response.raw_headers)
        size = len(data) if has_body else -1
        reason = (response.reason or "").encode(errors="replace")
        head = {
            "status": response.status,
            "reason": _native.http_scrub(self.rules, reason).decode(errors="replace"),
            "version": "{}.{}".format(*response.version or (1, 1)),
            "url": str(request["url"]),
        }
        return Response(
            head | _native.http_headers(self.rules, fields, size, request["decodes"]), data
        )

    @staticmethod
    async def _read_into(data: bytearray, response: aiohttp.ClientResponse, most: int) -> bool:
        """Whether the body has ended before it passed that size."""
        while len(data) <= most:
            if not (chunk := await response.content.readany()):
                return True
            data += chunk
        return False

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        data = bytearray()
        if (response.content_length or 0) <= self._max_size:
            if await self._read_into(data, response, min(_SMALL_SIZE, self._max_size)):
                return bytes(data)
            async with self._large[asyncio.get_running_loop()]:
                if await self._read_into(data, response, self._max_size):
                    return bytes(data)
        raise ToolError(f"EFBIG: the response is larger than the limit of {self._max_size} bytes")
