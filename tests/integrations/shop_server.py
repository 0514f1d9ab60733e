"""An MCP server for the tests, on either SDK."""

import asyncio
import os

from pydantic import BaseModel

try:
    from mcp.server.mcpserver import Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
    from mcp.server.fastmcp import Image
    from mcp.server.fastmcp.exceptions import ToolError


class Order(BaseModel):
    id: int
    total: float


class Verdict(BaseModel):
    result: str


def make_server():
    server = MCPServer("shop", log_level="CRITICAL")
    refunds = []
    pair = asyncio.Barrier(2)

    @server.tool()
    def orders(count: int = 2) -> list[Order]:
        """List the latest orders."""
        return [Order(id=n, total=n * 1.5) for n in range(1, count + 1)]

    @server.tool()
    def refund(amount: int, note: str = None) -> list[int]:  # noqa: RUF013
        """Refund money, and list all refunds so far."""
        refunds.append(amount)
        return refunds

    @server.tool()
    def judge() -> Verdict:
        return Verdict(result="fine")

    @server.tool(name="say-it", structured_output=False)
    def say(text: str):
        return text

    @server.tool()
    def photo():
        return ["a photo", Image(data=b"\x89PNG", format="png")]

    @server.tool()
    def fail():
        raise ToolError("out of stock")

    @server.tool()
    async def meet() -> str:
        await pair.wait()
        return "met"

    @server.tool()
    def variable(name: str) -> str | None:
        return os.environ.get(name)

    @server.tool()
    def pid() -> int:
        return os.getpid()

    @server.tool(meta={"ui": {"visibility": ["app"]}})
    def press() -> str:
        return "only a person's click should do this"

    @server.tool()
    def crash():
        os._exit(1)

    return server


if __name__ == "__main__":
    make_server().run()
