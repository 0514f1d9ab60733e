"""MCP both ways, with the official SDK 2 and real server processes."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from serving import serving
from shop_server import make_server

import amla_sandbox
from amla_sandbox import MethodCapability, Sandbox, create_sandbox_tool, replay, verify_audit_log
from amla_sandbox.integrations.mcp_server import create_mcp_server
from amla_sandbox.tools import from_mcp

SHOP = {"command": sys.executable, "args": [str(Path(__file__).with_name("shop_server.py"))]}
PATH = {"PYTHONPATH": str(Path(amla_sandbox.__file__).parents[1])}


@pytest.fixture
def shop():
    with from_mcp(make_server()) as tools:
        yield Sandbox(tools=tools)


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("tool orders --count 1", '[{"id":1,"total":1.5}]'),
        ("tool orders --count 0", "[]"),
        ("tool judge", '{"result":"fine"}'),
        ("tool refund --amount 3", "[3]"),
        ("tool variable --name NOT_SET_ANYWHERE", "null"),
        ("tool say-it --text 1.10", '"1.10"'),
        ("tool say-it --text '[NaN]'", '"[NaN]"'),
        ("""tool say-it --text '{"id": 12345678901234567890}'""", '{"id":12345678901234567890}'),
        (
            "tool photo | jq -c '[.[0], .[1].mimeType, .[1].data]'",
            '["a photo","image/png","iVBORw=="]',
        ),
        ("return (await Promise.all([meet(), meet()])).join()", "met,met"),
    ],
)
def test_results(shop, script, printed):
    result = shop.run(script)
    assert (result.stdout, result.stderr) == (printed + "\n", "")


def test_schemas_are_kept_and_checked(shop):
    listed = shop.shell("tool --list")
    assert "orders(args: {count?: number}): Promise<Array<{id: number, total: number}>>" in listed
    assert shop.run("tool refund --amount lots").exit_code == 2
    assert shop.shell("tool refund --amount 1") == "[1]\n"


def test_an_in_process_client_both_ways():
    async def main():
        async with Client(make_server()) as inner:
            tool = create_sandbox_tool(await from_mcp(inner), {"refund": {"amount": "<=10"}})
            async with Client(create_mcp_server(tool)) as outer:
                assert "amount <= 10" in (await outer.list_tools()).tools[0].description
                for arguments in ({}, {"code": "true", "language": "ruby"}, {"code": "exit 3"}):
                    assert (await outer.call_tool("sandbox", arguments)).is_error
                with pytest.raises(MCPError, match="from a script"):
                    await outer.call_tool("refund", {"amount": 1})
                return await outer.call_tool("sandbox", {"code": "tool refund --amount 4"})

    assert asyncio.run(main()).content[0].text == "[4]\n"


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_configurations_servers_start_and_stop(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "k")
    servers = {"my shop": SHOP | {"env": {"KEY": "${SHOP_KEY}-${NO_SUCH:-d}"}}, "other": SHOP}
    with from_mcp({"mcpServers": servers | {"off": {"disabled": True}}}) as tools:
        sandbox = Sandbox(tools=tools)
        script = "for name in KEY SHOP_KEY; do tool my_shop.variable --name $name; done"
        assert sandbox.shell(script) == '"k-d"\nnull\n'
        assert "Connection closed" in sandbox.run("tool other.crash").stderr
        pid = int(sandbox.shell("tool my_shop.pid"))
    assert not is_alive(pid)
    assert sandbox.run("tool my_shop.pid").exit_code == 1


def test_if_no_server_answers_each_is_named_and_stopped(tmp_path):
    script = f"echo $$ > {tmp_path}/pid; exec sleep 100"
    silent = {"command": "sh", "args": ["-c", script]}
    with pytest.raises(ConnectionError, match=r"server 'silent': no answer in 0\.5 s"):
        from_mcp({"mcpServers": {"silent": silent}}, connect_timeout=0.5)
    assert not is_alive(int((tmp_path / "pid").read_text()))
    gone = {"command": "sh", "args": ["-c", "sleep 0.5"]}
    with pytest.raises(ConnectionError, match=r"server 'gone'.*server 'silent'"):
        from_mcp({"mcpServers": {"gone": gone, "silent": silent}}, connect_timeout=1)
    assert not is_alive(int((tmp_path / "pid").read_text()))
    with pytest.raises(ConnectionError, match="No such file"):
        from_mcp({"mcpServers": {"typo": {"command": str(tmp_path / "missing")}}})


@pytest.mark.parametrize(("kind", "path"), [("http", "mcp"), ("sse", "sse")])
def test_http_with_headers(kind, path):
    app = make_server().sse_app() if kind == "sse" else make_server().streamable_http_app()
    keys = set()

    async def noting_keys(scope, receive, send):
        if scope["type"] == "http":
            keys.add(dict(scope["headers"]).get(b"x-key"))
        await app(scope, receive, send)

    with serving(noting_keys) as url:
        entry = {"type": kind, "url": f"{url}/{path}", "headers": {"X-Key": "secret"}}
        with from_mcp({"mcpServers": {"shop": entry}}) as tools:
            assert Sandbox(tools=tools).shell("tool shop.refund --amount 2") == "[2]\n"
    assert keys == {b"secret"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_amla_mcp(tmp_path, mode):
    small = {"param": "amount", "op": "lte", "value": 10}
    policy = [{"method": "eu.refund", "constraints": [small], "max_calls": 2}]
    policy += [{"method": "*.orders"}, {"method": "us.pid"}, {"method": "chatty"}]
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    config = {"mcpServers": {"eu": SHOP, "us": SHOP}, "policy": "policy.json"}
    (tmp_path / "mcp.json").write_text(json.dumps(config))
    (tmp_path / "tools.py").write_text("print('noise')\ndef chatty(): print('noise', flush=True)")
    words = [
        "-m",
        "amla_sandbox",
        "mcp",
        "--config",
        "mcp.json",
        "-t",
        "tools.py",
        "--audit",
        "log",
    ]
    gateway = StdioServerParameters(command=sys.executable, args=words, cwd=tmp_path, env=PATH)

    async def main():
        async with Client(gateway, mode=mode) as client:

            async def run(code):
                result = await client.call_tool("sandbox", {"code": code})
                return result.content[0].text, result.is_error

            (tool,) = (await client.list_tools()).tools
            assert "eu_refund" in tool.description and "us_refund" not in tool.description
            both = "const all = (await Promise.all([eu.orders(), us.orders({count: 3})])).flat()"
            assert await run(both) == ("[no output]", False)
            assert await asyncio.gather(run("return all.length"), run("tool chatty")) == [
                ("5\n", False),
                ("null\n", False),
            ]
            text, failed = await run("for n in 11 1 2 3; do tool eu.refund --amount $n; done")
            assert failed and text.startswith("[1]\n[1,2]\n[stderr]")
            assert "CapabilityError" in (await run("tool us.refund --amount 1"))[0]
            return int((await run("tool us.pid"))[0])

    assert not is_alive(asyncio.run(main()))
    calls = [e.data for e in verify_audit_log(tmp_path / "log").entries if e.type == "tool_call"]
    assert [call["allowed"] for call in calls].count(False) == 3


def test_amla_run_takes_the_same_configuration(tmp_path):
    config = tmp_path / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"shop": SHOP}}))
    words = ["run", "-n", "--mcp", config, "-c", "tool shop.orders | jq length"]
    command = [sys.executable, "-m", "amla_sandbox", *words]
    assert subprocess.check_output(command, env=os.environ | PATH) == b"2\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_amla_mcp_in_the_middle_of_a_run(tmp_path, number):
    (tmp_path / "tools.py").write_text("def begun(): print('begun', flush=True)")
    command = [sys.executable, "-m", "amla_sandbox", "mcp", "-t", "tools.py", "--record", "run"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    call = {"name": "sandbox", "arguments": {"code": "tool begun; while :; do :; done"}}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | PATH, **pipes) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        send(id=1, method="initialize", params=hello)
        assert json.loads(server.stdout.readline())["id"] == 1
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params=call)
        assert server.stderr.readline() == b"begun\n"
        server.send_signal(number)
        assert server.wait(20) == 128 + number
    assert replay((tmp_path / "run").read_bytes())[0].limit == "cancelled"


def test_a_configurations_policy_goes_with_its_tools(tmp_path):
    small = {"param": "amount", "op": "lte", "value": 10}
    policy = [{"method": "shop.refund", "constraints": [small], "max_calls": 2}]
    (tmp_path / "policy.json").write_text(json.dumps([*policy, {"method": "shop.orders"}]))
    (tmp_path / "mcp.json").write_text(
        json.dumps({"mcpServers": {"shop": SHOP}, "policy": "policy.json"})
    )

    def mine() -> None: ...

    def allowed(sandbox, start="shop."):
        calls = [("refund", {"amount": 10}), ("refund", {"amount": 11}), ("pid", {})]
        return [bool(sandbox.can_call(start + name, params)) for name, params in calls]

    with from_mcp(tmp_path / "mcp.json") as tools:
        everything = [MethodCapability("**")]
        only_refund = [tool for tool in tools if tool.name == "shop.refund"]
        for sandbox in (
            Sandbox(tools=tools),
            Sandbox(tools=only_refund),
            Sandbox(tools=tools, capabilities=everything).delegate(everything),
            create_sandbox_tool(tools, max_calls=100).sandbox,
        ):
            assert allowed(sandbox) == [True, False, False]
        assert allowed(Sandbox(tools={"eu": tools}), "eu.shop.") == [True, False, False]
        assert allowed(Sandbox(tools=tools, capabilities=[])) == [False] * 3
        with pytest.raises(ValueError, match="cannot be renamed"):
            Sandbox(tools={"pay": only_refund[0]})
        script = "tool mine; for n in 1 2 3; do tool shop.refund --amount $n; done"
        assert Sandbox(tools=[*tools, mine]).run(script).stdout == "null\n[1]\n[1,2]\n"
    with from_mcp({"mcpServers": {"shop": SHOP}, "policy": policy}, prefix="us") as tools:
        assert allowed(Sandbox(tools=tools), "us.shop.") == [True, False, False]


def test_a_configurations_rules_take_its_tools_prefix():
    listed = {"param": "amount", "op": "came_from", "value": ["shop.orders", "*/id"]}
    rules = [{"deny": "shop.refund", "unless": listed}, {"deny": "shop.pid"}]
    config = {"mcpServers": {"shop": SHOP}, "policy": {"rules": rules}}
    with from_mcp(config, prefix="eu") as tools:
        sandbox = Sandbox(tools=tools)
        assert sandbox.run("tool eu.shop.pid").denied
        assert sandbox.run("tool eu.shop.refund --amount 2").denied
        assert sandbox.shell("tool eu.shop.orders > /dev/null; tool eu.shop.refund --amount 2")


def test_a_policy_that_names_no_server_is_a_mistake(tmp_path):
    config = tmp_path / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"shop": SHOP}, "policy": [{"method": "shpo.*"}]}))
    command = [sys.executable, "-m", "amla_sandbox", "run", "-n", "--mcp", config, "-c", ":"]
    ended = subprocess.run(command, env=os.environ | PATH, capture_output=True, text=True)
    assert ended.returncode == 2 and "shpo" in ended.stderr
