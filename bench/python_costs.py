"""For python_run.py: the costs that have no peer beside them. It needs Linux."""

import mmap
import os
import time
from collections.abc import Callable
from pathlib import Path

from amla_sandbox import Sandbox, precompile_module

SANDBOXES = 1000


def check(sandbox: Sandbox, script: str, printed: str, language: str = "python") -> None:
    result = sandbox.run(script, language)
    assert result.stdout == printed, result


def command_in_new_sandbox() -> None:
    with Sandbox() as sandbox:
        check(sandbox, "python3 -c 'print(1)'", "1\n", "shell")


def line_after_page_fault(untouched: mmap.mmap) -> None:
    untouched.write(bytes(mmap.PAGESIZE))
    with Sandbox() as sandbox:
        check(sandbox, "print(1)", "1\n")


def cpu_time(action: Callable[[], object], repeats: int) -> str:
    action()
    started = time.process_time()
    for _ in range(repeats):
        action()
    return f"{(time.process_time() - started) / repeats * 1e6:.0f} µs"


def private_memory() -> int:
    _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE")


def measure() -> dict[str, str]:
    precompile_module()
    sandbox = Sandbox()
    untouched = mmap.mmap(-1, 1001 * mmap.PAGESIZE)
    costs = {
        "create and run a line after a page fault": cpu_time(
            lambda: line_after_page_fault(untouched), 1000
        ),
        "create and run `python3 -c`": cpu_time(command_in_new_sandbox, 300),
        "a later run": cpu_time(lambda: check(sandbox, "print(1)", "1\n"), 1000),
    }

    sandbox = Sandbox()
    check(sandbox, "import json, re", "")
    costs["a fork"] = cpu_time(lambda: sandbox.fork().close(), 100)
    costs["a save after `import json, re`"] = f"{len(sandbox.save()) / 1e3:.1f} KB"
    check(sandbox, "def f(): pass", "")
    costs["the same with a function"] = f"{len(sandbox.save()) / 1e3:.0f} KB"

    before = private_memory()
    kept = [Sandbox() for _ in range(SANDBOXES)]
    for sandbox in kept:
        check(sandbox, "print(1)", "1\n")
    each = (private_memory() - before) // SANDBOXES
    costs[f"the memory of each of {SANDBOXES:,} sandboxes"] = f"{each >> 10} KiB"
    return costs
