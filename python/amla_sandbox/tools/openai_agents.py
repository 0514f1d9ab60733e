"""The function tools of OpenAI's Agents SDK, for scripts to call."""

from __future__ import annotations

import copy
import json
import uuid
from collections.abc import Callable
from typing import Any

from agents import FunctionTool
from agents.function_schema import function_schema
from agents.tool import (
    ToolOriginType,
    get_function_tool_origin,
    invoke_function_tool,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from .._run import agent_context
from .._values import model_fields
from .declared import check_callers
from .definition import Tool
from .foreign import refuse_safeguards, schema_of, validated_tool


def import_tool(tool: FunctionTool) -> Tool:
    safeguards = {
        "needs_approval": tool.needs_approval,
        "is_enabled": tool.is_enabled is not True,
        "guardrails": tool.tool_input_guardrails or tool.tool_output_guardrails,
    }
    refuse_safeguards(tool.name, safeguards)
    check_callers(tool.name, tool.allowed_callers)
    if getattr(get_function_tool_origin(tool), "type", None) is ToolOriginType.MCP:
        raise ValueError(
            f"{tool.name} would give a script its MCP server's errors as if they were results; "
            "use `await from_mcp(server.session)`"
        )
    if function := getattr(tool, "__wrapped__", None):
        return _from_decorated(tool, function)
    # By default the SDK returns a failure or a timeout as text, as if it were the result.
    tool = set_function_tool_failure_error_function(copy.copy(tool), None)
    tool.timeout_behavior = "raise_exception"

    async def call(**arguments: object) -> object:
        text = json.dumps(arguments)
        context = _context(tool.name, text)
        return await invoke_function_tool(function_tool=tool, context=context, arguments=text)

    return Tool(tool.name, call, tool.description, tool.params_json_schema)


def _context(name: str, arguments: str) -> ToolContext[Any]:
    outer, call_id = agent_context.get(), f"call_{uuid.uuid4().hex}"
    if isinstance(outer, ToolContext):
        return ToolContext.from_agent_context(
            outer, call_id, tool_name=name, tool_arguments=arguments
        )
    return ToolContext(None, tool_name=name, tool_call_id=call_id, tool_arguments=arguments)


def _from_decorated(tool: FunctionTool, function: Callable[..., Any]) -> Tool:
    """Calls the function itself: the SDK's wrapper would return a failure as if it were a result,
    and its strict schema makes every parameter required.
    """
    schema = function_schema(function, name_override=tool.name, strict_json_schema=False)

    def validate(given: dict[str, Any]) -> tuple[Any, Any]:
        model = schema.params_pydantic_model.model_validate(given)
        return model_fields(model).items(), model

    def call(model: Any) -> object:
        positional, keywords = schema.to_call_args(model)
        if schema.takes_context:
            positional.insert(0, _context(tool.name, model.model_dump_json()))
        return function(*positional, **keywords)

    parameters = schema_of(schema.params_pydantic_model)
    return validated_tool(tool.name, tool.description, parameters, validate, call)
