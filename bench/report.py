"""Results, and their forms: lines for a terminal, the page in docs/ and its chart."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from string import Template

from peers import HERE, PEERS, Timing

# A group's heading, and how many times faster than the best peer each of its rows should be.
GROUPS = {
    "start": ("Create a sandbox and run one line", 2.0),
    "tools": ("Tool calls", 2.0),
    "small": ("Create a sandbox and run a small shell script", 2.0),
    "large": ("Shell commands on large inputs", 2.0),
    "json": ("JSON in JavaScript", 2.0),
    "javascript": ("Other JavaScript", 1.1),
}
NATIVE_FLOOR = 0.5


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
    group: str
    timings: dict[str, Timing] = field(default_factory=dict)
    growth: float | None = None  # The time over that for a tenth of the input.
    sorts: bool = False

    @property
    def best_peer(self) -> Timing | None:
        """The fastest that was right, or that was stopped before it could be."""
        peers = [timing for engine, timing in self.timings.items() if engine in PEERS]
        able = [timing for timing in peers if timing.note in ("", "stopped")]
        return min(able, key=lambda timing: timing.seconds, default=None)

    def over(self, other: Timing | None) -> float | None:
        ours = self.timings["amla"]
        return other.seconds / ours.seconds if other and not ours.note else None

    @property
    def ratio(self) -> float | None:
        return self.over(self.best_peer)

    @property
    def native_ratio(self) -> float | None:
        return self.over(self.timings.get("native")) if self.group == "large" else None

    @property
    def ratio_text(self) -> str:
        bound = "> " if self.best_peer and self.best_peer.note else ""
        return bound + times(self.ratio)

    def misses(self) -> Iterator[str]:
        target = GROUPS[self.group][1]
        if self.ratio and self.ratio < target:
            yield f"{times(self.ratio)} the best peer's speed, for a target of {target:g}x"
        if self.native_ratio and self.native_ratio < NATIVE_FLOOR:
            yield f"{times(self.native_ratio)} the native speed, for a target of {NATIVE_FLOOR}x"
        if self.growth and self.growth > (15 if self.sorts else 12):
            yield f"{times(self.growth)} the time for ten times the input"

    def __str__(self) -> str:
        others = [f"{name} {cell(time)}" for name, time in self.timings.items() if name != "amla"]
        native = f"{times(self.native_ratio)} native" if self.native_ratio else ""
        mark = "MISSED" if any(self.misses()) else ""
        ours = f"{self.name:15}{cell(self.timings['amla']):>9}{self.ratio_text:>8}"
        return f"{ours}{native:>14} {mark:6} {', '.join(others)}"


def times(ratio: float | None) -> str:
    return f"{ratio:.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}x" if ratio else "-"


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:,.{1 if value < 20 else 0}f} {unit}"


def cell(timing: Timing | None) -> str:
    if not timing:
        return ""
    if timing.note == "stopped":
        return f"> {duration(timing.seconds)}"
    return timing.note or duration(timing.seconds)


def summaries(rows: list[Row]) -> Iterator[Figure]:
    if shell := [row.ratio for row in rows if row.group in ("small", "large") and row.ratio]:
        mean = geometric_mean(shell)
        yield Figure("shell against the best peer, geometric mean", times(mean), "4x", mean >= 4)
    if native := [row.native_ratio for row in rows if row.native_ratio]:
        mean = geometric_mean(native)
        yield Figure("large inputs against native, geometric mean", times(mean), "1x", mean >= 1)
    if grown := [(row.growth, row.name) for row in rows if row.growth and not row.sorts]:
        growth, name = max(grown)
        what = f"time for ten times the input, the worst without a sort ({name})"
        yield Figure(what, times(growth), "12x", growth <= 12)


def table(lines: list[list[str]]) -> str:
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def group_table(rows: list[Row]) -> str:
    engines = ["amla", "amla, async", *PEERS, "native"]
    engines = [name for name in engines if any(name in row.timings for row in rows)]
    lines = [["script", *engines, "against the best peer"]]
    lines += [
        [r.name, *(cell(r.timings.get(name)) for name in engines), r.ratio_text] for r in rows
    ]
    if rows[0].group == "large":
        lines[0] += ["against native", "time for 10x the input"]
        for line, row in zip(lines[1:], rows, strict=True):
            line += [times(row.native_ratio), times(row.growth)]
    return table(lines)


def chart(rows: list[Row]) -> str:
    """A bar for each ratio, on a logarithmic scale that starts where we and the peer are level."""
    bars = [(row, row.ratio) for row in rows if row.ratio]
    height = 16 * len(bars) + 60

    def across(ratio: float) -> int:
        return round(220 + 55 * math.log2(min(max(ratio, 0.4), 200)))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}" '
        'font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="18" font-size="13">Times faster than the best peer</text>',
    ]
    for tick in (1, 2, 4, 8, 16, 32, 64, 128):
        parts.append(f'<path d="M{across(tick)} 44V{height - 8}" stroke="#ddd"/>')
        parts.append(f'<text x="{across(tick)}" y="38" text-anchor="middle">{tick}x</text>')
    for index, (row, ratio) in enumerate(bars):
        y, (left, right) = 56 + 16 * index, sorted((across(1), across(ratio)))
        colour = "#2b6cb0" if ratio >= GROUPS[row.group][1] else "#dd6b20"
        parts.append(f'<text x="10" y="{y + 4}">{row.name}</text>')
        parts.append(f'<path d="M{left} {y}H{right}" stroke="{colour}" stroke-width="11"/>')
        parts.append(f'<text x="{right + 4}" y="{y + 4}">{row.ratio_text}</text>')
    return "\n".join([*parts, "</svg>\n"])


def write_docs(docs: Path, rows: list[Row], figures: list[Figure], setting: str) -> None:
    tables = [
        f"### {heading}\n\n{group_table([row for row in rows if row.group == group])}"
        for group, (heading, _) in GROUPS.items()
    ]
    losses = [f"- `{row.name}`: {miss}." for row in rows for miss in row.misses()]
    losses += [f"- {f.what}: {f.value}, for a target of {f.target}." for f in figures if not f.met]
    behind = [(row.native_ratio, row.name) for row in rows if row.native_ratio]
    page = Template((HERE / "performance.md.in").read_text(encoding="utf-8")).substitute(
        setting=setting,
        tables="\n\n".join(tables),
        figures=table(
            [["what", "measured", "target"]] + [[f.what, f.value, f.target] for f in figures]
        ),
        losses="\n".join(losses) or "None.",
        behind=", ".join(f"`{name}`" for ratio, name in sorted(behind) if ratio < 1) or "none",
    )
    (docs / "performance.md").write_text(page, encoding="utf-8")
    (docs / "performance.svg").write_text(chart(rows), encoding="utf-8")
