"""Times Python beside its peers, and writes docs/performance-python.md.

It needs CPython 3.13 as `python3.13`, and Node, on PATH or in the folder AMLA_REFERENCE names.
"""

import json
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean
from string import Template
from typing import Any

import python_costs
from data import INPUTS
from peers import HERE, HOME, find_tool
from run import describe_machine

FROM_PYPI = {"pydantic-monty": "1.7.0", "pyeryx": "0.11.0"}
PYODIDE = "314.0.8"
FOLDER = HOME / "-".join(["python", *FROM_PYPI.values(), PYODIDE])
NAMES = {"native": "native", "pyodide": "Pyodide", "eryx": "pyeryx", "monty": "Monty"}
PEERS = ("pyodide", "eryx", "monty")
# The large come first, so that V8 has optimised Pyodide by the time of the small.
SIZES = {"2 MB": 2, "20 KB": 0.02}
# The megabytes of each input at data.py's scale of 1, where that is not 4. Those of the two days
# are overstated four times, since strptime is slow in most engines.
MEGABYTES = {"sales.csv": 50, "app.log": 20, "orders.json": 20, "orders.jsonl": 20}
MEGABYTES |= {"numbers.txt": 2, "day.log": 20, "day.csv": 16}
SECONDS = 0.2
CALLS = 1000
ROUNDS = 5

# The seconds of each engine that gave the right output.
Times = dict[str, float]


def need(tool: str) -> str:
    return find_tool(tool) or sys.exit(f"{tool} is not on PATH or in AMLA_REFERENCE")


def install() -> None:
    if (FOLDER / "index.mjs").exists():
        return
    subprocess.run([need("python3.13"), "-m", "venv", FOLDER], check=True)
    pins = [f"{name}=={version}" for name, version in FROM_PYPI.items()]
    subprocess.run([FOLDER / "bin/python", "-m", "pip", "install", "-q", *pins], check=True)
    (FOLDER / "package.json").write_text("{}")
    npm = ["npm", "install", "--silent", "--ignore-scripts", f"pyodide@{PYODIDE}"]
    subprocess.run(npm, cwd=FOLDER, check=True)
    (FOLDER / "index.mjs").write_text('export * from "pyodide";')


def command_of(engine: str) -> list[str | Path]:
    if engine == "pyodide":
        return [need("node"), HERE / "js/pyodide.mjs", FOLDER]
    python = sys.executable if engine == "amla" else FOLDER / "bin/python"
    return [python, HERE / "python_worker.py", engine]


class Workers:
    def __init__(self, stack: ExitStack) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._processes = {
            engine: stack.enter_context(subprocess.Popen(command_of(engine), **pipes))
            for engine in ("native", "amla", *PEERS)
        }

    def time(self, how: str, script: str, setup: str = "pass", right: str | None = None) -> Times:
        """Without `right`, the output must be native CPython's."""
        request = json.dumps({"how": how, "setup": setup, "script": script, "seconds": SECONDS})
        times = {}
        for engine, process in self._processes.items():
            assert process.stdin and process.stdout
            print(request, file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            right = right or reply["output"]
            if reply.get("output", "").strip() == right.strip():
                times[engine] = reply["seconds"]
            elif engine == "amla":
                sys.exit(f"{script}\nshould print {right!r}, but gave {reply}")
            elif how == "again":
                print(f"  {engine}: {str(reply)[:200]}", file=sys.stderr)
        return times


def time_scripts(workers: Workers, file: str, megabytes: float) -> dict[str, Times]:
    results = {}
    for name, row in tomllib.loads((HERE / "python_scripts" / file).read_text()).items():
        print(f"{name}, {megabytes} MB", file=sys.stderr)
        lines = INPUTS[row["input"]](megabytes / MEGABYTES.get(row["input"], 4))
        assert isinstance(lines, list)
        text = "".join(f"{line}\n" for line in lines)
        results[name] = workers.time("again", row["script"], f"text = {text!r}")
    return results


def best_round(workers: Workers, how: str, script: str, right: str) -> Times:
    rounds = [workers.time(how, script, right=right) for _ in range(ROUNDS)]
    return {engine: min(times[engine] for times in rounds) for engine in rounds[0]}


def time_interfaces(workers: Workers) -> dict[str, Times]:
    calls = f"print(sum([echo(x=1) for _ in range({CALLS})]))"
    called = best_round(workers, "tools", calls, str(CALLS))
    return {
        "create and run a line": best_round(workers, "new", "print(1)", "1"),
        "the same with `arun`": best_round(workers, "async", "print(1)", "1"),
        "a tool call": {engine: seconds / CALLS for engine, seconds in called.items()},
    }


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def ratio(results: list[Times], engine: str) -> str:
    """The engine's time over ours, in the geometric mean of what it gets right."""
    ratios = [times[engine] / times["amla"] for times in results if engine in times]
    return f"{geometric_mean(ratios):,.2f}" if ratios else "–"


def table(rows: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(rows[0]) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])


def table_of(results: dict[str, Times], engines: tuple[str, ...] = tuple(NAMES)) -> str:
    rows = [
        [name, duration(times["amla"]), *(ratio([times], engine) for engine in engines)]
        for name, times in results.items()
    ]
    return table([["", "our time", *(NAMES[engine] for engine in engines)], *rows])


def summary(groups: dict[str, dict[str, Times]]) -> str:
    rows = [["scripts", *NAMES.values(), "slower than a peer"]]
    for title, results in groups.items():
        all_times = list(results.values())
        losses = sum(any(t.get(peer, t["amla"]) < t["amla"] for peer in PEERS) for t in all_times)
        means = [ratio(all_times, engine) for engine in NAMES]
        rows.append([title, *means, f"{losses} of {len(all_times)}"])
    return table(rows)


def version_of(tool: str) -> str:
    return subprocess.check_output([need(tool), "--version"], text=True).split()[-1].lstrip("v")


def main() -> None:
    install()
    with ExitStack() as stack:
        workers = Workers(stack)
        groups = {
            f"{kind.capitalize()}, {size}": time_scripts(workers, f"{kind}.toml", megabytes)
            for size, megabytes in SIZES.items()
            for kind in ("tuned", "unseen")
        }
        interfaces = time_interfaces(workers)
    details = (f"### {title}\n\n{table_of(results)}" for title, results in groups.items())
    page = Template((HERE / "performance-python.md.in").read_text()).substitute(
        machine=describe_machine(),
        native=version_of("python3.13"),
        node=version_of("node"),
        pyodide=PYODIDE,
        eryx=FROM_PYPI["pyeryx"],
        monty=FROM_PYPI["pydantic-monty"],
        summary=summary(groups),
        interfaces=table_of(interfaces, PEERS),
        costs=table([["", "cost"], *map(list, python_costs.measure().items())]),
        details="\n\n".join(details),
    )
    (HERE.parent / "docs/performance-python.md").write_text(page)


if __name__ == "__main__":
    main()
