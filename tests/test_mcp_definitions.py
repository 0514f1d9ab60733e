"""The parts of MCP support that need no SDK."""

import json

import pytest

from amla_sandbox import MethodCapability, Sandbox
from amla_sandbox.tools import from_anthropic_tools, from_mcp, from_openai_tools
from amla_sandbox.tools.mcp_config import read_policy, read_servers

SCHEMA = {"type": "object", "properties": {"zip": {"type": "string"}}, "required": ["zip"]}
LISTED = {"tools": [{"name": n, "inputSchema": SCHEMA} for n in ("find-town", "météo now")]}


def test_definitions_go_to_handlers_or_the_tool_handler():
    tools = from_mcp(LISTED, prefix="geo", handlers={"météo now": lambda zip: f"rain in {zip}"})
    sandbox = Sandbox(tools=tools, tool_handler=lambda method, params: [method, params])
    assert sandbox.shell("tool geo.m_t_o_now --zip 02134") == '"rain in 02134"\n'
    assert sandbox.shell("tool geo.find-town --zip 1") == '["geo.find-town",{"zip":"1"}]\n'
    assert "'zip' is required" in sandbox.run("tool geo.find-town").stderr
    with pytest.raises(ValueError, match="no such tools"):
        from_mcp(LISTED, handlers={"typo": print})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "either a `command` or a `url`"),
        ("npx server", "must be an object"),
        ({"command": "a", "args": "b"}, "`args` must be a list"),
        ({"command": "a", "env": {"PORT": [80]}}, "`env.PORT` must be text"),
        ({"command": "a", "envFile": "no-such.env"}, "`envFile` cannot be read"),
        ({"command": "a", "sandboxEnabled": True}, "sandboxEnabled'] is not supported"),
        ({"command": "a", "args": ["${NOT_SET_ANYWHERE}"]}, "NOT_SET_ANYWHERE is not set"),
        ({"url": "a", "headers": {"Key": "${input:key}"}}, "input:key} cannot be filled in"),
        ({"command": "a", "env": {"KEY": "${{ secrets.KEY }}"}}, "cannot be filled in"),
        ({"command": "a", "disabledTools": ["delete"]}, "disabledTools'] is not supported"),
        ({"url": "a", "type": "websocket"}, "its type is 'websocket'"),
    ],
)
def test_a_bad_server_is_named(entry, message):
    with pytest.raises(ValueError, match=f"server 'shop': .*{message}"):
        read_servers({"mcpServers": {"shop": entry}})


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ('"Policy": "p.toml"', "goes under `policy`"),
        ('"policyFile": "p.toml"', "goes under `policy`"),
        ('"capabilites": []', "goes under `policy`"),
        ('"policy": [], "capabilities": []', "give one"),
        ('"policy": [{"method": "a", "max_calls": 1, "max_calls": 9}]', "given twice"),
    ],
)
def test_a_policy_in_a_configuration_is_never_passed_over(tmp_path, members, message):
    path = tmp_path / "mcp.json"
    path.write_text('{"mcpServers": {}, "preferences": {}, "inputs": []}')
    assert read_policy(path) is None
    path.write_text(f'{{"mcpServers": {{}}, {members}}}')
    with pytest.raises(ValueError, match=message):
        read_policy(path)


def test_a_configuration_cannot_start_itself(tmp_path, monkeypatch):
    path = tmp_path / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"amla": {"command": "amla"}}}), "utf-8-sig")
    for name, value in read_servers(path)["amla"].env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match="starts itself"):
        read_servers(path)


def test_tools_that_are_not_for_scripts_are_never_offered():
    shown_to = {"app": ["app"], "both": ["model", "app"], "nobody": []}
    listed = [
        {"name": name, "inputSchema": SCHEMA, "_meta": {"ui": {"visibility": visibility}}}
        for name, visibility in shown_to.items()
    ]
    assert [tool.name for tool in from_mcp(listed)] == ["both"]
    with pytest.raises(ValueError, match="user interface alone"):
        Sandbox(tools=listed)
    for read, caller in (
        (from_openai_tools, "programmatic"),
        (from_anthropic_tools, "code_execution_20250825"),
    ):
        assert read([{"name": "pay", "allowed_callers": ["direct", caller]}])
        with pytest.raises(ValueError, match="exclude scripts"):
            read([{"name": "pay", "allowed_callers": ["direct"]}])


def test_a_configuration_as_an_editor_writes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.setenv("USERPROFILE", "/home/ada")
    (folder := tmp_path / ".vscode").mkdir()
    lines = [
        "# keys",
        "export A=1 # one",
        'B="x # y\\n"',
        "C='two",
        "lines'",
        "",
        "D=a#b",
        "E=",
        "PORT=1",
    ]
    (tmp_path / ".env").write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    text = """{
      // "servers": nothing,
      "servers": {
        "a": {
          "type": "stdio", /* the default, ] */
          "command": "bin/serve",
          "args": ["${workspaceFolder}${/}x", "${userHome}", "// kept, ]", 8,],
          "env": {"PORT": 80, "DEBUG": true, "NONE": null},
          "envFile": "${workspaceFolder}/.env",
          "gallery": true, "version": "1", "dev": {"watch": "*"}, "disabledTools": [],
        },
        "b": {"command": "npx", "cwd": "work", "envFile": "../.env"},
        "c": {"url": "http://localhost/mcp", "env": {}},
        "off": {"enabled": false},
      },
      "inputs": [],
    }"""
    (folder / "mcp.json").write_text(text, "utf-8-sig", newline="\r\n")
    a, b, c = read_servers(folder / "mcp.json").values()
    assert (a.command, a.cwd) == (str(folder / "bin/serve"), str(folder))
    assert a.args == [str(tmp_path / "x"), "/home/ada", "// kept, ]", "8"]
    del a.env["AMLA_MCP_PARENTS"]
    from_file = {"A": "1", "B": "x # y\n", "C": "two\nlines", "D": "a#b", "E": ""}
    assert a.env == from_file | {"PORT": "80", "DEBUG": "true"}
    assert (b.command, b.cwd, b.env["PORT"]) == ("npx", str(folder / "work"), "1")
    assert c.url == "http://localhost/mcp"

    (tmp_path / ".env").write_text('A=1\nB="secret\n')
    with pytest.raises(ValueError, match=r"line 2 of .* is not NAME=VALUE$"):
        read_servers(folder / "mcp.json")
    (folder / "mcp.json").write_text('/* one\ntwo */ {"servers": oops}')
    with pytest.raises(ValueError, match="line 2 column 20"):
        read_servers(folder / "mcp.json")


@pytest.mark.parametrize("prefix", [None, "crm"])
def test_names_that_collide_each_reach_their_own_tool(prefix, caplog):
    names = ["get user", "get-user", "get_user", "get:user", "x" * 9000, "other"]
    listed = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
    tools = from_mcp(listed, prefix=prefix, handlers={n: lambda n=n: n for n in names})
    assert caplog.text.count("is left out") == 2
    sandbox, start = Sandbox(tools=tools), f"{prefix}." if prefix else ""
    for name in ("get-user", "get_user", "get:user", "other"):
        assert sandbox.shell(f"tool {start}{name}") == f'"{name}"\n'
        assert sandbox.execute(f"console.log(await callTool('{start}{name}', {{}}))") == f"{name}\n"
    flat = start.replace(".", "_") + "get_user"
    assert f"{flat}__2(" in sandbox.shell("tool --list")
    assert (
        sandbox.execute(f"console.log(await {flat}(), await {flat}__2())") == "get_user get-user\n"
    )
    narrow = Sandbox(tools=tools, capabilities=[MethodCapability(f"{start}get-user")])
    allowed = [bool(narrow.can_call(name)) for name in (f"{start}get-user", f"{flat}__2", flat)]
    assert allowed == [True, True, False]
