"""A sandbox as an MCP server, with one tool that runs code."""

from __future__ import annotations

from typing import Any

from .. import __version__
from ..agent_tool import SandboxTool

try:
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.shared.exceptions import MCPError
except ImportError as error:
    raise ImportError("an MCP server needs SDK 2: pip install 'amla-sandbox[mcp]'") from error

TOOL_NAME = "run_code"
_PARAMETERS = {
    "type": "object",
    "properties": {
        "code": {"type": "string", "description": "The script."},
        "language": {
            "type": "string",
            "enum": ["javascript", "shell"],
            "description": "By default the script's text decides.",
        },
    },
    "required": ["code"],
    "additionalProperties": False,
}


async def _run(tool: SandboxTool, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The text for the model, and whether the script succeeded."""
    code, language = arguments.get("code"), arguments.get("language")
    is_typed = isinstance(code, str) and isinstance(language, str | None)
    if not is_typed or set(arguments) - {"code", "language"}:
        return "The arguments are `code` and, optionally, `language`. Both are strings.", False
    try:
        result = await tool.sandbox.arun(str(code), language)
    except (ValueError, RuntimeError) as error:
        return str(error), False
    return tool.render(result), result.success


def create_mcp_server(tool: SandboxTool, name: str = "amla") -> Server[Any]:
    """A server for any of the SDK's transports. All its clients share the one sandbox."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        description = tool.get_system_prompt()
        listed = types.Tool(name=TOOL_NAME, description=description, input_schema=_PARAMETERS)
        return types.ListToolsResult(tools=[listed])

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name != TOOL_NAME:
            message = f"there is no tool {params.name!r}; call it from a script in {TOOL_NAME}"
            raise MCPError(types.INVALID_PARAMS, message)
        text, success = await _run(tool, params.arguments or {})
        content = types.TextContent(type="text", text=text or "[no output]")
        return types.CallToolResult(content=[content], is_error=not success)

    return Server(name, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(tool: SandboxTool) -> None:
    """Serve one client on this process's standard input and output, until it disconnects."""
    server = create_mcp_server(tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
