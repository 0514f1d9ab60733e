"""Figures that need a process to themselves: probes.py NAME [ARGUMENT...] prints one as JSON."""

import sys
import time


def first_result(engine: str) -> list[float]:
    """Seconds to import, and then to the first result. Nothing else has been imported yet."""
    start = time.perf_counter()
    names = {"bashkit": "bashkit", "quickjs-rs": "quickjs_rs"}
    package = __import__(names.get(engine, "amla_sandbox"))
    imported = time.perf_counter()
    if engine == "amla":
        output = package.Sandbox().run("echo hello", "shell").stdout
    elif engine == "bashkit":
        output = package.Bash().execute_sync("echo hello").stdout
    elif engine == "quickjs-rs":
        output = package.Runtime().new_context().eval(r"'hello\n'")
    else:
        output = package.create_sandbox_tool().run("echo hello", language="shell")
    end = time.perf_counter()
    assert output == "hello\n"
    return [imported - start, end - imported]


def private_memory() -> int:
    """Linux only. Counts page tables, and pages shared between sandboxes once."""
    with open("/proc/self/smaps_rollup") as rollup, open("/proc/self/status") as status:
        lines = [*rollup, *status]
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(("Pss:", "VmPTE:")))


def live(count: str, script: str) -> float:
    """Bytes for each of many sandboxes that have run the script."""
    from amla_sandbox import Sandbox

    expected = Sandbox().run(script).stdout
    before = private_memory()
    sandboxes = [Sandbox() for _ in range(int(count))]
    assert expected and all(sandbox.run(script).stdout == expected for sandbox in sandboxes)
    return (private_memory() - before) / len(sandboxes)


def threads() -> float:
    """How much more two threads get done than one."""
    from concurrent.futures import ThreadPoolExecutor

    from amla_sandbox import Sandbox

    def work(_: int) -> str:
        return Sandbox().shell("awk 'BEGIN { for (i = 0; i < 5e6; i++) s += i % 7; print s }'")

    def seconds(count: int) -> float:
        with ThreadPoolExecutor(count) as pool:
            start = time.perf_counter()
            assert list(pool.map(work, range(2))) == ["14999995\n"] * 2
            return time.perf_counter() - start

    return min(seconds(1) for _ in range(3)) / min(seconds(2) for _ in range(3))


def streaming(megabytes: str) -> int:
    """Bytes of memory that a pipeline of filters takes for this much input."""
    from amla_sandbox import Sandbox

    Sandbox().run("true")
    before, sandbox = private_memory(), Sandbox()
    lines = int(megabytes) * 10_000
    script = f"""yes '{{"a":"{"x" * 91}"}}' | head -n {lines} | jq -r .a | sed s/x/y/ | grep y"""
    assert sandbox.shell(script + " | tr x z | cut -c2- | awk '{print $1}' | wc -l") == f"{lines}\n"
    return private_memory() - before


def mcp() -> list[float]:
    """Seconds until the server has listed its tools, and for a call."""
    import asyncio
    import os
    from importlib import import_module
    from statistics import median

    sdk = import_module("mcp")
    server = sdk.StdioServerParameters(
        command=sys.executable, args=["-m", "amla_sandbox", "mcp"], env=dict(os.environ)
    )

    async def measure() -> list[float]:
        start, times = time.perf_counter(), []
        async with sdk.Client(server) as client:
            name = (await client.list_tools()).tools[0].name
            ready = time.perf_counter() - start
            for _ in range(200):
                start = time.perf_counter()
                result = await client.call_tool(name, {"code": "echo hello"})
                times.append(time.perf_counter() - start)
                assert result.content[0].text.strip() == "hello"
        return [ready, median(times)]

    return asyncio.run(measure())


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
