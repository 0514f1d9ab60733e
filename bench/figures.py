"""The rows of the report that are not a script timed in each engine."""

import json
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import rules
from jobs import native_environment
from peers import HERE, python_of
from results import Figure, duration
from workers import node_command
from workloads import commands, entries, gather, grows

from programs import McpServer

# After a slow run the host copies the guest's changed pages, which can take 1 MB.
FLAT_MB = 2
ONE_LINERS = {"shell": "echo hello", "JavaScript": "console.log([1,2,3].map(x => x * 2).join())"}


def probe(*words: str, engine: str = "amla") -> Any:
    return json.loads(subprocess.check_output([python_of(engine), HERE / "probes.py", *words]))


def first_result(quick: bool) -> Iterator[Figure]:
    peers = ("bashkit", "quickjs-rs", "original")
    runs: dict[str, list[list[float]]] = {engine: [] for engine in ("amla", *peers)}
    for number in range(4 if quick else 15):
        for engine in runs if number < 4 else ("amla", "bashkit"):
            runs[engine].append(probe("first_result", engine, engine=engine))
    ours, after_import = median(map(sum, runs["amla"])), median(run[1] for run in runs["amla"])
    for peer in peers:
        theirs = median(map(sum, runs[peer]))
        what = f"import and first result in a new process, beside {peer}"
        text = f"{duration(ours)} against {duration(theirs)}, {theirs / ours:.1f}x"
        yield Figure(what, text, "2x", theirs / ours >= 2)
    yield Figure("of that, after the import", duration(after_import), "10 ms", after_import < 0.01)


def fresh(_: bool) -> Iterator[Figure]:
    yield Figure("`echo` in a new sandbox, with no closed one to reuse", duration(probe("fresh")))


def live(quick: bool) -> Iterator[Figure]:
    count = 1000 if quick else 10_000
    for language, script in ONE_LINERS.items() if sys.platform == "linux" else ():
        size = probe("live", str(count), script) / 1000
        what = f"each of {count:,} live sandboxes, after a line of {language}"
        yield Figure(what, f"{size:.0f} KB", "300 KB", size < 300)


def threads(_: bool) -> Iterator[Figure]:
    gain = probe("threads")
    yield Figure("two threads against one", f"{gain:.2f}x", "1.8x", gain >= 1.8)


def http(_: bool) -> Iterator[Figure]:
    for client in ("curl", "fetch"):
        direct, inside = probe("http", client)
        what = f"CPU time that `{client}` adds to a direct request for 1 KB on loopback"
        yield Figure(what, f"{duration(inside - direct)} on top of {duration(direct)}")


def token_check(_: bool) -> Iterator[Figure]:
    yield Figure("`can_call` under a token of five links", duration(probe("token_check")))


def five_rules(_: bool) -> Iterator[Figure]:
    none, five = (microseconds / 1e6 for microseconds in rules.measure())
    what = "CPU time of a tool call under five rules, beside one under none"
    text = f"{duration(five)} against {duration(none)}"
    yield Figure(what, text, "2 µs more", five - none < 2e-6)


def streaming(_: bool) -> Iterator[Figure]:
    if sys.platform != "linux":
        return
    filters = tomllib.loads((HERE / "streams.toml").read_text(encoding="utf-8"))["filters"]
    folder = gather(("orders.jsonl",), 0.01)[0]
    source = (
        "set -o pipefail; lines() { for ((i = 0; i < copies; i++)); do cat orders.jsonl; done; }"
    )
    scripts = [f"{source}; lines | {text} | cksum" for text in filters]
    measured = probe("streaming", str(folder / "orders.jsonl"), *scripts)
    grown, env = {}, native_environment() | {"copies": "10"}
    for text, script, (output, size) in zip(filters, scripts, measured, strict=True):
        if output != subprocess.check_output(
            ["bash", "-c", script], cwd=folder, env=env, text=True
        ):
            sys.exit(f"wrong output from the filter {text}")
        grown[text] = size / 1e6
    flat = [size for size in grown.values() if size < FLAT_MB]
    what = "filters whose memory stays flat for ten times the input"
    yield Figure(
        what, f"{len(flat)} of {len(grown)}, growing by {max(flat, default=0):.1f} MB at most"
    )
    for text, size in grown.items():
        if size >= FLAT_MB:
            yield Figure(
                f"memory of `{text}`, for 18 MB more", f"{size:.1f} MB more", "flat", False
            )


def coverage(_: bool) -> Iterator[Figure]:
    large = [name for name, entry in entries().items() if entry["group"] == "large"]
    for what, checks in {
        "commands that a script names, but for `curl` and `wget`, which need a server": commands(
            entries().values()
        ),
        "large shell scripts whose input can grow": {
            name: grows(entries()[name]) for name in large
        },
    }.items():
        lacking = [name for name, is_met in checks.items() if not is_met]
        count = f"{len(checks) - len(lacking)} of {len(checks)}"
        yield Figure(
            what, count + "".join(f", not `{name}`" for name in lacking), "all", not lacking
        )


def median_time(work: Callable[[], object], count: int) -> float:
    taken = []
    for _ in range(count):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return median(taken)


def python_start(_: bool) -> Iterator[Figure]:
    seconds = median_time(lambda: subprocess.run([sys.executable, "-c", ""], check=True), 9)
    yield Figure("starting Python, which is in each of the CLI's times", duration(seconds))


def mcp_start(quick: bool) -> Iterator[Figure]:
    seconds = median_time(lambda: McpServer().process.kill(), 1 if quick else 3)
    yield Figure("`amla mcp`, from its start to the list of tools", duration(seconds))


def web_start(host: str, name: str) -> Iterator[Figure]:
    measured = json.loads(subprocess.check_output(node_command("figures.mjs", host)))
    for what, milliseconds in measured.items():
        yield Figure(f"in {name}: {what}", duration(milliseconds / 1000))


# Each with the interface that it needs.
FIGURES: dict[str, tuple[str, Callable[[bool], Iterator[Figure]]]] = {
    "first-result": ("python", first_result),
    "fresh": ("python", fresh),
    "live": ("python", live),
    "threads": ("python", threads),
    "token-check": ("python", token_check),
    "rules": ("python", five_rules),
    "http": ("python", http),
    "streaming": ("python", streaming),
    "coverage": ("python", coverage),
    "cli-start": ("cli", python_start),
    "mcp-start": ("mcp", mcp_start),
    "node-start": ("node", lambda _: web_start("node", "Node")),
    "browser-start": ("browser", lambda _: web_start("browser", "Chromium")),
}
