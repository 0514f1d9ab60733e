"""The first programs that people write."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from amla_sandbox import (
    CapabilityError,
    ConstraintSet,
    MethodCapability,
    Param,
    Sandbox,
    SandboxTool,
    create_bash_tool,
    create_sandbox_tool,
    precompile_module,
)


def get_weather(city: str) -> dict:
    """The weather now."""
    return {"city": city, "temp": 72, "conditions": "sunny"}


def transfer_money(amount: float, currency: str = "USD") -> dict:
    return {"sent": amount}


class Stripe:
    name = "stripe"

    def listTransactions(self, customer: str) -> list:
        return [{"id": 1, "disputed": False}, {"id": 2, "disputed": True, "of": customer}]


class Database:
    __name__ = "database"

    def search(self, query: str) -> list:
        return [{"name": "ada"}, {"name": query}]


def test_shell_without_tools():
    bash = create_bash_tool()
    assert bash.run("echo 'Hello from the sandbox!'") == "Hello from the sandbox!\n"
    assert bash.run("echo 'Hello' | tr 'a-z' 'A-Z'") == "HELLO\n"
    assert create_bash_tool is create_sandbox_tool


def test_a_function_is_a_tool_in_both_languages():
    bash = create_bash_tool(tools=[get_weather])
    shown = bash.run("const w = await get_weather({city: 'SF'}); console.log(w);")
    assert shown == "{ city: 'SF', temp: 72, conditions: 'sunny' }\n"
    assert json.loads(bash.run("tool get_weather --city SF")) == get_weather("SF")
    assert (
        bash.run("\n    tool get_weather --city \"Tokyo\" | jq '.temp'\n", language="shell")
        == "72\n"
    )


def test_an_indented_script_with_two_calls():
    script = """
        const sf = await get_weather({ city: "San Francisco" });
        const ny = await get_weather({ city: "New York" });
        console.log("Conditions:", sf.conditions, ny.city);
    """
    tool = create_sandbox_tool(tools=[get_weather])
    assert tool.run(script, language="javascript") == "Conditions: sunny New York\n"


def test_objects_are_namespaces_and_javascript_uses_the_shell():
    bash = create_bash_tool(tools=[Stripe(), Database()])
    found = bash.run("""
        const txns = await stripe.listTransactions({customer: "cus_123"});
        await fs.writeFile('/workspace/txns.json', JSON.stringify(txns));
        const disputed = shell("grep 'disputed' /workspace/txns.json | head -1");
        console.log(disputed);
    """)
    assert json.loads(found) == Stripe().listTransactions("cus_123")
    piped = "tool stripe.listTransactions --customer c | jq '[.[] | select(.disputed)] | .[0]'"
    assert json.loads(bash.run(piped, language="shell"))["id"] == 2
    loop = "for (const user of await database.search({query: 'active'})) console.log(user.name);"
    assert bash.run(loop) == "ada\nactive\n"


def test_a_pipeline_over_several_lines():
    bash = create_bash_tool()
    bash.sandbox.fs.write(
        "logs.json", '[{"level": "error"}, {"level": "info"}, {"level": "error"}]'
    )
    counted = bash.run("""# count the errors
cat /workspace/logs.json |
    jq '.[] | select(.level == "error")' |
    sort -k2 |
    uniq -c |
    head -20""")
    assert counted == '      2 {\n      2 }\n      2   "level": "error"\n'


def test_constraints_and_call_limits():
    bash = create_bash_tool(
        tools=[transfer_money, get_weather],
        constraints={"transfer_money": {"amount": "<=1000", "currency": ["USD", "EUR"]}},
        max_calls={"transfer_money": 1, "get_weather": 100},
    )
    assert "amount <= 1000, but amount is 5000" in bash.run("await transfer_money({amount: 5000})")
    assert bash.run("return await transfer_money({amount: 1000})") == "{ sent: 1000 }\n"
    assert "max_calls=1" in bash.run("await transfer_money({amount: 1})")


def test_explicit_capabilities():
    def search_db(query: str) -> dict:
        return {"results": [query]}

    only_select = ConstraintSet([Param("query").starts_with("SELECT")])
    caps = [MethodCapability(method_pattern="mcp:search_db", constraints=only_select, max_calls=5)]
    tool = SandboxTool.from_functions([search_db], capabilities=caps)
    assert tool.run("tool search_db --query 'SELECT 1'") == '{"results":["SELECT 1"]}\n'
    assert "CapabilityError" in tool.run("tool search_db --query 'DROP x'")


@pytest.mark.parametrize(
    "constraints",
    [
        ConstraintSet([Param("amount") <= 10000, Param("currency").is_in(["USD", "EUR"])]),
        [Param("amount").lte(10000), Param("currency").is_in(["USD", "EUR"])],
    ],
)
def test_a_handler_under_a_pattern(constraints):
    calls = []
    capability = MethodCapability("stripe/charges/*", constraints=constraints, max_calls=100)
    sandbox = Sandbox(capabilities=[capability], tool_handler=lambda *call: calls.append(call))
    sandbox.execute('await stripe.charges.create({amount: 500, currency: "USD"})')
    with pytest.raises(CapabilityError, match="amount is 50000"):
        sandbox.execute('await stripe.charges.create({amount: 50000, currency: "USD"})')
    assert calls == [("stripe/charges/create", {"amount": 500, "currency": "USD"})]


def test_a_set_of_constraints():
    constraints = ConstraintSet(
        [Param("amount") >= 100, Param("amount") <= 10000, Param("path").starts_with("/api/")]
    )
    sandbox = Sandbox(capabilities=[MethodCapability("*/create", constraints)], tool_handler=print)
    assert sandbox.can_call("a/create", {"amount": 100, "path": "/api/x"})
    assert not sandbox.can_call("a/create", {"amount": 99, "path": "/api/x"})


def test_the_host_loop():
    sandbox = Sandbox(tools=[get_weather])
    sandbox.start("tool get_weather --city A; sleep 0.01; tool get_weather --city B")
    while sandbox.has_work():
        request = sandbox.step()
        sandbox.resume(f"{request.method} {request.params['city']}")
    assert sandbox.result.stdout == '"get_weather A"\n"get_weather B"\n'


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("weather/current", "weather_current"),
        ("stripe.listTransactions", "stripe_listTransactions"),
        ("my-tool", "my_tool"),
        ("foo:bar", "foo_bar"),
    ],
)
def test_names_become_identifiers(name, function):
    sandbox = Sandbox(tools={name: lambda: 7})
    assert sandbox.execute(f"return await {function}()") == "7\n"
    assert sandbox.shell(f"tool {name}") == "7\n"


def test_files_last_between_runs():
    sandbox = Sandbox(tools={"expensive_computation": lambda: [1, 2, 3]})
    sandbox.execute("""// first
        const result = await expensive_computation();
        await fs.writeFile('/workspace/cache.json', JSON.stringify(result));""")
    shown = sandbox.execute("""
        const cached = JSON.parse(await fs.readFile('/workspace/cache.json'));
        console.log("Using cached:", cached.length, "items");""")
    assert shown == "Using cached: 3 items\n"


def test_precompiling():
    path = precompile_module()
    assert isinstance(path, Path) and path.stat().st_size > 1 << 20
    command = [sys.executable, "-c", "from amla_sandbox._runtime import *; precompile_main()"]
    assert subprocess.check_output(command, text=True) == f"{path}\n"
