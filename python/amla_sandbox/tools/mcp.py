"""The tools of MCP servers."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping
from typing import Any, Self

from ..result import ToolError
from .declared import Handlers, is_for_apps_only
from .definition import Tool
from .mcp_results import read_result

_Data = dict[str, Any]
_MOST_PAGES = 10_000
_CONNECT_SECONDS = 60.0
_INVALID_PARAMS = -32602


class McpTools(list[Tool]):
    """Tools, with the connections that `from_mcp` opened for them."""

    def __init__(
        self, tools: Iterable[Tool] = (), connections: contextlib.ExitStack | None = None
    ) -> None:
        super().__init__(tools)
        self._connections = connections or contextlib.ExitStack()

    def close(self) -> None:
        """Disconnect, and stop the servers that were started."""
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self


def from_mcp(
    source: Any,
    *,
    prefix: str | None = None,
    handlers: Handlers | None = None,
    connect_timeout: float = _CONNECT_SECONDS,
) -> Any:
    """The tools of an MCP server as McpTools, each named `prefix.name` if there is a prefix.

    `source` is one of these:
    - a connected Client or ClientSession, of SDK 1 or 2. The result must then be awaited.
    - an `mcpServers` configuration, or the path of one. Each server's name is a prefix, and
      its `policy` holds in every sandbox that is given the tools.
    - a URL, StdioServerParameters or a server object, to connect to.
    - what `list_tools` gave. Calls go to `handlers`, or else to the sandbox's `tool_handler`.
    """
    if isinstance(source, list | tuple) or isinstance(getattr(source, "tools", None), list):
        return _from_definitions(getattr(source, "tools", source), prefix, handlers or {})
    if isinstance(source, Mapping) and isinstance(source.get("tools"), list):
        return _from_definitions(source["tools"], prefix, handlers or {})
    if handlers:
        raise ValueError("handlers are for definitions; a server runs its own tools")
    if hasattr(source, "call_tool") and not hasattr(source, "run"):
        return _from_session(source, prefix)
    return _connect(source, prefix, connect_timeout)


def _connect(source: Any, prefix: str | None, timeout: float) -> McpTools:
    from .mcp_config import read_policy, read_servers
    from .mcp_policy import FilePolicy

    is_url = isinstance(source, str) and source.startswith(("http://", "https://"))
    if is_url or not isinstance(source, str | os.PathLike | Mapping):
        return connect({"": source}, prefix, timeout)
    policy = read_policy(source)
    tools = connect(read_servers(source), prefix, timeout)
    if policy is not None:
        carried = FilePolicy(policy)
        for tool in tools:
            carried.govern(tool, tool.name.removeprefix(f"{prefix}." if prefix else ""))
    return tools


def connect(
    servers: Mapping[str, Any], prefix: str | None = None, timeout: float = _CONNECT_SECONDS
) -> McpTools:
    """The tools of these servers, by name, under no policy."""
    from .mcp_connection import Connection

    connections = []
    with contextlib.ExitStack() as opened:
        # All start before any is waited for.
        for name, server in servers.items():
            names = ".".join(filter(None, (prefix, re.sub(r"[^\w-]", "_", name, flags=re.ASCII))))
            connections.append(Connection(name, server, _from_session, names, timeout))
        opened.callback(Connection.close_all, connections)
        tools = [tool for connection in connections for tool in connection.tools()]
        return McpTools(tools, opened.pop_all())


def _as_data(message: Any) -> _Data:
    """The protocol's own form, which is the same for every version of the SDK."""
    if isinstance(message, Mapping):
        return dict(message)
    data: _Data = message.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return data


def _from_definitions(
    definitions: Iterable[Any], prefix: str | None, handlers: Handlers
) -> McpTools:
    listed = [_as_data(definition) for definition in definitions]
    if unknown := set(handlers) - {definition.get("name") for definition in listed}:
        raise ValueError(f"there are handlers for {sorted(unknown)}, but no such tools")
    offered = (d for d in listed if not is_for_apps_only(d.get("_meta")))
    return McpTools(_make_tool(d, prefix, handlers.get(d.get("name", ""))) for d in offered)


async def _from_session(session: Any, prefix: str | None) -> McpTools:
    return McpTools(
        _make_tool(definition, prefix, _Caller(session, definition))
        for definition in await _list_tools(session)
        if not is_for_apps_only(definition.get("_meta"))
    )


async def _list_tools(session: Any) -> list[_Data]:
    page = _as_data(await session.list_tools())
    definitions: list[_Data] = page["tools"]
    seen: set[str] = set()
    pages = 0
    while (cursor := page.get("nextCursor")) is not None:
        if (cursor and cursor in seen) or pages == _MOST_PAGES:
            raise ValueError("the server's list of tools never ends")
        seen.add(cursor)
        pages += 1
        # An empty cursor is a cursor, but some servers end their list with one. Asked for that
        # page, they start again or refuse.
        try:
            page = _as_data(await session.list_tools(**_page_argument(session, cursor)))
        except Exception as error:
            if cursor or getattr(getattr(error, "error", None), "code", None) != _INVALID_PARAMS:
                raise
            break
        if not cursor and all(tool in definitions for tool in page["tools"]):
            break
        definitions += page["tools"]
    return definitions


def _page_argument(session: Any, cursor: str) -> _Data:
    from inspect import signature

    if "params" not in signature(session.list_tools).parameters:
        return {"cursor": cursor}
    from mcp.types import PaginatedRequestParams

    return {"params": PaginatedRequestParams(cursor=cursor)}


def _make_tool(definition: _Data, prefix: str | None, function: Callable[..., Any] | None) -> Tool:
    if not isinstance(definition.get("name"), str) or "inputSchema" not in definition:
        raise ValueError(f"an MCP tool has a name and an inputSchema, not {list(definition)}")
    parts = re.split(r"[./]", definition["name"])
    name = ".".join(re.sub(r"[^\w:-]", "_", part, flags=re.ASCII) or "_" for part in parts)
    returns = definition.get("outputSchema")
    if returns and _is_wrapper(returns):
        returns = {"$defs": returns.get("$defs", {}), **returns["properties"]["result"]}
    description = definition.get("description") or definition.get("title") or ""
    full_name = f"{prefix}.{name}" if prefix else name
    return Tool(full_name, function, description, definition["inputSchema"], returns)


def _is_wrapper(schema: _Data) -> bool:
    """Whether this is the object in which servers send a result that is not one.

    A class of the server's own has its name as a title; a wrapper has none, or "TOOLOutput".
    """
    properties = schema.get("properties") or {}
    return (
        list(properties) == schema.get("required") == ["result"]
        and isinstance(properties["result"], dict)
        and not schema.get("additionalProperties")
        and str(schema.get("title", "Output")).endswith("Output")
    )


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class _Caller:
    """Calls one tool on its session's event loop, from any other."""

    def __init__(self, session: Any, definition: _Data) -> None:
        self._session = session
        self._loop = asyncio.get_running_loop()
        self._name = definition["name"]
        self._is_wrapped = _is_wrapper(definition.get("outputSchema") or {})

    def __call__(self, /, **arguments: object) -> Coroutine[Any, Any, object]:
        return self._dispatch(arguments, _running_loop())

    async def _dispatch(self, arguments: _Data, caller: asyncio.AbstractEventLoop | None) -> object:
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

    async def _call(self, arguments: _Data) -> object:
        try:
            result = _as_data(await self._session.call_tool(self._name, arguments))
        except Exception as error:
            if any(kind.__name__ in ("MCPError", "McpError") for kind in type(error).__mro__):
                raise ToolError(f"{self._name}: {error}") from error
            raise
        return read_result(self._name, result, self._is_wrapped)
