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


def memory(*kinds: str) -> int:
    """Linux only."""
    with open("/proc/self/smaps_rollup") as rollup, open("/proc/self/status") as status:
        lines = [*rollup, *status]
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(kinds))


def live(count: str, script: str) -> float:
    """Bytes for each of many sandboxes that have run the script."""
    from amla_sandbox import Sandbox

    kinds = "Pss:", "VmPTE:"  # Page tables too, and pages that sandboxes share only once.
    expected = Sandbox().run(script).stdout
    before = memory(*kinds)
    sandboxes = [Sandbox() for _ in range(int(count))]
    assert expected and all(sandbox.run(script).stdout == expected for sandbox in sandboxes)
    return (memory(*kinds) - before) / len(sandboxes)


def fresh() -> float:
    """Seconds to create a sandbox and run a line, when none has been closed for it to reuse."""
    from statistics import median

    from amla_sandbox import Sandbox

    kept, taken = [], []
    for _ in range(300):
        start = time.perf_counter()
        kept.append(Sandbox())
        output = kept[-1].run("echo hello", "shell").stdout
        taken.append(time.perf_counter() - start)
        assert output == "hello\n"
    return median(taken)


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


def http(client: str) -> list[float]:
    from http_overhead import measure

    return measure(client)


def token_check() -> float:
    """Seconds for a check against a token of five links, once it is loaded."""
    import timeit

    from amla_sandbox import Authority, MethodCapability, Param, Sandbox

    authority = Authority.generate()
    rules = [Param("amount") <= 10_000, Param("currency").is_in(["USD", "EUR"])]
    policy = [
        MethodCapability("crm/**"),
        MethodCapability("stripe/charges/*", rules, max_calls=100),
    ]
    token = authority.issue(policy)
    for _ in range(4):
        token = token.attenuate(policy)
    sandbox = Sandbox(pca=token, trusted_authorities=[authority.public_key], tool_handler=print)
    call = "stripe/charges/create", {"amount": 500, "currency": "USD"}
    assert sandbox.can_call(*call)
    return min(timeit.repeat(lambda: sandbox.can_call(*call), number=5000, repeat=7)) / 5000


def streaming(path: str, *scripts: str) -> list[tuple[str, int]]:
    """Each script's output for 10 copies of the file, and the further bytes that 100 take."""
    from pathlib import Path

    from amla_sandbox import Sandbox

    kept = []  # No sandbox may use memory that another has given back.

    def measure(script: str) -> tuple[str, int]:
        kept.append(Sandbox())
        kept[-1].fs.write(Path(path).name, Path(path).read_bytes())
        output = kept[-1].shell(f"copies=10; {script}")
        before = memory("Anonymous:")
        kept[-1].shell(f"copies=100; {script}")
        return output, memory("Anonymous:") - before

    return [measure(script) for script in scripts]


if __name__ == "__main__":
    found = globals()[sys.argv[1]](*sys.argv[2:])
    import json  # Only now, since first_result needs a process that has imported nothing.

    print(json.dumps(found))
