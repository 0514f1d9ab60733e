"""From an MCP server's list of tools to ours."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .. import _native
from .declared import is_for_apps_only
from .definition import Tool

Data = dict[str, Any]
_MOST_PAGES = 10_000
_INVALID_PARAMS = -32602
_NOT_FLAT = re.compile("[.:-]")

log = logging.getLogger("amla_sandbox")


def as_data(message: Any) -> Data:
    """The protocol's own form, which is the same for every version of the SDK."""
    if isinstance(message, Mapping):
        return dict(message)
    data: Data = message.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return data


async def list_tools(session: Any) -> list[Data]:
    page = as_data(await session.list_tools())
    definitions: list[Data] = page["tools"]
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
            page = as_data(await session.list_tools(**_page_argument(session, cursor)))
        except Exception as error:
            if cursor or getattr(getattr(error, "error", None), "code", None) != _INVALID_PARAMS:
                raise
            break
        if not cursor and all(tool in definitions for tool in page["tools"]):
            break
        definitions += page["tools"]
    return offered(definitions)


def offered(definitions: Iterable[Data]) -> list[Data]:
    """Those for a model. A name that must be changed comes last, so that it takes no other's."""
    kept = (d for d in definitions if not is_for_apps_only(d.get("_meta")))
    return sorted(kept, key=lambda d: not re.fullmatch(r"[\w.:-]+", str(d.get("name")), re.ASCII))


def _page_argument(session: Any, cursor: str) -> Data:
    from inspect import signature

    if "params" not in signature(session.list_tools).parameters:
        return {"cursor": cursor}
    from mcp.types import PaginatedRequestParams

    return {"params": PaginatedRequestParams(cursor=cursor)}


def make_tool(definition: Data, prefix: str | None, function: Callable[..., Any] | None) -> Tool:
    if not isinstance(definition.get("name"), str) or "inputSchema" not in definition:
        raise ValueError(f"an MCP tool has a name and an inputSchema, not {list(definition)}")
    parts = re.split(r"[./]", definition["name"])
    name = ".".join(re.sub(r"[^\w:-]", "_", part, flags=re.ASCII) or "_" for part in parts)
    returns = definition.get("outputSchema")
    if returns and is_wrapper(returns):
        returns = {"$defs": returns.get("$defs", {}), **returns["properties"]["result"]}
    description = definition.get("description") or definition.get("title") or ""
    full_name = f"{prefix}.{name}" if prefix else name
    tool = Tool(full_name, function, description, definition["inputSchema"], returns)
    tool.interface.may_collide = True
    return tool


def usable(tools: Iterable[Tool]) -> list[Tool]:
    """Without those that a sandbox would refuse, and in the order that tells the rest apart."""
    by_name: dict[str, Tool] = {}
    for tool in tools:
        try:
            if tool.name in by_name:
                raise ValueError("another tool has that name")
            _native.new_tools(json.dumps([{"name": tool.name}]).encode())
            by_name[tool.name] = tool
        except ValueError as error:
            log.warning("the MCP tool %r is left out: %s", tool.name[:200], error)
    # Of get_user and get-user, the first must have the name in JavaScript that is its own.
    flat_names, later = set(), {}
    for name in sorted(by_name, key=lambda name: len(_NOT_FLAT.findall(name))):
        if (flat := _NOT_FLAT.sub("_", name)) in flat_names:
            later[name] = by_name.pop(name)
        flat_names.add(flat)
    return [*by_name.values(), *later.values()]


def is_wrapper(schema: Data) -> bool:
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
