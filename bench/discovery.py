"""What 1,000 tools cost."""

import itertools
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


if __name__ == "__main__":
    many_tools()
