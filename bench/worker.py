"""Times jobs in one engine: worker.py ENGINE. js/worker.mjs speaks the same protocol.

Each request is a line of JSON, and so is its reply, which may instead be {error}.

    {job}      Makes a sandbox for the job, and replies {}.
    {seconds}  Runs the job, in a new sandbox each time, for that long and at least once.
               Replies {output, seconds}, with the median.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from statistics import median

from engines import ENGINES
from jobs import Job, Runner


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Timer:
    def __init__(self, name: str, job: Job) -> None:
        self.engine, self.job = ENGINES[name], job
        # These two have work of their own to do before any run, and no sandbox to make for it.
        self.creates = job["create"] and name not in ("native", "mcp")
        self.clock: Callable[[], float] = (
            cpu_time if job["cpu"] and name != "mcp" else time.perf_counter
        )
        self.ready: Runner | None = self.engine(job)  # The first time, this imports and compiles.

    def run_once(self) -> tuple[str, float]:
        run, self.ready = self.ready, None
        if self.creates:
            start = self.clock()
            return self.engine(self.job)(), self.clock() - start
        run = run or self.engine(self.job)
        start = self.clock()
        return run(), self.clock() - start

    def sample(self, seconds: float) -> dict[str, object]:
        end = time.monotonic() + seconds
        runs = [self.run_once()]
        while time.monotonic() < end:
            runs.append(self.run_once())
        if any(output != runs[0][0] for output, _ in runs):
            raise RuntimeError("the output changed from one run to the next")
        return {"output": runs[0][0], "seconds": median(taken for _, taken in runs)}


def main() -> None:
    for line in sys.stdin:
        request, reply = json.loads(line), {}
        try:
            if "job" in request:
                timer = Timer(sys.argv[1], request["job"])
            else:
                reply = timer.sample(request["seconds"])
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"[:300]}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
