"""A connection to an MCP server that lasts until it is closed, through any number of sessions."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from .._async import shared_loop
from ..result import ToolError
from .mcp_listing import Data, log
from .mcp_session import ConnectionClosedError, Session, SessionNotFoundError, reason

_LONGEST_PAUSE = 300


class Connection:
    """All but `close` runs on `loop`. `on_change` is told when the tools have changed."""

    def __init__(
        self, name: str, server: Any, timeout: float, on_change: Callable[[], None]
    ) -> None:
        self._label = f"the MCP server {name!r}" if name else "the MCP server"
        self._server = server
        self._timeout = timeout
        self._on_change = on_change
        self._session: Session | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False
        self.definitions: list[Data] = []
        self.instructions: str | None = None
        self.may_change = True
        self.first_attempt: Future[None] = Future()
        self.loop = shared_loop()
        self._starting = asyncio.run_coroutine_threadsafe(self._start(), self.loop)

    async def _start(self) -> None:
        """Until it has listed its tools, there is no call that would make it try again."""
        pause = 1
        while not self._is_closed:
            try:
                await self._connect()
            except ConnectionError as error:
                if not self.first_attempt.done():
                    self.first_attempt.set_exception(error)
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
            else:
                if not self.first_attempt.done():
                    self.first_attempt.set_result(None)
                return

    async def _connect(self) -> Session:
        if self._session is None or self._session.is_over:
            self._session = Session(self._server, self._timeout, self._take_listing)
            self._tasks.add(self._session.task)
            self._session.task.add_done_callback(self._tasks.discard)
        session = self._session
        try:
            await asyncio.shield(session.client)
        except Exception as error:
            is_late = isinstance(error, TimeoutError)
            why = f"no answer in {self._timeout:g} s" if is_late else reason(error)
            raise ConnectionError(f"cannot connect to {self._label}: {why}") from error
        return session

    def _take_listing(self, client: Any, definitions: list[Data]) -> None:
        tools = client.server_capabilities.tools
        self.may_change = bool(tools and tools.list_changed)
        if (definitions, client.instructions) != (self.definitions, self.instructions):
            self.definitions, self.instructions = definitions, client.instructions
            self._on_change()

    async def call_tool(self, name: str, arguments: Data, **options: Any) -> object:
        try:
            return await self._call_once(name, arguments, options)
        except SessionNotFoundError:
            # The server turned it away unread, so this alone is safe to send again.
            return await self._call_once(name, arguments, options)

    async def _call_once(self, name: str, arguments: Data, options: Data) -> object:
        if self._is_closed:
            raise ToolError(f"{name} was not called: its MCP session has ended")
        try:
            session = await self._connect()
        except ConnectionError as error:
            # The reason may hold a URL with a key, which is not for the script.
            log.warning("%s", error)
            raise ToolError(f"{name} was not called: {self._label} cannot be reached") from error
        if all(definition["name"] != name for definition in self.definitions):
            raise ToolError(f"{name} was not called: {self._label} no longer has it")
        try:
            result = await session.client.result().call_tool(name, arguments, **options)
        except SessionNotFoundError:
            session.end()
            raise
        except ConnectionClosedError as error:
            raise ToolError(
                f"{name}: Connection closed before {self._label} answered. The call may have run, "
                "so it was not sent again"
            ) from error
        # If this call changed the tools, the next script should have them.
        await session.catch_up()
        return result

    def close(self) -> Future[None]:
        self._is_closed = True
        self._starting.cancel()
        return asyncio.run_coroutine_threadsafe(self._close(), self.loop)

    async def _close(self) -> None:
        if session := self._session:
            session.end()
            if not session.client.done():
                session.client.cancel()
                session.task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
