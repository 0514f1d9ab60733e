"""`amla mcp` and `from_mcp` in front of the reference servers, and of ones that misbehave."""

import asyncio
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types
from serving import serving
from shop_server import make_server

import amla_sandbox
from amla_sandbox import Sandbox
from amla_sandbox.tools import from_mcp

HERE = Path(__file__).parent
PATH = {"PYTHONPATH": str(Path(amla_sandbox.__file__).parents[1])}
TIME = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}


def reference(name, *args, **more):
    script = HERE / f"servers/node_modules/@modelcontextprotocol/server-{name}/dist/index.js"
    return {"command": "node", "args": [str(script), *args], **more}


def changing(log):
    return {"command": sys.executable, "args": [str(HERE / "changing_server.py"), str(log)]}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gateway(folder, config, **options):
    (folder / "servers.json").write_text(json.dumps(config))
    words = ["-m", "amla_sandbox", "mcp", "--config", str(folder / "servers.json")]
    env = PATH | {"XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}
    return Client(StdioServerParameters(command=sys.executable, args=words, env=env), **options)


async def run(client, code, **options):
    return (await client.call_tool("sandbox", {"code": code}, **options)).content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_reference_servers_behind_one_tool(tmp_path, mode):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/zone.txt").write_text("Asia/Tokyo")
    (tmp_path / ".env").write_text(f"MEMORY_FILE_PATH={tmp_path}/memory.jsonl")
    servers = {
        "files": reference("filesystem", "files"),
        "memory": reference("memory", envFile=".env"),
        "everything": reference("everything"),
        "time": TIME,
        "dead": {"command": "./missing"},
    }
    allowed = ["files.*", "memory.*", "everything.*", "time.*", "dead.anything"]
    config = {"mcpServers": servers, "policy": [{"method": method} for method in allowed]}
    script = """
        const zone = (await files.read_text_file({path: "zone.txt"})).content;
        const now = await time.get_current_time({timezone: zone});
        const entities = [{name: zone, entityType: "zone", observations: []}];
        await memory.create_entities({entities});
        console.log(now.timezone, Object.keys(await memory.read_graph({})).join());
    """
    slow = "tool everything.trigger-long-running-operation --duration 0.2 --steps 2 >/dev/null;"
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total))

    async def main():
        async with gateway(tmp_path, config, mode=mode) as client:
            # A slow machine may not have started them all within the gateway's patience.
            wanted = ("files", "memory", "everything", "time")
            async with asyncio.timeout(60):
                while await run(client, "ls /tools | cut -d_ -f1 | uniq | wc -l") != "4\n":
                    await asyncio.sleep(0.2)
            (tool,) = (await client.list_tools()).tools
            assert len(tool.description) <= 2048 and "tool --search" in tool.description[:1024]
            assert all(name in tool.description for name in wanted)
            assert "About the tools everything.*" in client.instructions
            assert await run(client, script) == "Asia/Tokyo entities,relations\n"
            await run(client, slow * 2, progress_callback=on_progress)

    asyncio.run(main())
    assert "Asia/Tokyo" in (tmp_path / "memory.jsonl").read_text()
    assert progress[:3] == [(1, 2), (2, 2), (3, 4)]


def test_every_tool_of_the_filesystem_and_memory_servers_is_named(tmp_path):
    servers = {"filesystem": reference("filesystem", str(tmp_path)), "memory": reference("memory")}
    with from_mcp({"mcpServers": servers}) as tools:
        description = Sandbox(tools=tools).tool_description()
    assert len(tools) > 20 and len(description) <= 2048
    assert all(tool.name.replace(".", "_") in description for tool in tools)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_new_tools_come_under_the_same_policy(tmp_path, mode):
    policy = [{"method": f"shop.{name}"} for name in ("unlock", "old")]
    policy += [{"method": "shop.new", "max_calls": 1}]
    config = {"mcpServers": {"shop": changing(tmp_path / "log")}, "policy": policy}

    async def main():
        told = asyncio.Event()

        async def on_message(message):
            if isinstance(message, types.ToolListChangedNotification):
                told.set()

        async with contextlib.AsyncExitStack() as stack:
            client = gateway(tmp_path, config, mode=mode, message_handler=on_message, cache=None)
            await stack.enter_async_context(client)
            if mode == "auto":
                changes = await stack.enter_async_context(client.listen(tools_list_changed=True))
            assert "shop_new" not in (await client.list_tools()).tools[0].description
            await run(client, "echo kept > note; tool shop.unlock")
            await asyncio.wait_for(anext(changes) if mode == "auto" else told.wait(), 60)
            assert "shop_new" in (await client.list_tools()).tools[0].description
            assert await run(client, "cat note; tool shop.new") == 'kept\n"new"\n'
            assert "budget" in await run(client, "tool shop.new")
            assert "was denied" in await run(client, "tool shop.secret")
            assert "no such tool" in await run(client, "tool shop.old")

    asyncio.run(main())
    assert (tmp_path / "log").read_text().split() == ["unlock", "new"]


def test_a_change_reaches_the_next_script_but_not_a_chosen_list(tmp_path):
    policy = [{"method": f"shop.{name}"} for name in ("unlock", "old", "new")]
    with from_mcp({"mcpServers": {"shop": changing(tmp_path / "log")}, "policy": policy}) as tools:
        whole, chosen = Sandbox(tools=tools), Sandbox(tools=tools[1:])
        whole.shell("tool shop.unlock")
        assert whole.shell("tool shop.new") == '"new"\n' and not whole.can_call("shop.secret")
        assert not chosen.can_call("shop.new")
        assert "no longer has it" in chosen.run("tool shop.old").stderr


def test_a_server_that_exits_is_started_again_and_no_call_is_repeated(tmp_path):
    with from_mcp({"mcpServers": {"shop": changing(tmp_path / "log")}}) as tools:
        sandbox = Sandbox(tools=tools)
        first = json.loads(sandbox.shell("tool shop.pid"))
        assert "may have run" in sandbox.run("tool shop.pay_and_exit").stderr
        second = json.loads(sandbox.shell("tool shop.pid"))
        os.kill(int(second), signal.SIGKILL)
        eventually(lambda: not Path(f"/proc/{second}").exists())
        time.sleep(0.1)
        (third,) = set(sandbox.shell("tool shop.pid & tool shop.pid; wait").split())
    assert len({first, second, json.loads(third)}) == 3
    assert (tmp_path / "log").read_text().count("pay_and_exit") == 1


def test_a_server_that_was_down_joins_later(tmp_path, caplog):
    shop = changing(tmp_path / "log")
    late = {
        "command": "sh",
        "args": ["-c", 'test -e up && exec "$@"', "-", sys.executable, *shop["args"]],
    }
    with from_mcp({"mcpServers": {"time": TIME, "late": late | {"cwd": str(tmp_path)}}}) as tools:
        sandbox = Sandbox(tools=tools)
        assert "'late'" in caplog.text and sandbox.shell(
            "tool time.get_current_time --timezone UTC"
        )
        (tmp_path / "up").touch()
        eventually(lambda: "late.old" in sandbox.tool_names)
        assert sandbox.shell("tool late.old") == '"old"\n'


@pytest.mark.parametrize(("transport", "path"), [("streamableHttp", "mcp"), ("sse", "sse")])
def test_the_reference_server_over_http_is_found_again_after_a_restart(transport, path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    @contextlib.contextmanager
    def running():
        command = ["node", "--require", HERE / "servers/loopback.cjs"]
        command += reference("everything", transport)["args"]
        with subprocess.Popen(
            command, env={"PATH": os.environ["PATH"], "PORT": str(port)}
        ) as server:
            try:
                eventually(is_listening)
                yield
            finally:
                server.kill()

    with contextlib.ExitStack() as stack:
        with running():
            tools = stack.enter_context(from_mcp(f"http://127.0.0.1:{port}/{path}", prefix="all"))
            sandbox = Sandbox(tools=tools)
            assert "one" in sandbox.shell("tool all.echo --message one")
        with running():
            assert "two" in sandbox.shell("tool all.echo --message two")


def test_an_expired_session_is_replaced_and_its_call_made_once():
    app, expired, sessions = make_server().streamable_http_app(), set(), set()

    async def expiring(scope, receive, send):
        headers = dict(scope.get("headers", ()))
        session = headers.get(b"mcp-session-id")
        sessions.update([session] if session else [])
        is_modern = headers.get(b"mcp-protocol-version", b"") > b"2026"
        if session in expired or is_modern:
            await send({"type": "http.response.start", "status": 400 if is_modern else 404})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    with serving(expiring) as url, from_mcp(f"{url}/mcp") as tools:
        sandbox = Sandbox(tools=tools)
        assert sandbox.shell("tool refund --amount 1") == "[1]\n"
        expired.update(sessions)
        assert sandbox.shell("tool refund --amount 2") == "[1,2]\n"
    assert len(sessions) == 2


def test_a_stream_of_events_may_stay_idle(monkeypatch):
    import httpx2

    timeouts, send = [], httpx2.AsyncClient.send

    def noting(self, request, **options):
        timeouts.append(request.extensions["timeout"]["read"])
        return send(self, request, **options)

    monkeypatch.setattr(httpx2.AsyncClient, "send", noting)
    with serving(make_server().sse_app()) as url:
        from_mcp({"mcpServers": {"shop": {"type": "sse", "url": f"{url}/sse"}}}).close()
    assert set(timeouts) == {None}
