"""LangChain's tools, for scripts to call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from langchain_core import tools as langchain
from langchain_core.utils.pydantic import get_fields

from .._run import agent_context
from ..result import ToolError
from .definition import Tool
from .foreign import schema_of, validated_tool

_ONE_STRING = {
    "type": "object",
    "properties": {"tool_input": {"type": "string"}},
    "required": ["tool_input"],
    "additionalProperties": False,
}


def import_tool(thing: Any) -> Any:
    if isinstance(thing, langchain.BaseToolkit):
        thing = thing.get_tools()
    if isinstance(thing, list | tuple):
        return [import_tool(item) for item in thing]
    if not isinstance(thing, langchain.BaseTool):
        raise TypeError(f"a {type(thing).__name__} is not a LangChain tool")
    tool = _import(thing)
    # `invoke` tells the callbacks of the call.
    vars(tool.function)["traced_by"] = "langchain"
    return tool


def _import(tool: langchain.BaseTool) -> Tool:
    call = _caller(tool)
    if isinstance(tool.args_schema, dict):
        return Tool(tool.name, lambda **given: call(given), tool.description, tool.args_schema)
    if isinstance(tool, langchain.Tool) and tool.args_schema is None:
        return Tool(tool.name, lambda **given: call(given), tool.description, _ONE_STRING)
    schema = schema_of(tool.tool_call_schema)
    if getattr(tool.args_schema, "model_config", {}).get("extra") == "allow":
        schema["additionalProperties"] = True
    injected = _injected_names(tool, set(schema.get("properties", ())))

    def validate(given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        runtime = agent_context.get()
        if "runtime" in injected:
            if not hasattr(runtime, "stream_writer"):
                raise ToolError("it takes a ToolRuntime, so only a LangGraph agent can call it")
            given = {**given, "runtime": runtime}
        seen: Any = tool._parse_input(dict(given), None)
        # `invoke` validates too, so it gets what was given: a validator may not be idempotent.
        return [item for item in seen.items() if item[0] not in injected], given

    return validated_tool(tool.name, tool.description, schema, validate, call)


def _injected_names(tool: langchain.BaseTool, offered: set[str]) -> set[str]:
    fields: dict[str, Any] = get_fields(tool.get_input_schema())
    hidden = {name for name in fields if name not in offered and fields[name].alias not in offered}
    required = {name for name in hidden if getattr(fields[name], "is_required", bool)()}
    if missing := (required | (tool._injected_args_keys - hidden)) - {"runtime"}:
        raise ValueError(
            f"{tool.name} needs {', '.join(sorted(missing))} to be injected; "
            "a script's calls can inject only `runtime: ToolRuntime`"
        )
    return hidden | tool._injected_args_keys


def _caller(tool: langchain.BaseTool) -> Callable[[dict[str, Any]], object]:
    async def call_async(arguments: dict[str, Any]) -> object:
        try:
            return await tool.ainvoke(arguments)
        except langchain.ToolException as error:
            raise ToolError(str(error)) from error

    def call(arguments: dict[str, Any]) -> object:
        try:
            return tool.invoke(arguments)
        except langchain.ToolException as error:
            raise ToolError(str(error)) from error
        except NotImplementedError:
            # `_run` is abstract, so this is how a class says that it has only `_arun`.
            if hasattr(tool, "coroutine") or type(tool)._arun is langchain.BaseTool._arun:
                raise
            return call_async(arguments)

    return call_async if getattr(tool, "coroutine", None) else call
