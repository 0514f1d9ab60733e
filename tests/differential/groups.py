"""What the groups of a POSIX pattern hold, where they could divide a match in several ways."""

import shlex

from harness import main

REPEATS = ["", "", "", "*", "*", "+", "?", "{2}", "{0,2}", "{1,2}", "{1,3}", "{2,}"]


def choice(rng, depth):
    return "|".join(sequence(rng, depth) for _ in range(rng.choice([1, 1, 2, 3])))


def sequence(rng, depth):
    return "".join(piece(rng, depth) for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 2, 2, 2, 3])))


def piece(rng, depth):
    if depth < 2 and rng.random() < 0.3:
        return f"({choice(rng, depth + 1)}){rng.choice(REPEATS)}"
    return rng.choice([*"aabbc.é", "[ab]"]) + rng.choice(["", "", "", "", "*", "+", "?", "{1,2}"])


def generate(rng):
    pattern = f"({choice(rng, 1)}){rng.choice(REPEATS)}({sequence(rng, 1)})"
    groups = ",".join(f"\\{number}" for number in range(1, min(pattern.count("("), 9) + 1))
    lines = ["".join(rng.choices("aaabbcé", k=rng.randint(0, 7))) for _ in range(12)]
    # glibc goes round some empty loops for ever.
    script = shlex.join(["timeout", "2", "sed", "-E", f"s/{pattern}/<&:{groups}>/", "text"])
    return {"script": script, "files": {"text": "\n".join(lines) + "\n"}}


main(generate)
