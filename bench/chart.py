"""The chart: a strip for each group, with a dot for each script, on a logarithmic scale."""

import math
from collections import Counter
from typing import NamedTuple

LEFT, TOP, HEIGHT, WIDTH = 270, 50, 56, 900
TICKS = [2.0**power for power in range(-2, 9)]
DOT = 3


class Strip(NamedTuple):
    heading: str
    target: float
    ratios: dict[str, float]


def across(ratio: float) -> int:
    return round(LEFT + 58 * math.log2(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0]))


def draw_strip(strip: Strip, middle: int) -> list[str]:
    parts = [
        f'<text x="10" y="{middle + 4}">{strip.heading}</text>',
        f'<path d="M{across(strip.target)} {middle - 22}v44" stroke="black" stroke-width="2"/>',
    ]
    crowd: Counter[int] = Counter()
    for name, ratio in sorted(strip.ratios.items(), key=lambda item: item[1]):
        # Dots that would overlap go above and below the line in turn.
        column = across(ratio) // (2 * DOT)
        crowd[column] += 1
        place = crowd[column] % 9
        y = middle + place // 2 * 2 * DOT * (-1) ** place
        colour = "#2b6cb0" if ratio >= strip.target else "#dd6b20"
        parts.append(
            f'<circle cx="{across(ratio)}" cy="{y}" r="{DOT}" fill="{colour}">'
            f"<title>{name}: {ratio:.2f}x</title></circle>"
        )
    return parts


def draw(strips: list[Strip]) -> str:
    bottom = TOP + HEIGHT * len(strips)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 10}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-size="14">Times faster than the best peer</text>',
    ]
    for tick in TICKS:
        colour = "#888" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{across(tick)} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(
            f'<text x="{across(tick)}" y="{TOP - 8}" text-anchor="middle">{tick:g}x</text>'
        )
    for index, strip in enumerate(strips):
        parts += draw_strip(strip, TOP + HEIGHT * index + HEIGHT // 2)
    return "\n".join([*parts, "</svg>\n"])
