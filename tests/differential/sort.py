"""sort, with random keys and options on lines that hold awkward numbers and names."""

import random
import shlex

from harness import main

PLAIN_WORDS = """
    a A b B ab Ab aB abc abcdefg abcdefgh abcdefghi abcdefghijklmno é É z _ ~ . .. .a
    0 -0 00 1 01 2 10 -1 -10 1.5 1.50 .5 -.5 1. +3 1e3 1E-2 0x1F inf -inf - 1,000
    1K 2k 1M 1.5G 0K -1K 1000 999999999999999 9999999999999999 9999999999999998
    0.1234567890123456 0.1234567890123457 -0.0000000000000000001 1.0000000000000000001
    jan Feb MARCH dec v1.10 v1.9 v1.9~rc1 a1.tar.gz a01.tar a1b 1.2.3 x.1a .b.c
"""
WORDS = [
    *PLAIN_WORDS.split(),
    "9" * 70,
    "1" + "0" * 70,
    "",
    " ",
    "a\r",
    "\x01a",
    "\ufeff1",
]


def letters(rng: random.Random) -> str:
    kind = rng.choice(["", "", "", "n", "n", "g", "h", "M", "V", "d", "i"])
    return kind + "".join(letter for letter in "bfr" if rng.random() < 0.2)


def position(rng: random.Random) -> str:
    byte = f".{rng.randint(1, 4)}" if rng.random() < 0.25 else ""
    return f"{rng.randint(1, 4)}{byte}"


def key(rng: random.Random) -> str:
    end = "," + position(rng) + rng.choice(["", "", "b"]) if rng.random() < 0.7 else ""
    return f"-k{position(rng)}{letters(rng)}{end}"


def text(rng: random.Random, separators: list[str]) -> str:
    words = rng.sample(WORDS, rng.choice([3, 10, len(WORDS)]))
    lines = [
        "".join(rng.choice(words) + rng.choice(separators) for _ in range(rng.randint(0, 3)))
        + rng.choice(words)
        for _ in range(rng.choice([0, 2, 12, 60, 900]))
    ]
    return "\n".join(lines) + rng.choice(["\n", "\n", ""])


def generate(rng: random.Random) -> dict:
    separator = rng.choice(["", "", ",", " ", "\t"])
    separators = [separator] if separator else [" ", "  ", "\t"]
    commands = []
    for _ in range(4):
        words = [key(rng) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
        words += ["-" + letter for letter in letters(rng)]
        words += [option for option in ("-s", "-u") if rng.random() < 0.25]
        words += ["-t", separator] if separator else []
        operands = rng.choice(["a", "a", "a b", "- b < a", "-m a b a", "-c a", "-o a a b; cat a"])
        commands.append(f"sort {shlex.join(words)} {operands}; echo $?")
    return {"script": "\n".join(commands), "files": {name: text(rng, separators) for name in "ab"}}


if __name__ == "__main__":
    main(generate)
