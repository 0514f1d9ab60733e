"""The tools of MCP servers."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterable, Mapping
from typing import Any

from .declared import Handlers
from .mcp_caller import Caller
from .mcp_listing import as_data, list_tools, make_tool, offered, usable
from .mcp_tools import CONNECT_SECONDS, McpTools

__all__ = ["McpTools", "from_mcp"]


def from_mcp(
    source: Any,
    *,
    prefix: str | None = None,
    handlers: Handlers | None = None,
    connect_timeout: float = CONNECT_SECONDS,
) -> Any:
    """The tools of an MCP server as McpTools, each named `prefix.name` if there is a prefix.

    `source` is one of these:
    - a connected Client or ClientSession, of SDK 1 or 2. The result must then be awaited.
    - an `mcpServers` configuration, or the path of one. Each server's name is a prefix, and
      its `policy` holds in every sandbox that is given the tools.
    - a URL, StdioServerParameters or a server object, to connect to.
    - what `list_tools` gave. Calls go to `handlers`, or else to the sandbox's `tool_handler`.

    The connections that this opens are made again when they end, and their changes of tools are
    followed. A server that cannot be reached is left out until it can, unless none can.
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
    from .mcp_config import HttpServer, read_policy, read_servers
    from .mcp_servers import ServerTools

    if isinstance(source, str) and source.startswith(("http://", "https://")):
        source = HttpServer(source)
    if not isinstance(source, str | os.PathLike | Mapping):
        return ServerTools({"": source}, prefix, timeout)
    policy = read_policy(source)
    return ServerTools(read_servers(source), prefix, timeout, policy)


def _from_definitions(
    definitions: Iterable[Any], prefix: str | None, handlers: Handlers
) -> McpTools:
    listed = [as_data(definition) for definition in definitions]
    if unknown := set(handlers) - {definition.get("name") for definition in listed}:
        raise ValueError(f"there are handlers for {sorted(unknown)}, but no such tools")
    tools = (make_tool(d, prefix, handlers.get(d.get("name", ""))) for d in offered(listed))
    return McpTools(usable(tools))


async def _from_session(session: Any, prefix: str | None) -> McpTools:
    loop, listed = asyncio.get_running_loop(), await list_tools(session)
    return McpTools(usable(make_tool(d, prefix, Caller(session, d, loop)) for d in listed))
