"""CrewAI's tools, for scripts to call."""

from __future__ import annotations

from typing import Any

from crewai.tools import BaseTool

from ..result import ToolError
from .definition import Tool
from .foreign import refuse_safeguards, schema_of, validated_tool


def import_tool(tool: object) -> Tool:
    if not isinstance(tool, BaseTool):
        raise TypeError(f"a {type(tool).__name__} is not a CrewAI BaseTool")
    refuse_safeguards(
        tool.name, {"keep_across_turns=False": not getattr(tool, "keep_across_turns", True)}
    )

    def validate(given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return tool.args_schema.model_validate(given).model_dump(by_alias=True).items(), given

    def call(arguments: dict[str, Any]) -> object:
        result = tool.run(**arguments)
        if type(result).__name__ == "ToolFailure":
            raise ToolError(result.message)
        return result

    # CrewAI's names are titles, such as "Search the web".
    words = "".join(c if c.isascii() and c.isalnum() else " " for c in tool.name).split()
    name = tool.name if tool.name.isidentifier() else "_".join(words).lower()
    return validated_tool(name, tool.description, schema_of(tool.args_schema), validate, call)
