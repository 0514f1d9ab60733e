"""Run numpy's and pandas's own tests in the sandbox. They come from their sources, by a mount."""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from amla_sandbox import Limits, Sandbox

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build/pandas"
CORE = """
    numpy/_core/tests/test_ufunc.py numpy/_core/tests/test_umath.py
    numpy/_core/tests/test_multiarray.py numpy/_core/tests/test_numeric.py
    numpy/_core/tests/test_nditer.py numpy/_core/tests/test_indexing.py
    numpy/_core/tests/test_scalarmath.py numpy/_core/tests/test_datetime.py
    numpy/_core/tests/test_strings.py numpy/_core/tests/test_einsum.py
    numpy/lib/tests/test_function_base.py numpy/lib/tests/test_io.py
    numpy/linalg/tests/test_linalg.py numpy/fft/tests numpy/random/tests
    pandas/tests/frame pandas/tests/groupby pandas/tests/io/parser pandas/tests/io/json
    pandas/tests/io/formats pandas/tests/io/excel pandas/tests/io/test_sql.py
"""
QUICK = """
    numpy/_core/tests/test_ufunc.py numpy/_core/tests/test_indexing.py
    numpy/random/tests/test_generator_mt19937.py
    pandas/tests/frame/test_api.py pandas/tests/frame/test_reductions.py
    pandas/tests/groupby/test_groupby.py pandas/tests/io/parser/test_c_parser_only.py
    pandas/tests/io/json/test_pandas.py
"""


def run_tests(path: str, timeout: float) -> list[list[str]]:
    """The outcome, name and traceback of each test. One that ends the process has failed."""
    package = path.partition("/")[0]
    mounts = {f"/tmp/{package}": BUILD / "sources" / package / package, "/tmp/runner": HERE}
    limits = Limits(timeout=timeout, memory=2 << 30, output=64 << 20)
    outcomes, first = [], 0
    while True:
        with Sandbox(mounts=mounts, packages=[BUILD / "pytest"], limits=limits) as sandbox:
            script = f"python3 -P /tmp/runner/inside.py /tmp/{path} {first} 3>&1 >&2"
            result = sandbox.run(script, "shell")
        lines = [json.loads(line) for line in result.stdout.split("\n")[:-1]]
        outcomes += [line for line in lines if line[0] not in ("start", "done")]
        if lines and lines[-1] == ["done"]:
            return outcomes
        started = [line for line in lines if line[0] == "start"]
        _, position, test = started[-1] if started else (None, -1, path)
        outcomes.append(["failed", test, f"ended with {result.exit_code}: {result.stderr[-1500:]}"])
        if position < first:
            return outcomes
        first = position + 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="such as pandas/tests/frame; by default the core")
    parser.add_argument("--quick", action="store_true", help="the part that CI runs")
    parser.add_argument("--min", type=float, default=98, help="the percentage that must pass")
    parser.add_argument("--timeout", type=float, default=1800, help="seconds for each path")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each failure")
    options = parser.parse_args()
    total = Counter()

    def run_and_report(path: str) -> None:
        outcomes = run_tests(path, options.timeout)
        counts = Counter(outcome for outcome, _, _ in outcomes)
        total.update(counts)
        lines = [f"{path}: " + ", ".join(f"{n} {outcome}" for outcome, n in counts.items())]
        for outcome, test, text in outcomes:
            if outcome == "failed":
                lines.append(f"--- {test}\n{text}" if options.verbose else f"--- {test}")
        print("\n".join(lines), flush=True)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_and_report, options.paths or (QUICK if options.quick else CORE).split()))
    percent = 100 * total["passed"] / max(1, total["passed"] + total["failed"])
    print(f"{total['passed']} passed, {total['failed']} failed ({percent:.2f}% pass), ", end="")
    print(f"{total['skipped']} skipped")
    return 0 if percent >= options.min else 1


if __name__ == "__main__":
    sys.exit(main())
