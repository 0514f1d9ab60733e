"""grep -w, and gawk's operators for words, on lines that hold many short words."""

import shlex

from harness import main
from patterns import Pattern

ANCHORS = ["", "", "", "\\y", "\\y", "\\B", "\\<", "\\>", "\\`", "\\'", "^", "$"]
ATOMS = ["\\s", "\\S", "\\w", "\\W", "\\w+", "a", "b", " ", "é", "-", ".", "[\\y]"]
PROGRAMS = [
    '{ n = split($0, a, P); for (i = 1; i <= n; i++) printf "[%s]", a[i] }',
    '{ n = patsplit($0, a, P, s); for (i = 0; i <= n; i++) printf "[%s]%s", a[i], s[i] }',
    '{ print gsub(P, "<&>"), $0 }',
    "{ print match($0, P), RLENGTH }",
]


def grep(rng):
    syntax = rng.choice("GEF")
    words = ["grep", "-" + syntax, rng.choice(["-wob", "-wob", "-wobi", "-wc"])]
    plain = syntax == "F" or rng.random() < 0.3
    for _ in range(rng.choice([1, 2, 3, 12] if plain else [1, 1, 2])):
        fixed = "".join(rng.choices("aabs -é", k=rng.randint(0, 3)))
        words += ["-e", fixed if plain else Pattern(rng, syntax).source]
    return words


def awk(rng):
    atoms = rng.choices(ATOMS, k=rng.randint(1, 2))
    pattern = "".join([rng.choice(ANCHORS), *atoms, rng.choice(ANCHORS)])
    return ["awk", rng.choice(PROGRAMS).replace("P", f"/{pattern}/")]


def generate(rng):
    # gawk 5.4 can misplace a word's edge after an accented letter.
    tool, letters = rng.choice([(grep, "aaabbs  --_é1"), (awk, "aaabbs  --_1")])
    lines = ["".join(rng.choices(letters, k=rng.randint(0, 24))) for _ in range(6)]
    command = shlex.join([*tool(rng), "text"])
    return {"script": command, "files": {"text": "\n".join(lines) + "\n"}}


main(generate)
