"""sed's commands, addresses and substitutions."""

import shlex

from harness import main
from patterns import Pattern, text

PLAIN = [*"pppddnNgGhHxlP=zFq", "Q", "l 5", "y/abé/Béa/", "r two", "R two", "t", "T", "b"]
WITH_TEXT = ["a new", "i\\\n  new", "c one\\\ntwo", "a\\", "w /dev/stdout"]


def address(rng, syntax):
    def regex():
        return "/" + rng.choice(["a", "b", "^$", Pattern(rng, syntax).source]) + "/"

    if rng.random() < 0.4:
        return ""
    first = rng.choice([str(rng.randint(1, 5)), "$", "1~2", "0~3", regex(), regex() + "I"])
    second = rng.choice(["", "", f",{rng.randint(1, 6)}", ",$", ",+1", ",~2", "," + regex()])
    return rng.choice([first + second] * 9 + ["0," + regex()]) + rng.choice(["", "", "", "!"])


def substitution(rng, syntax):
    pattern = Pattern(rng, syntax)
    parts = ["x", "<&>", "\\n", "\\U", "\\L", "\\E", "\\u&", "\\&", "é"]
    parts += [f"[\\{group}]" for group in range(1, min(pattern.groups, 9) + 1)] * 3
    replacement = "".join(rng.choices(parts, k=rng.randint(0, 3)))
    flags = rng.choice(["", "", "g", "g", "2", "2g", "p", "gI", "Mg"])
    return f"s/{pattern.source}/{replacement}/{flags}"


def command(rng, syntax, depth=0):
    roll = rng.random()
    if roll < 0.1 and depth < 2:
        body = "{\n" + "\n".join(command(rng, syntax, depth + 1) for _ in range(2)) + "\n}"
    elif roll < 0.45:
        body = substitution(rng, syntax)
    else:
        body = rng.choice(PLAIN + WITH_TEXT)
    return address(rng, syntax) + body


def generate(rng):
    syntax = rng.choice("GE")
    words = ["sed", *(["-E"] if syntax == "E" else [])]
    words += rng.choice([[], [], [], ["-n"], ["-s"], ["-z"]])
    # D starts again without reading, so after other commands it might never end.
    script = [rng.choice(["$!N;P;D", "N;N;D"])] if rng.random() < 0.03 else []
    script += [command(rng, syntax) for _ in range(rng.choice([1, 1, 2, 3, 4]))]
    words += ["\n".join(script), "one", *rng.choice([[], [], ["two"]])]
    return {"script": shlex.join(words), "files": {"one": text(rng), "two": text(rng, 3)}}


main(generate)
