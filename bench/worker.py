"""Times jobs in one engine: worker.py ENGINE. node_worker.mjs speaks the same protocol.

For each job, a line of JSON, it writes {} when the sandbox is ready, then {output, seconds} after a
first run, then {seconds} with the median of the runs that fit the job's budget; or {error}.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from statistics import median

from engines import ENGINES, Job, Runner


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def measure(engine: Callable[[Job], Runner], job: Job) -> None:
    clock = cpu_time if job["cpu"] else time.perf_counter

    def prepare() -> Runner:
        return (lambda: engine(job)()) if job["create"] else engine(job)

    def timed(run: Runner) -> tuple[str, float]:
        start = clock()
        output = run()
        return output, clock() - start

    engine(job | {"files": []})  # Imports and compiles, which is not what is timed.
    run = prepare()
    say()
    output, first = timed(run)
    del run
    say(output=output, seconds=first)
    times: list[float] = []
    end = time.monotonic() + job["budget"]
    while first < job["once_past"] and (len(times) < 3 or time.monotonic() < end):
        again, seconds = timed(prepare())
        if again != output:
            raise RuntimeError("the output changed from one run to the next")
        times.append(seconds)
    say(seconds=median(times or [first]))


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            measure(ENGINES[sys.argv[1]], json.loads(line))
        except Exception as error:
            say(error=f"{type(error).__name__}: {error}"[:300])
