"""Calling an MCP server's tool."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import ContextVar
from typing import Any

from ..result import ToolError
from .mcp_listing import Data, as_data, is_wrapper
from .mcp_results import read_result

# Gets the progress, the total and a message.
OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]
# From a tool's name to what is told of one call's progress, if anyone listens to this script's.
progress_listener: ContextVar[Callable[[str], OnProgress] | None] = ContextVar(
    "amla_mcp_progress", default=None
)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class Caller:
    """Calls one tool on its session's event loop, from any other."""

    def __init__(self, session: Any, definition: Data, loop: asyncio.AbstractEventLoop) -> None:
        self._session = session
        self._loop = loop
        self._name = definition["name"]
        self._is_wrapped = is_wrapper(definition.get("outputSchema") or {})

    def __call__(self, /, **arguments: object) -> Coroutine[Any, Any, object]:
        return self._dispatch(arguments, _running_loop())

    async def _dispatch(self, arguments: Data, caller: asyncio.AbstractEventLoop | None) -> object:
        if asyncio.get_running_loop() is self._loop:
            return await self._call(arguments)
        if caller is self._loop:
            raise ToolError(
                f"{self._name} was not called: `run` blocks the event loop that its MCP session "
                "needs, so the host must use `await sandbox.arun(...)`"
            )
        if not self._loop.is_running():
            raise ToolError(f"{self._name} was not called: its MCP session has ended")
        call = asyncio.run_coroutine_threadsafe(self._call(arguments), self._loop)
        return await asyncio.wrap_future(call)

    async def _call(self, arguments: Data) -> object:
        listener = progress_listener.get()
        options = {"progress_callback": listener(self._name)} if listener else {}
        try:
            result = as_data(await self._session.call_tool(self._name, arguments, **options))
        except Exception as error:
            if any(kind.__name__ in ("MCPError", "McpError") for kind in type(error).__mro__):
                raise ToolError(f"{self._name}: {error}") from error
            raise
        return read_result(self._name, result, self._is_wrapped)
