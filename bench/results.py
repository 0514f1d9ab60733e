"""What was measured, how it stands against the targets, and the file that keeps it."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

from peers import HERE
from workloads import Entry, entries

PEERS = ("bashkit", "bashkit-node", "quickjs-rs", "monty", "just-bash", "original")
# What each of our engines is compared with. The targets are for the first.
RIVALS = {
    "amla": PEERS,
    "async": ("bashkit-async", "quickjs-rs-async", "monty-async"),
    "browser": ("bashkit-wasm", "just-bash-page"),
}
ALL_PEERS = {peer for peers in RIVALS.values() for peer in peers}
# A group's heading, and how many times faster than the best peer each of its rows should be.
GROUPS = {
    "start": ("Create a sandbox and run one line", 2.0),
    "tools": ("Tool calls", 2.0),
    "small": ("Create a sandbox and run a small script", 2.0),
    "large": ("Shell commands on large inputs", 2.0),
    "json": ("JSON in JavaScript", 2.0),
    "javascript": ("Other JavaScript", 1.1),
}
NATIVE_FLOOR = 0.5
LEAST_GROWTH, MOST_GROWTH, MOST_GROWTH_OF_SORT = 2, 12, 15
WHOLE = HERE.parent / "build" / "bench.json"


def times(ratio: float | None) -> str:
    return (
        f"{ratio:.{3 if ratio < 0.1 else 2 if ratio < 2.5 else 1 if ratio < 20 else 0}f}x"
        if ratio
        else "-"
    )


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:,.{1 if value < 20 else 0}f} {unit}"


@dataclass
class Timing:
    """`note` says why there is no output: "stopped" after `seconds`, "fails" or "differs"."""

    seconds: float
    note: str = ""

    @property
    def is_able(self) -> bool:
        """Whether it was right, or was stopped before it could be."""
        return self.note in ("", "stopped")


@dataclass
class Figure:
    what: str
    value: str
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        target = f" (target {self.target}{'' if self.met else ', MISSED'})" if self.target else ""
        return f"{self.what}: {self.value}{target}"


@dataclass
class Row:
    name: str
    script: str
    output: str | None = None  # The right one.
    timings: dict[str, Timing] = field(default_factory=dict)

    @property
    def entry(self) -> Entry:
        return entries()[self.name]

    @property
    def group(self) -> str:
        return str(self.entry["group"])

    @property
    def target(self) -> float:
        return GROUPS[self.group][1]

    @property
    def sorts(self) -> bool:
        return bool(re.search(r"sort|Sorted|group_by|unique", self.script))

    @property
    def most_growth(self) -> float:
        return MOST_GROWTH_OF_SORT if self.sorts else MOST_GROWTH

    def best_peer(self, ours: str = "amla") -> str | None:
        timed = [peer for peer in RIVALS.get(ours, ()) if peer in self.timings]
        able = [peer for peer in timed if self.timings[peer].is_able]
        return min(able, key=lambda peer: self.timings[peer].seconds, default=None)

    def over(self, slower: str | None, faster: str) -> float | None:
        """One engine's time over another's."""
        top, bottom = self.timings.get(slower or ""), self.timings.get(faster)
        if not top or not bottom or bottom.note or not bottom.seconds:
            return None
        return top.seconds / bottom.seconds or None

    def ratio_of(self, ours: str) -> float | None:
        return self.over(self.best_peer(ours), ours)

    @property
    def ratio(self) -> float | None:
        return self.ratio_of("amla")

    @property
    def native_ratio(self) -> float | None:
        return self.over("native", "amla") if self.group == "large" else None

    @property
    def growth(self) -> float | None:
        return self.over("amla", "tenth")

    def ratio_text(self, ours: str = "amla") -> str:
        best = self.best_peer(ours)
        return ("> " if best and self.timings[best].note else "") + times(self.over(best, ours))

    def cell(self, engine: str) -> str:
        timing = self.timings.get(engine)
        if not timing or not timing.is_able:
            return timing.note if timing else ""
        return ("> " if timing.note else "") + duration(timing.seconds / self.entry.get("calls", 1))

    def close_calls(self) -> set[str | None]:
        """The engines of each ratio that misses its target or nearly does, as noise may be why."""
        near = set()
        if self.ratio and self.ratio < 1.5 * self.target:
            near.add(self.best_peer())
        if self.native_ratio and self.native_ratio < 2 * NATIVE_FLOOR:
            near.add("native")
        if self.growth and self.growth > 0.95 * self.most_growth:
            near.add("tenth")
        return near | {"amla"} if near else near

    def misses(self) -> Iterator[str]:
        if self.ratio and self.ratio < self.target:
            yield f"{times(self.ratio)} {self.best_peer()} (target {self.target:g}x)"
        if self.native_ratio and self.native_ratio < NATIVE_FLOOR:
            yield f"{times(self.native_ratio)} native (target {NATIVE_FLOOR}x)"
        if self.growth and self.growth > self.most_growth:
            yield f"{times(self.growth)} the time for 10x the input (target {self.most_growth}x)"
        if self.growth and self.growth < LEAST_GROWTH:
            yield f"only {times(self.growth)} the time for 10x the input, so it measures little"

    def faults(self) -> list[str]:
        """The engines that had to be right, and were not."""
        wrong = [engine for engine, timing in self.timings.items() if timing.note]
        return [engine for engine in wrong if engine not in ALL_PEERS]

    def line(self, ours: str, others: Iterable[str]) -> str:
        text = f"{self.name:22}{self.cell(ours):>9}"
        if ours == "amla":
            native = f"{times(self.native_ratio)} native" if self.native_ratio else ""
            growth = f"grows {times(self.growth)}" if self.growth else ""
            mark = "MISSED" if any(self.misses()) else ""
            text += f"{self.ratio_text():>8}{native:>14}{growth:>13} {mark:6}"
        elif self.ratio_of(ours):
            text += f"{self.ratio_text(ours):>8}"
        shown = [engine for engine in others if engine not in (ours, "tenth")]
        return f"{text} {', '.join(f'{engine} {self.cell(engine)}' for engine in shown)}".rstrip()


def shell_rows(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.group in ("small", "large") and not row.entry["is_js"]]


def ratios_where_bashkit_is_right(rows: list[Row]) -> list[float]:
    """Elsewhere a slower peer stands in for it, which flatters us."""
    return [
        row.ratio
        for row in shell_rows(rows)
        if row.ratio and "bashkit" in row.timings and row.timings["bashkit"].is_able
    ]


def summaries(rows: list[Row]) -> Iterator[Figure]:
    for which, ratios in {
        "bashkit gets right": ratios_where_bashkit_is_right(rows),
        "any peer gets right": [row.ratio for row in shell_rows(rows) if row.ratio],
    }.items():
        if ratios:
            mean = geometric_mean(ratios)
            what = f"shell against the best peer, over the {len(ratios)} scripts that {which}"
            yield Figure(what, times(mean), "4x", mean >= 4)
    large = [row for row in rows if row.group == "large"]
    for how, engine in {
        "with our files already in memory": "amla",
        "like for like: `amla run`, a new process that reads the files": "cli",
    }.items():
        if ratios := list(filter(None, (row.over("native", engine) for row in large))):
            mean = geometric_mean(ratios)
            text = f"{times(mean)}, with a median of {times(median(ratios))}"
            yield Figure(f"large inputs against the native tools, {how}", text, "1x", mean >= 1)
    if grown := [(row.growth, row.name) for row in rows if row.growth and not row.sorts]:
        growth, name = max(grown)
        what = f"time for ten times the input, the worst without a sort ({name})"
        yield Figure(what, times(growth), f"{MOST_GROWTH}x", growth <= MOST_GROWTH)


@dataclass
class Results:
    rows: dict[str, Row] = field(default_factory=dict)
    figures: dict[str, list[Figure]] = field(default_factory=dict)
    machine: str = ""
    versions: dict[str, str] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Results":
        """Leaves out the rows whose scripts have since been changed or removed."""
        if not path.exists():
            return Results()
        saved = json.loads(path.read_text(encoding="utf-8"))
        results = Results(machine=saved["machine"], versions=saved["versions"])
        for name, row in saved["rows"].items():
            if name in entries() and entries()[name]["script"] == row["script"]:
                timings = {engine: Timing(**timing) for engine, timing in row["timings"].items()}
                results.rows[name] = Row(name, row["script"], row["output"], timings)
        for name, figures in saved["figures"].items():
            results.figures[name] = [Figure(**figure) for figure in figures]
        return results
