"""One session with an MCP server, from connecting until either side ends it."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import Any

from .mcp_config import HttpServer, ProcessServer
from .mcp_listing import Data, list_tools, log

try:
    from httpx2 import AsyncClient, Response, Timeout
    from mcp import Client, StdioServerParameters, stdio_client, types
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS
except ImportError as error:
    raise ImportError(
        "connecting to an MCP server needs SDK 2: pip install 'amla-sandbox[mcp]'. "
        "With SDK 1, give from_mcp a session."
    ) from error

__all__ = ["ConnectionClosedError", "Session", "SessionNotFoundError", "reason"]

_LISTEN_AGAIN_SECONDS = 5


def reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


class _WatchedStream:
    """Reports that a transport has ended, which the SDK shows only by failing the next call."""

    def __init__(self, stream: Any, on_end: Callable[[], object]) -> None:
        self._stream = stream
        self._on_end = on_end

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> Any:
        return aiter(self._stream)

    async def __aenter__(self) -> None:
        await self._stream.__aenter__()

    async def __aexit__(self, *raised: object) -> None:
        self._on_end()
        await self._stream.__aexit__(*raised)


async def _correct_status(response: Response) -> None:
    """The specification refuses an unknown session with 404, but many servers do with 400."""
    if response.status_code == 400 and "mcp-session-id" in response.request.headers:
        body = (await response.aread()).lower()
        if b"session" in body or b"not initialized" in body:
            response.status_code = 404


@contextlib.asynccontextmanager
async def _transport(server: Any, on_end: Callable[[], object]) -> AsyncIterator[Any]:
    async def end_if_refused(response: Response) -> None:
        # The SDK would leave that request, and every later one, waiting.
        if response.is_error:
            on_end()

    def http(on_response: Callable[[Response], Awaitable[None]]) -> AsyncClient:
        # The sandbox's tool_timeout bounds a call, and nothing bounds an idle stream.
        timeout, hooks = Timeout(30, read=None), {"response": [on_response]}
        return AsyncClient(headers=server.headers, timeout=timeout, event_hooks=hooks)

    async with contextlib.AsyncExitStack() as stack:
        if isinstance(server, ProcessServer):
            server = StdioServerParameters(**vars(server))
        if isinstance(server, StdioServerParameters):
            # In a notebook, sys.stderr is not a file that a process could write to.
            opening = stdio_client(server, sys.__stderr__ or sys.stderr)
        elif server.is_sse:
            opening = sse_client(
                server.url, httpx_client_factory=lambda *_, **__: http(end_if_refused)
            )
        else:
            client = await stack.enter_async_context(http(_correct_status))
            opening = streamable_http_client(server.url, http_client=client)
        reader, writer = await stack.enter_async_context(opening)
        yield _WatchedStream(reader, on_end), writer


class Session:
    """One task holds it open, because the SDK's contexts must end in the task that began them.

    on_listed: gets the client and its tools, at first and whenever they have changed.
    """

    def __init__(
        self, server: Any, timeout: float, on_listed: Callable[[Client, list[Data]], None]
    ) -> None:
        self._timeout = timeout
        self._on_listed = on_listed
        self._listing = asyncio.Lock()
        self._is_stale = True
        self._has_news = asyncio.Event()
        self.is_over = False
        self.client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        # It must not keep the context of whichever call happened to need it.
        self.task = asyncio.create_task(self._run(server), context=contextvars.Context())

    def end(self) -> None:
        self.is_over = True
        self._has_news.set()

    async def _run(self, server: Any) -> None:
        failure: BaseException = ConnectionError("it was closed")
        try:
            await self._hold(server)
        except Exception as error:
            failure = error
            # The specification's way to find a server that has only the older transport.
            may_be_sse = isinstance(server, HttpServer) and not server.is_sse
            if may_be_sse and not self.client.done() and not isinstance(error, TimeoutError):
                with contextlib.suppress(Exception):
                    self.is_over = False
                    await self._hold(replace(server, is_sse=True))
        finally:
            self.is_over = True
            if not self.client.done():
                self.client.set_exception(failure)

    async def _hold(self, server: Any) -> None:
        if isinstance(server, ProcessServer | HttpServer | StdioServerParameters):
            server = _transport(server, self.end)
        # Checking a result can take another request, whose failure would look like the call's.
        client = Client(
            server, message_handler=self._on_message, cache=None, validate_tool_results=False
        )
        async with asyncio.timeout(self._timeout) as deadline, client:
            self._is_stale = True
            await self._list(client)
            deadline.reschedule(None)
            self.client.set_result(client)
            listening = asyncio.create_task(self._listen(client))
            try:
                while not self.is_over:
                    await self._has_news.wait()
                    self._has_news.clear()
                    await self.catch_up()
            finally:
                listening.cancel()

    def _note_change(self) -> None:
        self._is_stale = True
        self._has_news.set()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._note_change()

    async def _listen(self, client: Client) -> None:
        """From 2026-07-28 on, a server reports changes only to those who ask."""
        tools = client.server_capabilities.tools
        if client.protocol_version not in MODERN_PROTOCOL_VERSIONS or not tools:
            return
        while tools.list_changed:
            with contextlib.suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    self._note_change()  # One may have come before it listened.
                    async for _ in changes:
                        self._note_change()
            await asyncio.sleep(_LISTEN_AGAIN_SECONDS)

    async def _list(self, client: Client) -> None:
        async with self._listing:
            if self._is_stale:
                self._is_stale = False
                has_tools = client.server_capabilities.tools is not None
                self._on_listed(client, await list_tools(client) if has_tools else [])

    async def catch_up(self) -> None:
        """Reads the tools again, if the server has said that they changed."""
        if self.is_over or not (self._is_stale or self._listing.locked()):
            return
        try:
            async with asyncio.timeout(self._timeout):
                await self._list(self.client.result())
        except Exception as error:
            if not self.is_over:
                log.warning("an MCP server's new tools could not be read: %s", reason(error))
