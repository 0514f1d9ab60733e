"""The sandbox as a tool for OpenAI's Agents SDK."""

import json
from collections.abc import Callable
from typing import Any

from agents import FunctionTool, function_span
from agents.tool_context import ToolContext

from ..agent_tool import SandboxTool
from .arguments import parameters, within_agent


def openai_agents_tool(tool: SandboxTool, name: str, description: str) -> FunctionTool:
    async def invoke(context: ToolContext[Any], arguments: str) -> str:
        shows_data = bool(context.run_config and context.run_config.trace_include_sensitive_data)

        def trace(method: str, params: object, function: object) -> Callable[[object], None]:
            span = function_span(method, json.dumps(params) if shows_data else None)
            span.start()

            def end(outcome: object) -> None:
                if isinstance(outcome, BaseException):
                    span.set_error({"message": type(outcome).__name__, "data": None})
                elif shows_data:
                    span.span_data.output = outcome
                span.finish()

            return end

        with within_agent(context, trace):
            return await tool.acall(arguments)

    return FunctionTool(name, description, parameters(strict=True), invoke)
