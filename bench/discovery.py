"""What 1,000 tools cost, and how long `arun` on a 50 MB job holds up the event loop."""

import asyncio
import itertools
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

from amla_sandbox import MethodCapability, Param, Sandbox, SandboxTool, Tool, create_sandbox_tool

SERVICES = "crm billing mail calendar drive wiki chat deploy metrics hr".split()  # noqa: SIM905
THINGS = (  # noqa: SIM905
    "account contact invoice event folder page channel release alert report "
    "team role label comment webhook template schedule export project note"
).split()
ACTIONS = ("create", "get", "list", "update", "delete")


def catalogue() -> list[Callable[..., Any]]:
    """1,000 made-up functions, each with three documented parameters."""

    def make(service: str, thing: str, action: str) -> Callable[..., Any]:
        def function(id: str, fields: list[str] | None = None, limit: int = 20) -> dict[str, str]:
            return {"id": id}

        function.__name__ = f"{service}_{action}_{thing}"
        function.__doc__ = f"""{action.title()} the {thing} records of the {service} service.

        Args:
            id: The {thing}'s identifier.
            fields: The fields to return.
            limit: The most records to return.
        """
        return function

    return [make(*names) for names in itertools.product(SERVICES, THINGS, ACTIONS)]


def show(label: str, work: Callable[[], object], repeats: int = 200) -> None:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    print(f"{label:58} {statistics.median(times) * 1000:8.3f} ms")


def many_tools() -> None:
    functions = catalogue()
    Sandbox(tools=[catalogue]).run("true")
    show("first sandbox with 1,000 functions", lambda: Sandbox(tools=functions), 1)
    show("the second", lambda: Sandbox(tools=functions), 1)
    show("later ones", lambda: Sandbox(tools=functions))
    tools = [Tool.from_function(function) for function in functions]
    show("later ones, from Tool objects as from_mcp gives", lambda: Sandbox(tools=tools))
    show("later ones, by create_sandbox_tool", lambda: create_sandbox_tool(functions))
    policy = [MethodCapability("*", [Param("limit") <= 100], 50)]
    show("later ones, with a policy", lambda: Sandbox(tools=functions, capabilities=policy))
    rule = {"hr_list_note": {"limit": "<=100"}}
    show("later ones, with a shorthand", lambda: create_sandbox_tool(functions, rule), 20)
    shell, js = "tool hr_get_note --id 1", "await hr_get_note({id: '1'})"
    show("a new one and a call from the shell", lambda: Sandbox(tools=functions).shell(shell))
    show("a new one and a call from JavaScript", lambda: Sandbox(tools=functions).execute(js))
    sandbox = Sandbox(tools=functions)
    show("a search", lambda: sandbox.shell("tool --search remove a billing invoice"))
    show("the system prompt", SandboxTool(sandbox).get_system_prompt)
    grep = "grep -l invoice /tools/*"
    show("a new one and a grep of /tools", lambda: Sandbox(tools=functions).shell(grep), 20)


async def longest_stall(label: str, job: Callable[[], Any]) -> None:
    """The longest gap between the ticks of a 1 ms timer, while the job runs."""
    stalls, durations = [], []
    for _ in range(5):
        task = asyncio.ensure_future(job())
        ticks = [time.perf_counter()]
        while not task.done():
            await asyncio.sleep(0.001)
            ticks.append(time.perf_counter())
        if (result := task.result()) and not result.success:
            raise RuntimeError(result.stderr)
        stalls.append(max(later - sooner for sooner, later in itertools.pairwise(ticks)))
        durations.append(ticks[-1] - ticks[0])
    took, stall = (statistics.median(values) * 1000 for values in (durations, stalls))
    print(f"{label:38} job {took:5.0f} ms, longest stall {stall:6.1f} ms")


async def large_job() -> None:
    rows = [{"id": n, "amount": n % 997, "note": "x" * 60} for n in range(500_000)]
    text = json.dumps(rows).encode()
    print(f"\n{len(text) / 1e6:.0f} MB of JSON, in {len(rows):,} rows")
    tools = {"as_bytes": lambda: text, "as_objects": lambda: rows}
    total = "jq 'map(.amount) | add'"
    js = "return JSON.parse(fs.readFileSync(0, 'utf8')).reduce((sum, row) => sum + row.amount, 0)"

    def run(code: str, stdin: bytes | None = None) -> Callable[[], Any]:
        return lambda: Sandbox(tools=tools).arun(code, stdin=stdin)

    await longest_stall("no job", lambda: asyncio.sleep(0.5))
    await longest_stall("stdin to jq", run(total, text))
    await longest_stall("stdin to JavaScript", run(js, text))
    await longest_stall("a tool's bytes to jq", run(f"tool as_bytes | {total}"))
    await longest_stall("a tool's Python objects to jq", run(f"tool as_objects | {total}"))


if __name__ == "__main__":
    many_tools()
    asyncio.run(large_job())
