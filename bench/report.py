"""Writes the pages in docs/ and the README's figures from what run.py left in build/."""

import re
import sys
from statistics import geometric_mean
from string import Template

from chart import Strip, draw
from peers import HERE
from results import (
    GROUPS,
    NATIVE_FLOOR,
    PEERS,
    RIVALS,
    WHOLE,
    Results,
    Row,
    ratios_where_bashkit_is_right,
    summaries,
    times,
)
from workloads import entries

INTERFACES = {
    "amla": "Python",
    "async": "async",
    "cli": "CLI",
    "mcp": "MCP",
    "node": "Node",
    "browser": "Chromium",
}
# The rows that show the interfaces on the main page.
SAMPLES = ("echo", "js-hello", "js-call", "shell-call", "loop", "csv-top3", "jq-select", "js-json")


def table(lines: list[list[str]]) -> str:
    """Leaves out the columns that are empty."""
    kept = [at for at in range(len(lines[0])) if any(line[at].strip("-") for line in lines[1:])]
    lines = [[line[at].replace("|", "\\|") for at in kept] for line in lines]
    lines.insert(1, ["---"] * len(kept))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def strips(rows: list[Row]) -> list[Strip]:
    made = [
        Strip(heading, target, {r.name: r.ratio for r in rows if r.group == group and r.ratio})
        for group, (heading, target) in GROUPS.items()
    ]
    native = {row.name: row.native_ratio for row in rows if row.native_ratio}
    made.append(Strip("Large inputs, beside the native tools", NATIVE_FLOOR, native))
    return [strip for strip in made if strip.ratios]


def summary_table(rows: list[Row]) -> str:
    lines = [["scripts", "geometric mean", "the worst", "target for each", "met by"]]
    for heading, target, ratios in strips(rows):
        worst = min(ratios, key=ratios.__getitem__)
        met = f"{sum(ratio >= target for ratio in ratios.values())} of {len(ratios)}"
        mean = times(geometric_mean(ratios.values()))
        lines.append([heading, mean, f"{times(ratios[worst])}, `{worst}`", f"{target:g}x", met])
    return table(lines)


def interface_table(rows: list[Row]) -> str:
    lines = [["script", *INTERFACES.values()]]
    lines += [[f"`{r.name}`", *map(r.cell, INTERFACES)] for r in rows if r.name in SAMPLES]
    for group in "small", "large":
        lines.append([f"all {group} ones: time over Python's, geometric mean"])
        for engine in INTERFACES:
            found = [row.over(engine, "amla") for row in rows if row.group == group]
            ratios = list(filter(None, found))
            lines[-1].append(times(geometric_mean(ratios)) if ratios == found != [] else "")
    return table(lines)


def losses_table(results: Results, rows: list[Row]) -> str:
    lines = [
        [f"`{row.name}`", "; ".join(row.misses()), row.entry.get("why", "")]
        for row in rows
        if any(row.misses())
    ]
    figures = [figure for each in results.figures.values() for figure in each if not figure.met]
    lines += [[figure.what, f"{figure.value} (target {figure.target})", ""] for figure in figures]
    return table([["what", "measured", "why"], *lines]) if lines else "None."


def group_table(rows: list[Row]) -> str:
    others = [*PEERS, "native"]
    lines = [
        ["script", "amla", *others, "against the best peer", "against native", "10x the input"]
    ]
    lines[0] += list(INTERFACES.values())[1:]
    for row in rows:
        lines.append([row.name, *map(row.cell, ["amla", *others]), row.ratio_text()])
        lines[-1] += [times(row.native_ratio), times(row.growth)]
        lines[-1] += map(row.cell, list(INTERFACES)[1:])
    return table(lines)


def rivals_table(rows: list[Row], ours: str) -> str:
    lines = [
        [row.name, *map(row.cell, [ours, *RIVALS[ours]]), row.ratio_text(ours)]
        for row in rows
        if any(peer in row.timings for peer in RIVALS[ours])
    ]
    heads = ["script", "amla", *RIVALS[ours], "against the best peer"]
    return table([heads, *lines]) if lines else "Not measured."


def listed(ratios: dict[str, float | None], below: float) -> str:
    low = sorted((ratio, name) for name, ratio in ratios.items() if ratio and ratio < below)
    return ", ".join(f"`{name}` ({times(ratio)})" for ratio, name in low) or "none"


def fill(name: str, parts: dict[str, str]) -> str:
    return Template((HERE / f"{name}.in").read_text(encoding="utf-8")).substitute(parts)


def write_readme(results: Results, rows: list[Row]) -> None:
    """Replaces the first paragraph under Speed."""
    ratios = ratios_where_bashkit_is_right(rows)
    parts = {
        "recycled": results.rows["echo"].cell("amla"),
        "fresh": results.figures["fresh"][0].value,
        "call": results.rows["shell-call"].cell("amla"),
        "right_count": str(len(ratios)),
        "right_mean": times(geometric_mean(ratios)).replace("x", " times"),
    }
    readme = HERE.parent / "README.md"
    before, after = re.split(r"(?<=\n## Speed\n\n)(?:.+\n)+", readme.read_text(encoding="utf-8"))
    readme.write_text(before + fill("readme.md", parts) + after, encoding="utf-8")


def write_docs(results: Results) -> None:
    timed = {name for name, row in results.rows.items() if "amla" in row.timings}
    timed |= results.figures.keys()
    if lacking := [name for name in (*entries(), "fresh") if name not in timed]:
        sys.exit(f"{WHOLE} lacks rows; add them with: run.py --only {' '.join(lacking)}")
    rows = [row for group in GROUPS for row in results.rows.values() if row.group == group]
    if wrong := [row.name for row in rows if row.faults()]:
        sys.exit(f"these gave wrong or no output: {' '.join(wrong)}")
    figures = [*summaries(rows), *(f for each in results.figures.values() for f in each)]
    tables = [
        f"## {heading}\n\n{group_table([row for row in rows if row.group == group])}"
        for group, (heading, _) in GROUPS.items()
    ]
    parts = {
        "machine": results.machine,
        "versions": ", ".join(map(" ".join, results.versions.items())),
        "count": str(len(rows)),
        "alone": str(sum(not row.ratio for row in rows)),
        "summary": summary_table(rows),
        "figures": table(
            [["what", "measured", "target"]] + [[f.what, f.value, f.target] for f in figures]
        ),
        "interfaces": interface_table(rows),
        "losses": losses_table(results, rows),
        "behind_native": listed({row.name: row.native_ratio for row in rows}, 1),
        "behind_in_page": listed({row.name: row.ratio_of("browser") for row in rows}, 2),
        "behind_async": listed({row.name: row.ratio_of("async") for row in rows}, 2),
        "tables": "\n\n".join(tables),
        "browser": rivals_table(rows, "browser"),
        "async": rivals_table(rows, "async"),
    }
    docs = HERE.parent / "docs"
    for name in "performance.md", "performance-table.md":
        (docs / name).write_text(fill(name, parts), encoding="utf-8")
    (docs / "performance.svg").write_text(draw(strips(rows)), encoding="utf-8")
    write_readme(results, rows)


if __name__ == "__main__":
    write_docs(Results.load(WHOLE))
