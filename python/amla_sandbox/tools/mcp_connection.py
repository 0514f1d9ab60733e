"""A connection to an MCP server that lasts until it is closed, for callers with no event loop."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from typing import Any

from .._async import schedule
from .definition import Tool
from .mcp_config import HttpServer, ProcessServer

try:
    from mcp import Client, StdioServerParameters, stdio_client
except ImportError as error:
    raise ImportError(
        "connecting to an MCP server needs SDK 2: pip install 'amla-sandbox[mcp]'. "
        "With SDK 1, give from_mcp a session."
    ) from error

_Lister = Callable[[Any, str], Awaitable[list[Tool]]]
_CLOSING_SECONDS = 15


async def _transport(server: Any, stack: AsyncExitStack) -> Any:
    if isinstance(server, ProcessServer):
        server = StdioServerParameters(**vars(server))
    if isinstance(server, StdioServerParameters):
        # In a notebook, sys.stderr is not a file that a process could write to.
        return stdio_client(server, sys.__stderr__ or sys.stderr)
    if not isinstance(server, HttpServer):
        return server
    if server.is_sse:
        from mcp.client.sse import sse_client

        return sse_client(server.url, server.headers)
    from httpx2 import AsyncClient, Timeout
    from mcp.client.streamable_http import streamable_http_client

    # The sandbox's tool_timeout is what bounds a call.
    http = AsyncClient(headers=server.headers, timeout=Timeout(30, read=None))
    return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


class Connection:
    """One task holds it open, because the SDK's contexts must end in the task that began them."""

    def __init__(
        self, name: str, server: Any, lister: _Lister, prefix: str, timeout: float
    ) -> None:
        self._label = f"the MCP server {name!r}" if name else "the MCP server"
        self._listed: Future[list[Tool]] = Future()
        self._closing: Future[None] = Future()
        self._ended = schedule(self._hold(server, lister, prefix, timeout))

    async def _hold(self, server: Any, lister: _Lister, prefix: str, timeout: float) -> None:
        deadline = asyncio.timeout(timeout)
        try:
            async with deadline, AsyncExitStack() as stack:
                closing = asyncio.wrap_future(self._closing)
                closing.add_done_callback(lambda _: self._give_up(deadline))
                client = await stack.enter_async_context(Client(await _transport(server, stack)))
                tools = await lister(client, prefix)
                deadline.reschedule(None)
                self._listed.set_result(tools)
                await closing
        except Exception as error:
            if not self._listed.done():
                reason = f"no answer in {timeout:g} s" if deadline.expired() else _reason(error)
                failure = ConnectionError(f"cannot connect to {self._label}: {reason}")
                failure.__cause__ = error
                self._listed.set_exception(failure)

    def _give_up(self, deadline: asyncio.Timeout) -> None:
        if not self._listed.done() and not deadline.expired():
            deadline.reschedule(0)

    def tools(self) -> list[Tool]:
        return self._listed.result()

    @staticmethod
    def close_all(connections: Iterable[Connection]) -> None:
        ends = []
        for connection in connections:
            connection._closing.set_result(None)
            ends.append(connection._ended)
        wait(ends, _CLOSING_SECONDS)
