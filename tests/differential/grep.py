"""grep's patterns and options."""

import shlex

from harness import main
from patterns import LETTERS, Pattern, text

OPTIONS = "-i -v -w -x -c -n -b -l -L -h -H -q -m1 -m2 -A1 -B2 -C1 -C0 -T -Z --color=always"


def generate(rng):
    syntax = rng.choice("GEEFP")
    words = ["grep", "-" + syntax, *rng.sample(OPTIONS.split(), rng.choice([0, 0, 1, 2, 3]))]
    if rng.random() < 0.5:
        words.append("-o")
    counts = {"P": [1], "F": [1, 2, 3, 12]}.get(syntax, [1, 1, 1, 2])
    for _ in range(rng.choice(counts)):
        fixed = "".join(rng.choices(LETTERS, k=rng.randint(1, 3)))
        words += ["-e", fixed if syntax == "F" else Pattern(rng, syntax).source]
    files = {name: text(rng, 12) for name in ["one", "two"][: rng.choice([1, 1, 2])]}
    return {"script": shlex.join([*words, *files]), "files": files}


main(generate)
