"""The rows of the report that are not a script timed in each engine."""

import json
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from peers import HERE, HOME, install, python_of
from report import Figure, duration

ONE_LINERS = {"shell": "echo hello", "JavaScript": "console.log([1,2,3].map(x => x * 2).join())"}


def probe(*words: str, engine: str = "amla") -> Any:
    return json.loads(subprocess.check_output([python_of(engine), HERE / "probes.py", *words]))


def first_result(quick: bool) -> Iterator[Figure]:
    def medians(engine: str) -> tuple[float, float]:
        runs = [probe("first_result", engine, engine=engine) for _ in range(4 if quick else 8)][1:]
        return median(map(sum, runs)), median(run[1] for run in runs)

    ours, after_import = medians("amla")
    for peer in "bashkit", "quickjs-rs", "original":
        theirs, _ = medians(peer)
        text = f"{duration(ours)} against {duration(theirs)}, {theirs / ours:.1f}x"
        yield Figure(
            f"import and first result in a new process, beside {peer}",
            text,
            "2x",
            theirs / ours >= 2,
        )
    yield Figure("of that, after the import", duration(after_import), "10 ms", after_import < 0.01)


def live(quick: bool) -> Iterator[Figure]:
    count = 1000 if quick else 10_000
    for language, script in ONE_LINERS.items() if sys.platform == "linux" else ():
        size = probe("live", str(count), script) / 1000
        what = f"each of {count:,} live sandboxes, after a line of {language}"
        yield Figure(what, f"{size:.0f} KB", "300 KB", size < 300)


def threads(_: bool) -> Iterator[Figure]:
    gain = probe("threads")
    yield Figure("two threads against one", f"{gain:.2f}x", "1.8x", gain >= 1.8)


def streaming(quick: bool) -> Iterator[Figure]:
    if sys.platform == "linux":
        size = 2 if quick else 20
        small, large = (probe("streaming", str(size * times)) / 1e6 for times in (1, 10))
        what = f"memory for {size} MB and {size * 10} MB through nine filters"
        yield Figure(what, f"{small:.1f} MB and {large:.1f} MB", "flat", large < small + 1)


def command_line(_: bool) -> Iterator[Figure]:
    def seconds(expected: bytes, *words: str) -> float:
        times = []
        for _ in range(9):
            start = time.perf_counter()
            assert subprocess.check_output([sys.executable, *words]) == expected
            times.append(time.perf_counter() - start)
        return median(times)

    ours = seconds(b"hello\n", "-m", "amla_sandbox", "run", "-c", "echo hello")
    bare = seconds(b"", "-c", "")
    yield Figure("`amla run -c 'echo hello'`", f"{duration(ours)}; Python alone, {duration(bare)}")


def mcp(_: bool) -> Iterator[Figure]:
    install("mcp")
    # The SDK's environment borrows the package and wasmtime from ours, after what it has itself.
    (packages,) = (HOME / "mcp").glob("lib/*/site-packages")
    (packages / "amla.pth").write_text(
        f"{HERE.parent / 'python'}\n{sysconfig.get_path('purelib')}\n"
    )
    start, call = probe("mcp", engine="mcp")
    yield Figure("`amla mcp`, from its start to the list of tools", duration(start))
    yield Figure("`echo hello` through `amla mcp`, from the SDK's client", duration(call))


FIGURES: dict[str, Callable[[bool], Iterator[Figure]]] = {
    "first-result": first_result,
    "live": live,
    "threads": threads,
    "streaming": streaming,
    "cli": command_line,
    "mcp": mcp,
}
