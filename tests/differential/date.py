"""date: its -d grammar and its formats, in several zones."""

import shlex

from harness import main

ZONES = [
    "UTC",
    "America/New_York",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Australia/Sydney",
    "XXX3YYY,M3.5.0,J300",
]
DATES = [
    "2024-03-10", "2024-1-31", "2023-02-29", "11/03/2024", "2024/10/27", "5 March 2024", "20240229",
    "Mar 5, 2024", "5-mar-2024", "sept 9 1999", "Tue, 05 Mar 2024", "12/31/69", "1883-11-18",
    "2024-03-05T14:07:09", "2024-03-05T14:07:09.25Z", "2024-03-05T14:07+05:30", "2041-07-01",
]  # fmt: skip
TIMES = ["", "", "14:07", "2:30", "9am", "12:00:01 a.m.", "23:59:59.999", "1530", "24:00", "7 pm"]
OFFSETS = ["", "", "", "UTC", "Z", "+0200", "-05:00", "PST", "UTC+3", "JST", "(a comment)"]
SHIFTS = [
    "", "", "+1 day", "-3 weeks", "1 month ago", "next year", "last month", "yesterday", "90 min",
    "+ 36 hours", "2 fortnights", "-1.5 seconds", "+1 month -1 day", "friday", "third day", "bogus",
]  # fmt: skip
FLAGS = ["", "", "", "-", "_", "0", "^", "#", "6", "_5", "12"]


def generate(rng):
    lines = []
    for _ in range(20):
        text = " ".join(rng.choice(words) for words in (DATES, TIMES, OFFSETS, SHIFTS))
        if rng.random() < 0.2:
            text = f"@{rng.randint(-(10**9), 4 * 10**9)}"
        fields = (
            f"%{rng.choice(FLAGS)}{letter}"
            for letter in rng.sample("aAbBCdeFgGHIjklmMNpPqRsSTuUVwWyYzZ", 4)
        )
        layout = "+%s %:z " + "|".join(fields)
        lines.append(f"TZ={rng.choice(ZONES)} date -d {shlex.quote(text)} '{layout}' || echo no")
    return {"script": "\n".join(lines)}


main(generate)
