"""A sandbox follows a list of tools that changes, as those of MCP servers do."""

from amla_sandbox import PAUSE, MethodCapability, Sandbox, replay
from amla_sandbox.tools import Tool
from amla_sandbox.tools.definition import ChangingTools


def named(*names):
    return [Tool(f"shop.{name}", lambda name=name: name) for name in names]


def test_all_else_stays_as_it_was(tmp_path):
    (tmp_path / "given").write_text("given\n")
    tools = ChangingTools(named("old", "kept"))
    sandbox = Sandbox(
        tools=tools,
        capabilities=[MethodCapability("shop.*", max_calls=4)],
        env={"FROM": "host"},
        mounts={"/workspace/in": tmp_path},
        record=True,
    )
    sandbox.shell("ls /tools; cd in; echo more >> given; x=1; tool shop.old")
    sandbox.execute("const y = await shop.kept()")
    fork = sandbox.fork()
    tools.replace(named("kept", "new"))
    for each in (sandbox, fork):
        script = "cat given; echo $x $FROM; ls /tools"
        assert each.shell(script) == "given\nmore\n1 host\nshop_kept.d.ts\nshop_new.d.ts\n"
        assert each.execute("console.log(y, await shop.new(), shop.old)") == "kept new undefined\n"
    assert sandbox.run("tool shop.new").denied
    assert len(replay(sandbox.recording())) == 5


def test_a_run_keeps_the_tools_that_it_began_with():
    tools = ChangingTools(named("a", "b"))
    sandbox = Sandbox(tools=tools, approve=lambda request: PAUSE)
    (request,) = sandbox.run("tool shop.b").pending
    tools.replace(named("c"))
    assert sandbox.tool_names == ("shop.a", "shop.b")
    assert sandbox.decide(request, True).stdout == '"b"\n'
    assert sandbox.tool_names == ("shop.c",)


def test_a_list_that_starts_empty_is_followed_and_a_copy_is_not():
    tools = ChangingTools()
    following, fixed = Sandbox(tools=tools), Sandbox(tools=list(tools))
    tools.replace(named("a"))
    assert following.can_call("shop.a") and not fixed.can_call("shop.a")
