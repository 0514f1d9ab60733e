"""The tool objects of agent frameworks. Nothing here imports a framework."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any, overload

from .. import _native
from .definition import Interface, Tool
from .described import Schema

# From the start of a base class's full name to the module that has `import_tool` for it.
_IMPORTERS = {
    "langchain_core.": "langchain",
    "crewai.": "crewai",
    "agents.tool.FunctionTool": "openai_agents",
    "pydantic_ai.": "pydantic_ai",
}


def _import(module: str, thing: object) -> Tool | list[Tool]:
    tools: Tool | list[Tool] = import_module(f"{__package__}.{module}").import_tool(thing)
    return tools


def from_framework(thing: object) -> Tool | list[Tool] | None:
    """None if the object belongs to no framework."""
    for base in type(thing).__mro__:
        for prefix, module in _IMPORTERS.items():
            if f"{base.__module__}.{base.__name__}".startswith(prefix):
                return _import(module, thing)
    return None


@overload
def from_langchain(tools: list[Any] | tuple[Any, ...]) -> list[Tool]: ...
@overload
def from_langchain(tools: Any) -> Any: ...
def from_langchain(tools: Any) -> Tool | list[Tool]:
    """A Tool for a LangChain tool, and a list of them for a list or a toolkit."""
    return _import("langchain", tools)


def with_content(value: object, content: list[Any]) -> object:
    """A tool's value, with any text and images that came beside it as the member `_content`."""
    if not content:
        return value
    can_hold_it = isinstance(value, dict) and "_content" not in value
    members: Any = value if can_hold_it else {"result": value}
    return {**members, "_content": content}


def refuse_safeguards(name: str, safeguards: Mapping[str, object]) -> None:
    """A framework's agent loop applies these, and a script's calls do not pass through it."""
    if present := [option for option, is_set in safeguards.items() if is_set]:
        raise ValueError(
            f"{name} has {' and '.join(present)}, which a script's calls would bypass; "
            "pass the tool without, and use the sandbox's `approve` or `capabilities`"
        )


class _Argument:
    """Shows the gate one validated value, and carries to the call what it needs."""

    def __init__(self, value: object, prepared: object) -> None:
        self.value = value
        self.prepared = prepared

    def model_dump(self, by_alias: bool) -> bytes:
        from .._values import unserialized

        return _native.dumps(self.value, unserialized)


def validated_tool(
    name: str,
    description: str | None,
    parameters: Schema,
    validate: Callable[[dict[str, Any]], tuple[Iterable[tuple[str, object]], Any]],
    call: Callable[[Any], object],
    returns: Schema | None = None,
) -> Tool:
    """A tool whose framework validates its arguments, which may change them.

    `validate` gives the values that the tool will see, for the gate to check, and what to `call` it
    with.
    """
    from .models import adapt_schema, in_a_line

    parameters, prepare = adapt_schema(parameters, parameters.get("$defs", {}))

    def convert(params: dict[str, Any]) -> dict[str, _Argument]:
        try:
            values, prepared = validate(prepare(params) if prepare else params)
        except ValueError as error:
            raise in_a_line(error) from None
        return {key: _Argument(value, prepared) for key, value in values}

    def function(**arguments: _Argument) -> object:
        return call(next(iter(arguments.values())).prepared if arguments else validate({})[1])

    tool = Tool(name, function)
    tool.interface = Interface(description or "", parameters, returns, convert)
    return tool


def schema_of(model: Any) -> Schema:
    """A pydantic model's. It refuses the names that the model would drop in silence."""
    is_current = hasattr(model, "model_json_schema")
    schema = model.model_json_schema() if is_current else model.schema()
    return {"additionalProperties": False, **schema}
