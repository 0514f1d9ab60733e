"""grep -P and rg with \\K and look-arounds, and long lists of plain texts."""

import shlex

from harness import main
from patterns import LETTERS, Pattern, text

BEHIND = ["", "", "(?<=a)", "(?<=ab)", "(?<=é)", "(?<=[ab] )", "(?<!a)", "(?<=a|b)", "(?<=\\p{L})"]


def perl_pattern(rng):
    def part():
        pattern = Pattern(rng, "P")
        return pattern.sequence(rng.choice([0, 1, 1]))

    pattern = rng.choice(["", "", "", "(?i)"]) + rng.choice(BEHIND) + part()
    if rng.random() < 0.4:
        pattern += "\\K" + part()
    if rng.random() < 0.6:
        pattern += f"(?{rng.choice('===!')}{Pattern(rng, 'P').source})"
    return pattern + rng.choice(["", "", "", "", "", part(), "|" + part(), "[^\\x00-\\x7f]"])


def generate(rng):
    options = rng.sample(["-i", "-v", "-w", "-x", "-c", "-b"], rng.choice([0, 0, 1, 2]))
    options += rng.choice([[], ["-o"], ["-o"]])
    if rng.random() < 0.6:
        words = ["grep", "-P", *options, "-e", perl_pattern(rng)]
    else:
        letters = rng.choice([LETTERS, "aabbAB1 ."])
        texts = ["".join(rng.choices(letters, k=rng.choice([1, 2, 3, 3, 5, 9]))) for _ in range(14)]
        tool = rng.choice(["grep -F", "grep", "grep -E", "rg -F", "rg"]).split()
        joiner = "|" if tool[-1] in ("-E", "rg") else "\n"
        patterns = [joiner.join(texts)] if joiner == "|" else texts
        if "-x" in options and "-w" in options:
            options.remove("-w")
        words = [*tool, *options, *(word for pattern in patterns for word in ("-e", pattern))]
    return {"script": shlex.join([*words, "text"]), "files": {"text": text(rng, 30)}}


main(generate)
