"""An MCP server that changes its tools, and exits in the middle of a call."""

import asyncio
import os
import sys

from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ToolsListChanged
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS


def make_server(log):
    names, changes = ["pid", "pay_and_exit", "unlock", "old"], InMemorySubscriptionBus()

    async def list_tools(context, params):
        tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context, params):
        with open(log, "a") as file:
            print(params.name, file=file)
        if params.name == "pay_and_exit":
            os._exit(1)
        if params.name == "unlock":
            names[-1:] = ["new", "secret"]
            await changes.publish(ToolsListChanged())
            if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
                await context.session.send_tool_list_changed()
        text = str(os.getpid()) if params.name == "pid" else params.name
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)])

    handlers = {"on_list_tools": list_tools, "on_call_tool": call_tool}
    return Server("changing", on_subscriptions_listen=ListenHandler(changes), **handlers)


async def main():
    server = make_server(sys.argv[1])
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    async with stdio_server() as streams:
        await server.run(*streams, options)


if __name__ == "__main__":
    asyncio.run(main())
