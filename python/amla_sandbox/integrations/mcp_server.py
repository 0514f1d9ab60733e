"""A sandbox as an MCP server, with one tool that runs code."""

from __future__ import annotations

from typing import Any

from .. import __version__
from ..agent_tool import NAME, SandboxTool
from .arguments import BadArguments, parameters, read_script, reply

try:
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.shared.exceptions import MCPError
except ImportError as error:
    raise ImportError("an MCP server needs SDK 2: pip install 'amla-sandbox[mcp]'") from error


async def _run(tool: SandboxTool, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The text for the model, and whether the script succeeded."""
    try:
        code, language = read_script(arguments)
    except BadArguments as error:
        return str(error), False
    result = tool.refusal() or await tool.sandbox.arun(code, language, lenient=True)
    return reply(tool.render(result)), result.success


def create_mcp_server(tool: SandboxTool, name: str = "amla") -> Server[Any]:
    """A server for any of the SDK's transports. All its clients share the one sandbox."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        description = tool.get_system_prompt()
        listed = types.Tool(name=NAME, description=description, input_schema=parameters())
        return types.ListToolsResult(tools=[listed])

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name != NAME:
            message = f"there is no tool {params.name!r}; call it from a script given to {NAME!r}"
            raise MCPError(types.INVALID_PARAMS, message)
        text, success = await _run(tool, params.arguments or {})
        content = types.TextContent(type="text", text=text)
        return types.CallToolResult(content=[content], is_error=not success)

    return Server(name, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(tool: SandboxTool) -> None:
    """Serve one client on this process's standard input and output, until it disconnects."""
    server = create_mcp_server(tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
