"""LangChain's tools, for scripts to call."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from langchain_core import tools as langchain
from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.utils.pydantic import get_fields

from .._run import agent_context
from ..result import ToolError
from .declared import is_for_apps_only
from .definition import Tool
from .foreign import schema_of, validated_tool

# Collects what the present script's tools ask to change in the graph's state, where it can be.
state_updates: ContextVar[dict[str, Any] | None] = ContextVar("amla_state_updates", default=None)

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
        return [tool for item in thing if (tool := import_tool(item))]
    if not isinstance(thing, langchain.BaseTool):
        raise TypeError(f"a {type(thing).__name__} is not a LangChain tool")
    # Where langchain.mcp and langchain-mcp-adapters keep what the server said of the tool.
    metadata = thing.metadata or {}
    if isinstance(metadata.get("mcp"), dict):
        metadata = metadata["mcp"].get("tool", {})
    if is_for_apps_only(metadata.get("_meta")):
        return []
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


def _raising(tool: langchain.BaseTool) -> langchain.BaseTool:
    """The tool without the handlers that would return a failure as if it were the result."""
    if not tool.handle_tool_error and not tool.handle_validation_error:
        return tool
    changes: dict[str, object] = {"handle_tool_error": False, "handle_validation_error": False}
    # The original still does the work, since it may have state.
    return tool.model_copy(update=changes | {"_run": tool._run, "_arun": tool._arun})


def _failure(tool: langchain.BaseTool, error: langchain.ToolException) -> ToolError:
    """With the text that a model would have been shown, which may hide the exception's."""
    handler = tool.handle_tool_error
    shown: Any = handler(error) if callable(handler) else handler
    if isinstance(shown, bool | None):
        return ToolError(str(error))
    return ToolError(ToolMessage(shown, tool_call_id="").text or str(error))


def _read_output(name: str, output: Any) -> object:
    """A tool may address the agent, with messages and commands, in place of returning a value."""
    parts = output if isinstance(output, list) else [output]
    if not parts or not all(isinstance(part, ToolOutputMixin) for part in parts):
        return output
    update: dict[str, Any] = {}
    messages: list[Any] = []
    for part in parts:
        if isinstance(part, ToolMessage):
            messages.append(part)
            continue
        if part.goto or part.graph or part.resume or not isinstance(part.update, dict | None):
            raise _not_applied(name, "a script can only update the state, with a dict")
        changes = dict(part.update or {})
        added = changes.pop("messages", [])
        messages += convert_to_messages(added if isinstance(added, list) else [added])
        _merge(name, update, changes)
    if not all(isinstance(message, ToolMessage) for message in messages):
        raise _not_applied(name, "a script cannot change the conversation's messages")
    if failed := [message.text for message in messages if message.status == "error"]:
        raise ToolError("\n".join(failed))
    if update:
        if (updates := state_updates.get()) is None:
            raise _not_applied(name, "only a script that a ToolNode runs can update the state")
        _merge(name, updates, update)
    values = [message.content for message in messages]
    return values if len(values) > 1 else next(iter(values), None)


def _merge(name: str, updates: dict[str, Any], more: dict[str, Any]) -> None:
    # The second was worked out from a state that lacks the first.
    if repeated := updates.keys() & more.keys():
        raise _not_applied(name, f"a script can update {min(repeated)!r} only once")
    updates.update(more)


def _not_applied(name: str, reason: str) -> ToolError:
    return ToolError(f"{name} ran, but its Command was not applied: {reason}")


def _caller(tool: langchain.BaseTool) -> Callable[[dict[str, Any]], object]:
    raising = _raising(tool)

    async def call_async(arguments: dict[str, Any]) -> object:
        try:
            return _read_output(tool.name, await raising.ainvoke(arguments))
        except langchain.ToolException as error:
            raise _failure(tool, error) from error

    def call(arguments: dict[str, Any]) -> object:
        try:
            return _read_output(tool.name, raising.invoke(arguments))
        except langchain.ToolException as error:
            raise _failure(tool, error) from error
        except NotImplementedError:
            # `_run` is abstract, so this is how a class says that it has only `_arun`.
            if hasattr(tool, "coroutine") or type(tool)._arun is langchain.BaseTool._arun:
                raise
            return call_async(arguments)

    return call_async if getattr(tool, "coroutine", None) else call
