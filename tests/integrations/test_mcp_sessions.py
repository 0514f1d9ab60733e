"""from_mcp with the caller's own session, which works with either SDK."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

import mcp
import pytest

from amla_sandbox import Sandbox
from amla_sandbox.tools import from_mcp

SHOP = str(Path(__file__).with_name("shop_server.py"))


@contextlib.asynccontextmanager
async def shop_session():
    server = mcp.StdioServerParameters(command=sys.executable, args=[SHOP])
    async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
        await session.initialize()
        yield session


def test_a_session_from_its_loop_and_from_a_thread():
    async def main():
        async with shop_session() as session:
            sandbox = Sandbox(tools=await from_mcp(session, prefix="shop"))
            script = "tool shop.orders | jq -c 'map(.total)'; tool shop.fail"
            result = await sandbox.arun(script)
            assert result.stdout == "[1.5,3.0]\n" and "out of stock" in result.stderr

            assert "shop.press" not in sandbox.tool_names
            blocked = sandbox.run("tool shop.refund --amount 1")
            assert "await sandbox.arun" in blocked.stderr
            assert await asyncio.to_thread(sandbox.shell, "tool shop.refund --amount 2") == "[2]\n"
            return sandbox

    assert "session has ended" in asyncio.run(main()).run("tool shop.orders").stderr


class Pages:
    def __init__(self, following):
        self.following = following

    async def list_tools(self, *, params=None):
        cursor = params.cursor if params else "first"
        tools = [{"name": cursor or "blank", "inputSchema": {"type": "object"}}]
        page = {"tools": tools, "nextCursor": self.following.get(cursor)}
        return mcp.types.ListToolsResult.model_validate(page)

    async def call_tool(self, name, arguments): ...


def test_every_page_of_tools_is_read():
    tools = asyncio.run(from_mcp(Pages({"first": "second", "second": "third"})))
    assert [tool.name for tool in tools] == ["first", "second", "third"]
    with pytest.raises(ValueError, match="never ends"):
        asyncio.run(from_mcp(Pages({"first": "again", "again": "again"})))


def test_an_empty_cursor_is_followed():
    tools = asyncio.run(from_mcp(Pages({"first": "", "": "third"})))
    assert [tool.name for tool in tools] == ["first", "blank", "third"]

    class EndsWithIt(Pages):
        async def list_tools(self, *, params=None):
            return await super().list_tools(params=params if params and params.cursor else None)

    tools = asyncio.run(from_mcp(EndsWithIt({"first": "second", "second": ""})))
    assert [tool.name for tool in tools] == ["first", "second"]


IMAGE = {"type": "image", "data": "AA==", "mimeType": "image/png"}


@pytest.mark.parametrize(
    ("structured", "content", "value"),
    [
        ({"a": 1, "b": "é"}, ['{"b": "\\u00e9",\n"a": 1}'], {"a": 1, "b": "é"}),
        ({"content": "[1]"}, ["[1]"], {"content": "[1]"}),
        ({"content": [IMAGE]}, [IMAGE], {"content": [IMAGE]}),
        ({"a": 1}, ['{"a": 1}', "Partial!", IMAGE], {"a": 1, "_content": ["Partial!", IMAGE]}),
        ({"a": 1}, ['{"b": 2}'], {"a": 1, "_content": [{"b": 2}]}),
        ({"result": [1.0, "x", {"a": 1}]}, ["1", "x", '{"a": 1}'], [1, "x", {"a": 1}]),
        ({"result": 3}, ["3", "Estimated"], {"result": 3, "_content": ["Estimated"]}),
    ],
)
def test_content_beside_structured_content_is_kept_unless_it_repeats(structured, content, value):
    wrapper = {"type": "object", "properties": {"result": {}}, "required": ["result"]}

    class Session:
        async def list_tools(self):
            returns = wrapper if "result" in structured else None
            return {"tools": [{"name": "get", "inputSchema": {}, "outputSchema": returns}]}

        async def call_tool(self, name, arguments, **options):
            blocks = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
            return {"structuredContent": structured, "content": blocks}

    async def main():
        return await Sandbox(tools=await from_mcp(Session())).arun("tool get")

    assert json.loads(asyncio.run(main()).stdout) == value
