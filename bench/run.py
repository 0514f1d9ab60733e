"""Compare amla-sandbox with its peers and the native tools. docs/performance.md has the method."""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from engines import TOOLS, Job
from figures import FIGURES
from peers import HERE, PEERS, Timing, Workers, find_tool, install
from report import GROUPS, Figure, Row, summaries, write_docs
from workloads import entries, inputs_named, make_input, script_at

LONGEST_PEER_RUN = 6.0


def make_job(row: Row, entry: dict[str, Any], scale: float, options: argparse.Namespace) -> Job:
    words = set(re.findall(r"[\w.]+", entry["script"]))
    return entry | {
        "language": "javascript" if row.name.startswith("js-") else "shell",
        "files": [str(make_input(name, scale)) for name in inputs_named(entry["script"])],
        "script": script_at(entry, scale),
        "tools": [name for name in TOOLS if name in words and row.group == "tools"],
        "async": "later" in words,
        "create": row.group in ("start", "small"),
        "cpu": options.cpu,
        "budget": 0.1 if options.quick or row.group == "large" else 0.3,
        "once_past": 0.5,
    }


def peers_for(job: Job) -> list[str]:
    able = {
        "bashkit": job["language"] == "shell",
        "bashkit-node": job["language"] == "shell" and bool(job["files"]),
        "just-bash": job["language"] == "shell",
        "quickjs-rs": job["language"] == "javascript",
        "monty": "python" in job,
        "original": not job["files"] and not job["async"],
    }
    return [peer for peer in PEERS if able[peer]]


def measure(row: Row, entry: dict[str, Any], workers: Workers, options: argparse.Namespace) -> None:
    scale = 0.1 if options.quick else 1
    job = make_job(row, entry, scale, options)
    ours = job | {"once_past": 10}
    row.timings["amla"] = workers.time("amla", ours)
    if row.group in ("start", "tools") and not job["async"]:
        row.timings["amla, async"] = workers.time("amla", ours | {"async": True})
    if "expect" not in job:
        row.timings["native"] = workers.time("native", job)
    for peer in [] if options.alone else peers_for(job):
        if peer == "bashkit-node" and row.timings["bashkit"].note != "fails":
            continue
        best = row.best_peer
        patience = min(1.5 * best.seconds + 0.5, LONGEST_PEER_RUN) if best else LONGEST_PEER_RUN
        # Waiting is by the wall clock, which says little about CPU time on a busy machine.
        row.timings[peer] = workers.time(peer, job, patience * (5 if options.cpu else 1))
        check(row.timings[peer], job, row)
    for engine, timing in row.timings.items():
        check(timing, job, row)
        if timing.error and (options.verbose or engine not in PEERS):
            print(f"{row.name} in {engine}: {timing.error}", file=sys.stderr)
    if row.group == "large" and (job["files"] or "scaled" in job) and not options.quick:
        tenth = workers.time("amla", make_job(row, entry, scale / 10, options))
        row.growth = None if tenth.note else row.timings["amla"].seconds / tenth.seconds
    for timing in row.timings.values():
        timing.seconds /= job.get("calls", 1)


def check(timing: Timing, job: Job, row: Row) -> None:
    expected = job["expect"] if "expect" in job else row.timings["native"].output
    if not timing.note and timing.output != expected:
        timing.note, timing.error = "differs", f"{timing.output!r:.200}, not {expected!r:.200}"


def describe_setting(versions: dict[str, str]) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    for tool in ("bash", "grep", "awk", "jq", "node"):
        text = subprocess.run([find_tool(tool), "--version"], capture_output=True, text=True).stdout
        versions[tool] = "".join(re.findall(r"\d+(?:\.\d+)+", text)[:1])
    return (
        f"Measured by `make bench` on {os.cpu_count()} cores of "
        f"{model[1] if model else platform.machine()}, under {platform.system()} and Python "
        f"{platform.python_version()},\nbeside {', '.join(map(' '.join, versions.items()))}."
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="rows or groups, by prefix")
    parser.add_argument("--quick", action="store_true", help="a tenth of the data, fewer runs")
    parser.add_argument("--cpu", action="store_true", help="CPU time, which misses Monty's workers")
    parser.add_argument("--alone", action="store_true", help="run no peer's scripts")
    parser.add_argument("--verbose", action="store_true", help="say why a peer fails or differs")
    parser.add_argument("--write-docs", action="store_true", help="write docs/performance.md")
    options = parser.parse_args()
    if options.write_docs and (options.only or options.quick or options.cpu or options.alone):
        parser.error("--write-docs needs a whole run")
    return options


def main() -> None:
    options = parse_options()
    wanted = tuple(options.only or [""])
    versions = {peer: install(peer) for peer in PEERS}
    rows: list[Row] = []
    workers = Workers()
    try:
        for group in GROUPS:
            names = [name for name, entry in entries().items() if entry["group"] == group]
            names = [name for name in names if group in wanted or name.startswith(wanted)]
            if names:
                print(f"\n{GROUPS[group][0]}: our time, and our speed over the best peer's")
            for name in names:
                sorts = re.search("sort|group_by", entries()[name]["script"])
                rows.append(Row(name, group, sorts=bool(sorts)))
                measure(rows[-1], entries()[name], workers, options)
                print(rows[-1], flush=True)
    finally:
        workers.stop()
    figures: list[Figure] = [*summaries(rows)]
    for name, measure_figures in FIGURES.items():
        figures += measure_figures(options.quick) if name.startswith(wanted) else []
    print("", *figures, sep="\n")
    if not rows and not figures:
        sys.exit(f"no row or group starts with {' or '.join(wanted)}")
    if wrong := [
        r.name for r in rows if any(t.note for e, t in r.timings.items() if e not in PEERS)
    ]:
        sys.exit(f"wrong or no output from {', '.join(wrong)}")
    if options.write_docs:
        write_docs(HERE.parent / "docs", rows, figures, describe_setting(versions))


if __name__ == "__main__":
    main()
