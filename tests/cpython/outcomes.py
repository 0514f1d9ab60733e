"""Gathers the outcomes of another project's tests, which a script in the sandbox prints as JSON."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor


def add_options(parser):
    parser.add_argument("--quick", action="store_true", help="the part that CI runs")
    parser.add_argument("--min", type=float, default=98, help="the percentage that must pass")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each failure")


def gather(name, run_from):
    """The outcome, name and traceback of each test. One that ends the process has failed."""
    outcomes, first = [], 0
    while True:
        result = run_from(first)
        lines = [json.loads(line) for line in result.stdout.split("\n")[:-1]]
        outcomes += [line for line in lines if line[0] not in ("start", "done")]
        if lines and lines[-1] == ["done"]:
            return outcomes
        started = [line for line in lines if line[0] == "start"]
        _, position, test = started[-1] if started else (None, -1, name)
        outcomes.append(["failed", test, f"ended with {result.exit_code}: {result.stderr[-1500:]}"])
        if position < first:
            return outcomes
        first = position + 1


def run_all(names, run_from, options):
    """`run_from(name, first)` runs a module's tests from that position. Returns an exit status."""
    total = Counter()

    def run_and_report(name):
        outcomes = gather(name, lambda first: run_from(name, first))
        counts = Counter(outcome for outcome, _, _ in outcomes)
        total.update(counts)
        lines = [f"{name}: " + ", ".join(f"{n} {outcome}" for outcome, n in counts.items())]
        for outcome, test, text in outcomes:
            if outcome == "failed":
                lines.append(f"--- {test}\n{text}" if options.verbose else f"--- {test}")
        print("\n".join(lines), flush=True)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_and_report, names))
    percent = 100 * total["passed"] / max(1, total["passed"] + total["failed"])
    print(
        f"{len(names)} modules: {total['passed']} passed, {total['failed']} failed "
        f"({percent:.2f}% pass), {total['skipped']} skipped"
    )
    return 0 if percent >= options.min else 1
