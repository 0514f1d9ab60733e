"""pydantic-ai's tools, for scripts to call."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable
from typing import Any

import pydantic_ai

from .. import _native
from .._run import agent_context
from .._values import unserialized
from ..result import ToolError
from .definition import Tool
from .foreign import refuse_safeguards, validated_tool, with_content


@dataclasses.dataclass
class RunContexts:
    """Gives each inner call its context: approving one call must not approve the others."""

    for_call: Callable[[], pydantic_ai.RunContext[Any]]


def import_tool(tool: object) -> Any:
    if isinstance(tool, pydantic_ai.FunctionToolset):
        return [import_tool(member) for member in tool.tools.values()]
    if not isinstance(tool, pydantic_ai.Tool):
        raise TypeError(f"a {type(tool).__name__} is not a pydantic-ai Tool or FunctionToolset")
    names = ("requires_approval", "prepare", "args_validator")
    safeguards = {name: getattr(tool, name) for name in names}
    safeguards["ui_visibility"] = tool.ui_visibility not in (None, "public")
    refuse_safeguards(tool.name, safeguards)
    schema = tool.function_schema

    def validate(given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        arguments = schema.validator.validate_python(given)
        # A function's only parameter, if it is a model, gives its fields as the tool's.
        if schema.single_arg_name:
            fields = _native.dumps(arguments[schema.single_arg_name], unserialized)
            return json.loads(fields).items(), arguments
        return arguments.items(), arguments

    async def finish(arguments: dict[str, Any], context: Any) -> object:
        try:
            result = await schema.call(arguments, context)
        except (pydantic_ai.ModelRetry, pydantic_ai.ToolFailed) as error:
            raise ToolError(error.message) from error
        if not isinstance(result, pydantic_ai.ToolReturn):
            return result
        content = [result.content] if isinstance(result.content, str) else result.content or []
        return with_content(result.return_value, list(content))

    def call(arguments: dict[str, Any]) -> object:
        contexts = agent_context.get()
        if isinstance(contexts, RunContexts):
            return finish(arguments, dataclasses.replace(contexts.for_call(), tool_name=tool.name))
        if schema.takes_ctx:
            raise ToolError(
                f"{tool.name} takes a RunContext, so only a pydantic-ai agent can call it"
            )
        return finish(arguments, None)

    parameters, returns = schema.json_schema, schema.return_schema or None
    imported: Tool = validated_tool(
        tool.name, tool.description, parameters, validate, call, returns
    )
    return imported
