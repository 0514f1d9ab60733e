"""Compare amla-sandbox with its peers and the native tools. docs/performance.md has the method."""

import argparse
import os
import platform
import re
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from contest import INTERFACES, Contest
from figures import FIGURES
from peers import FROM_NPM, HERE, find_tool, install
from report import write_docs
from results import GROUPS, PEERS, WHOLE, Results, Row, summaries
from workers import Workers
from workloads import commands, entries, grows, make_job

from amla_sandbox import precompile_module

CHROMIUM = ("chromium", "chromium-browser", "google-chrome")


def find_chromium() -> str | None:
    return os.environ.get("CHROMIUM") or next(filter(None, map(find_tool, CHROMIUM)), None)


def possible(interfaces: list[str]) -> list[str]:
    """Builds the npm package if it is needed, and leaves out what this machine cannot run."""
    has_node = bool(find_tool("node") and find_tool("npm"))
    lacking = {"node": not has_node and "Node", "browser": not has_node and "Node"}
    if has_node and not find_chromium():
        lacking["browser"] = "Chromium"
    for name in interfaces:
        if lacking.get(name):
            print(f"{lacking[name]} is missing, so nothing is timed in {name}", file=sys.stderr)
    kept = [name for name in interfaces if not lacking.get(name)]
    if {"node", "browser"} & {*kept}:
        subprocess.run(["make", "--silent", "-C", HERE.parent, "web"], check=True)
    return kept


def install_peers(interfaces: list[str]) -> dict[str, str]:
    needed = [peer for peer in PEERS if peer not in FROM_NPM or find_tool("node")]
    needed += ["mcp-sdk"] * ("mcp" in interfaces) + ["bashkit-wasm"] * ("browser" in interfaces)
    return {peer: install(peer) for peer in needed}


def native_versions(interfaces: list[str]) -> dict[str, str]:
    paths = {
        name: find_tool(name) for name in ("bash", "grep", "awk", "jq", "node", "sqlite3", "yq")
    }
    paths["Chromium"] = find_chromium() if "browser" in interfaces else None
    versions = {}
    for name, path in paths.items():
        if path:
            text = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
            versions[name] = "".join(re.findall(r"\d+(?:\.\d+)+", text)[:1])
    return versions


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"under {platform.system()} and Python {platform.python_version()}"
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--only", nargs="+", metavar="NAME", help="rows and figures by prefix, groups, or FILE.toml"
    )
    add("--via", nargs="+", choices=INTERFACES, help="by default all, or with --only just python")
    add("--quick", action="store_true", help="a tenth of the data, fewer runs")
    add("--cpu", action="store_true", help="CPU time, except in MCP and the browser")
    add("--alone", action="store_true", help="run no peer's scripts")
    add("--verbose", action="store_true", help="say why a peer fails or differs")
    add("--write-docs", action="store_true", help="then write the pages, as report.py does")
    options = parser.parse_args()
    options.is_rough = options.quick or options.cpu or options.alone
    if options.write_docs and options.is_rough:
        parser.error("--write-docs takes no rough figures")
    return options


def choose_rows(wanted: tuple[str, ...]) -> list[str]:
    names = [
        name
        for name, entry in entries().items()
        if name.startswith(wanted) or entry["group"] in wanted or entry["file"] in wanted
    ]
    if not find_tool("node"):
        print("Node is missing, so the JavaScript that it checks is left out", file=sys.stderr)
        names = [n for n in names if not entries()[n]["is_js"] or "expect" in entries()[n]]
    return sorted(names, key=lambda name: list(GROUPS).index(entries()[name]["group"]))


def require_native_tools(names: list[str]) -> None:
    """Outputs are checked against theirs, so the run would fail anyway, but minutes later."""
    named = commands(entries()[name] for name in names if "expect" not in entries()[name])
    if missing := [tool for tool, is_named in named.items() if is_named and not find_tool(tool)]:
        sys.exit(f"install these, on PATH or in the folder AMLA_REFERENCE: {' '.join(missing)}")


def time_rows(rows: list[Row], interface: str, options: argparse.Namespace) -> None:
    group, ours, began = "", "amla" if interface == "python" else interface, time.monotonic()
    with closing(Workers()) as workers:
        for row in rows:
            contest = Contest(row, workers, options)
            contest.hold(interface)
            if not contest.spent:
                continue
            if row.group != group:
                print(f"\n{GROUPS[group := row.group][0]}, through {interface}")
            print(row.line(ours, contest.spent), flush=True)
    if group:
        print(f"({time.monotonic() - began:.0f} s)")


def main() -> None:
    options = parse_options()
    wanted = tuple(options.only or [""])
    names = choose_rows(wanted)
    figures = [name for name in FIGURES if name.startswith(wanted)]
    if not names and not figures:
        sys.exit(f"no row, figure, group or file is named {' or '.join(wanted)}")
    require_native_tools(names)
    interfaces = options.via or (["python"] if options.only else list(INTERFACES))
    if options.only:
        interfaces = [*dict.fromkeys([*interfaces, *(FIGURES[name][0] for name in figures)])]
    interfaces = possible(interfaces)

    path = WHOLE.with_name("bench-rough.json") if options.is_rough else WHOLE
    results = Results.load(path) if (options.only or options.via) and path == WHOLE else Results()
    results.machine = describe_machine()
    results.versions |= install_peers(interfaces) | native_versions(interfaces)
    rows = [results.rows.setdefault(name, Row(name, entries()[name]["script"])) for name in names]
    for row in rows:  # All the inputs are made first, since the MCP server mounts them once.
        for scale in [0.1] if options.quick else [1, 0.1] if grows(row.entry) else [1]:
            make_job(row.entry, scale, options.cpu)
    precompile_module()  # Compiling in the background would slow the first rows.
    try:
        for interface in interfaces:
            time_rows(rows, interface, options)
        print("", *summaries(rows), sep="\n")
        for name in figures:
            interface, measure = FIGURES[name]
            if interface in interfaces:
                results.figures[name] = list(measure(options.quick))
                print(*results.figures[name], sep="\n", flush=True)
    finally:
        results.save(path)
    if wrong := [f"{row.name} ({', '.join(row.faults())})" for row in rows if row.faults()]:
        sys.exit(f"wrong or no output from {', '.join(wrong)}")
    if options.write_docs:
        write_docs(results)


if __name__ == "__main__":
    main()
