"""Tools that are declared in OpenAI's or Anthropic's format, without code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .definition import Tool

Handlers = Mapping[str, Callable[..., Any]]
_NO_PARAMETERS = {"type": "object", "properties": {}, "additionalProperties": False}


def from_openai_tools(definitions: Iterable[Any], handlers: Handlers | None = None) -> list[Tool]:
    """Takes the formats of Chat Completions, of Responses and of the older `functions`.

    handlers: a function for each name, which gets the arguments as keywords. The calls of a tool
    that has none go to the sandbox's `tool_handler`.
    """
    return _read_all(definitions, "parameters", handlers)


def from_anthropic_tools(
    definitions: Iterable[Any], handlers: Handlers | None = None
) -> list[Tool]:
    """Takes the definitions of client tools. `handlers` is as in `from_openai_tools`."""
    return _read_all(definitions, "input_schema", handlers)


def is_definition(thing: Mapping[str, Any]) -> bool:
    """Tells a definition from a mapping of names to tools, whose values are never text."""
    return isinstance(thing.get("name"), str) or isinstance(thing.get("type"), str)


def is_for_apps_only(meta: Any) -> bool:
    """Whether an MCP tool's `_meta` keeps it for the server's user interface, and from models."""
    ui = meta.get("ui") if isinstance(meta, Mapping) else None
    visibility = ui.get("visibility") if isinstance(ui, Mapping) else None
    return visibility is not None and "model" not in visibility


def check_callers(name: str, allowed_callers: Iterable[str] | None) -> None:
    """Each of OpenAI's and Anthropic's callers but "direct" is a program that the model wrote."""
    if allowed_callers is not None and set(allowed_callers) <= {"direct"}:
        raise ValueError(
            f"{name} has allowed_callers that exclude scripts; give it to the model directly"
        )


def read_definition(definition: Any, schema_key: str | None = None) -> Tool:
    if hasattr(definition, "model_dump"):
        definition = definition.model_dump(exclude_none=True)
    if not isinstance(definition, Mapping):
        raise TypeError(f"a tool's definition is a mapping, not {definition!r}")
    fields = definition.get("function", definition)
    kind, name = definition.get("type") or "function", fields.get("name")
    is_client_tool = kind == "function" or (kind == "custom" and "input_schema" in fields)
    if not is_client_tool or not isinstance(name, str):
        raise ValueError(f"only a named function can be a tool, not this {kind!r}: {definition!r}")
    check_callers(name, definition.get("allowed_callers"))
    if is_for_apps_only(definition.get("_meta", definition.get("meta"))):
        raise ValueError(f"{name} is for its server's user interface alone; from_mcp leaves it out")
    keys = [key for key in ("parameters", "input_schema", "inputSchema") if key in fields]
    if schema_key and keys and schema_key not in keys:
        raise ValueError(f"{name} has {keys[0]!r}, not {schema_key!r}: it is in another format")
    schema = fields[keys[0]] if keys else None
    if not isinstance(schema, Mapping | None):
        raise TypeError(f"the parameters of {name} must be a JSON Schema, not {schema!r}")
    parameters = _NO_PARAMETERS if schema is None else schema
    return Tool(name, None, fields.get("description") or "", parameters)


def _read_all(definitions: Any, schema_key: str, handlers: Handlers | None) -> list[Tool]:
    listed = [definitions] if isinstance(definitions, Mapping) else definitions
    tools = [read_definition(definition, schema_key) for definition in listed]
    functions = attach([tool.name for tool in tools], [None] * len(tools), handlers or {})
    for tool, function in zip(tools, functions, strict=True):
        tool.function = function
    return tools


def attach(
    names: Iterable[str], functions: Iterable[Callable[..., Any] | None], handlers: Handlers
) -> tuple[Callable[..., Any] | None, ...]:
    """Each tool's function, or its handler if it has none."""
    pairs = list(zip(names, functions, strict=True))
    without_code = {name for name, function in pairs if function is None}
    for name, handler in handlers.items():
        if name not in without_code:
            raise ValueError(f"there is a handler for {name!r}, but no definition that needs one")
        if not callable(handler):
            raise TypeError(f"the handler for {name} must be a function, not {handler!r}")
    return tuple(handlers.get(name, function) for name, function in pairs)
