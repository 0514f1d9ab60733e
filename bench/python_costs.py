"""What Python costs a sandbox: CPU time, the size of a save, and memory (on Linux)."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from amla_sandbox import Sandbox, precompile_module

SANDBOXES = 1000


def echo(x: int) -> int:
    return x


def check(sandbox: Sandbox, script: str, printed: str, language: str = "python") -> None:
    result = sandbox.run(script, language)
    assert result.stdout == printed, result


def in_new_sandbox(script: str, language: str = "python") -> None:
    with Sandbox() as sandbox:
        check(sandbox, script, "1\n", language)


def report(name: str, action: Callable[[], object], repeats: int, each: int = 1) -> None:
    action()
    started = time.process_time()
    for _ in range(repeats):
        action()
    print(f"{name}: {(time.process_time() - started) / repeats / each * 1000:.3f} ms")


def private_memory() -> int:
    _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    precompile_module()
    sandbox = Sandbox(tools=[echo])
    calls = "print(sum([echo(x=1) for _ in range(1000)]))"
    report("create and print(1)", lambda: in_new_sandbox("print(1)"), 300)
    report("create and python3 -c", lambda: in_new_sandbox("python3 -c 'print(1)'", "shell"), 300)
    report("a later run", lambda: check(sandbox, "print(1)", "1\n"), 1000)
    report("a tool call", lambda: check(sandbox, calls, "1000\n"), 10, 1000)

    sandbox = Sandbox()
    check(sandbox, "import json, re", "")
    report("a fork", lambda: sandbox.fork().close(), 100)
    print(f"a save after importing json and re: {len(sandbox.save())} bytes")
    check(sandbox, "def f(): pass", "")
    print(f"the same with a function: {len(sandbox.save())} bytes")

    before = private_memory()
    kept = [Sandbox() for _ in range(SANDBOXES)]
    for sandbox in kept:
        check(sandbox, "print(1)", "1\n")
    print(f"each of {SANDBOXES} sandboxes: {(private_memory() - before) // SANDBOXES >> 10} KiB")


if __name__ == "__main__":
    main()
