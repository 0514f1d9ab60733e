"""Each client of `create_mcp_server` has a sandbox of its own."""

import asyncio
import re

import pytest
from mcp import Client
from mcp.client.sse import sse_client
from mcp.server.sse import SseServerTransport
from serving import serving

from amla_sandbox import create_sandbox_tool
from amla_sandbox.integrations.mcp_server import create_mcp_server


async def run(client, code, **more):
    result = await client.call_tool("sandbox", {"code": code, **more})
    return [block.text for block in result.content]


def what_two_clients_see(connect):
    async def main():
        async with connect() as ada, connect() as bea:
            await run(ada, "touch ada")
            await run(bea, "touch bea")
            return await run(ada, "ls") + await run(bea, "ls")

    return asyncio.run(main())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_connections_are_apart_and_their_sandboxes_end_with_them(mode):
    tool = create_sandbox_tool()
    server = create_mcp_server(tool)
    assert what_two_clients_see(lambda: Client(server, mode=mode)) == ["ada\n", "bea\n"]
    assert not tool.conversations and not tool.sandbox.fs.list(".")


def test_sessions_over_http_are_apart():
    with serving(create_mcp_server(create_sandbox_tool()).streamable_http_app()) as url:
        seen = what_two_clients_see(lambda: Client(f"{url}/mcp", mode="legacy"))
    assert seen == ["ada\n", "bea\n"]


def test_streams_of_events_are_apart():
    server, transport = create_mcp_server(create_sandbox_tool()), SseServerTransport("/post")

    async def app(scope, receive, send):
        if scope.get("method") == "POST":
            await transport.handle_post_message(scope, receive, send)
        elif scope["type"] == "http":
            async with transport.connect_sse(scope, receive, send) as streams:
                await server.run(*streams, server.create_initialization_options())

    with serving(app) as url:
        seen = what_two_clients_see(lambda: Client(sse_client(url), mode="legacy"))
    assert seen == ["ada\n", "bea\n"]


@pytest.mark.parametrize(("mode", "stateless"), [("auto", False), ("legacy", True)])
def test_where_http_has_no_sessions_a_result_names_its_sandbox(mode, stateless):
    tool = create_sandbox_tool()

    async def main(url):
        async with Client(url, mode=mode) as client:
            assert "session" in (await client.list_tools()).tools[0].input_schema["properties"]
            _, note = await run(client, "touch ada")
            session = re.search(r'"session": "(\w+)"', note)[1]
            assert (await run(client, "ls"))[0] == "[no output]"
            assert await run(client, "ls", session=session) == ["ada\n"]
            tool.conversations.clear()
            assert "session has ended" in (await run(client, "ls", session=session))[0]

    with serving(create_mcp_server(tool).streamable_http_app(stateless_http=stateless)) as url:
        asyncio.run(main(f"{url}/mcp"))


@pytest.mark.parametrize("options", [{"shared": True}, {"conversation": lambda context: "team"}])
def test_sharing_is_asked_for(options):
    with serving(create_mcp_server(create_sandbox_tool(), **options).streamable_http_app()) as url:
        assert what_two_clients_see(lambda: Client(f"{url}/mcp")) == ["ada\nbea\n"] * 2
