"""Many runs in one sandbox, and many sandboxes in turn: does the process's memory stay flat?"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable

from amla_sandbox import Limits, MethodCapability, Sandbox

SCRIPTS = [
    ("shell", 'n={n}; echo "$n" > f; cat f'),
    ("js", "const n = {n}; console.log(n)"),
    ("shell", "tool same --n {n} | jq ."),
    ("js", "console.log(await same({{ n: {n} }}))"),
    ("shell", "tool secret 2> /dev/null || echo {n} | awk '{{ print $1 }}' | sed s/x/y/"),
    ("js", "try {{ JSON.parse('[') }} catch {{ console.log(String(shell('echo -n {n}'))) }}"),
    ("python", "import json; rows = [{{'n': {n}}}]; print(json.loads(json.dumps(rows))[0]['n'])"),
    ("python", "try: secret()\nexcept Exception: print(same(n={n}))"),
    ("python", "with open('f', 'w') as file: file.write('{n}')\nprint(open('f').read())"),
]
# Each of these starts a process, which costs as much as dozens of the others.
PROGRAMS = ["python3 -c 'print({n})'", "sqlite3 :memory: 'select {n}'", "yq -n {n}"]
PROGRAM_EVERY = 100
ROLL_BACK_EVERY = 5000
SAMPLES = 10
GROWTH_ALLOWED_MB = 16


def same(n: int) -> int:
    return n


def new_sandbox() -> Sandbox:
    policy = [MethodCapability("same", max_calls=10**9)]
    tools = {"same": same, "secret": os.getpid}
    return Sandbox(tools=tools, capabilities=policy, limits=Limits(memory=64 << 20))


def run_one(sandbox: Sandbox, n: int) -> None:
    language, script = SCRIPTS[n % len(SCRIPTS)]
    if n % PROGRAM_EVERY == 1:
        language, script = "shell", PROGRAMS[n % len(PROGRAMS)]
    result = sandbox.run(script.format(n=n), language)
    assert result.stdout == f"{n}\n", result
    if n % ROLL_BACK_EVERY == 0:
        assert sandbox.run("s=x; while :; do s=$s$s; done", "shell").rolled_back


def run_in_new_sandbox(n: int) -> None:
    sandbox = new_sandbox()
    assert not sandbox.fs.list()
    run_one(sandbox, n)
    if n % 2:  # the others are left to the collector
        sandbox.close()


def resident_mb() -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) >> 10


def soak(title: str, count: int, action: Callable[[int], None]) -> bool:
    began, sizes = time.process_time(), []
    for sample in range(SAMPLES):
        for n in range(sample * count // SAMPLES, (sample + 1) * count // SAMPLES):
            action(n)
        sizes.append(resident_mb())
    print(f"{count} {title} in {time.process_time() - began:.0f} s of CPU; MiB resident:", *sizes)
    half = SAMPLES // 2
    return max(sizes[half:]) <= max(sizes[:half]) + GROWTH_ALLOWED_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--sandboxes", type=int, default=100_000)
    options = parser.parse_args()
    with new_sandbox() as sandbox:
        is_flat = soak("runs", options.runs, lambda n: run_one(sandbox, n))
    is_flat &= soak("sandboxes", options.sandboxes, run_in_new_sandbox)
    return not is_flat


if __name__ == "__main__":
    sys.exit(main())
