"""Options' values."""

import re
from argparse import ArgumentTypeError

_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)(|ms|s|m|h|d)", text)
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a duration, such as 30, 500ms, 10m, 2h or 7d")
    return float(match[1]) * _SECONDS[match[2]]


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def size(text: str) -> int:
    match = re.fullmatch(r"(\d+)(?:([KMG])I?)?B?", text.upper())
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a size, such as 4096, 64K, 512M or 1G")
    return int(match[1]) << 10 * " KMG".index(match[2] or " ")
