"""How long `arun` on a 50 MB job holds up the event loop."""

import asyncio
import itertools
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

from amla_sandbox import Sandbox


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
    print(f"{len(text) / 1e6:.0f} MB of JSON, in {len(rows):,} rows")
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
    asyncio.run(large_job())
