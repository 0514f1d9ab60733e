"""Random jq programs, over random JSON in random spellings."""

import json
import shlex

from harness import main

KEYS = ["a", "b", "c", "a", "b", "", "é", 'q"', "eight_ch", "a rather longer key"]
SCALARS = [None, True, False, 0, 1, 2, -1, 3.5, 10, "", "a", "b", "ab", "é,b", "12", "a\nb"]
STEPS = [".a", ".b", ".[0]", ".[1]", ".[-1]", ".[]", ".[1:]", ".[:1]", ".a?", ".[]?", ".[0]?"]
BUILTINS = [
    ".",
    "..",
    "length",
    "keys",
    "keys_unsorted",
    "add",
    "type",
    "not",
    "tostring",
    "tojson",
    "tonumber",
    "fromjson",
    "sort",
    "unique",
    "reverse",
    "flatten",
    "min",
    "max",
    "to_entries",
    "from_entries",
    "first",
    "last",
    "any",
    "all",
    "paths",
    "tostream",
    "empty",
    "error",
    "values",
    "numbers",
    "strings",
    "arrays",
    "objects",
    "scalars",
    "iterables",
    "floor",
    "abs",
    "explode",
    "ascii_upcase",
    "trim",
    "transpose",
    "@csv",
    "@tsv",
    "@sh",
    "@html",
    "@uri",
    "@base64",
]
FILTER_TAKERS = [
    "map",
    "map_values",
    "select",
    "first",
    "last",
    "isempty",
    "sort_by",
    "group_by",
    "unique_by",
    "min_by",
    "max_by",
    "any",
    "all",
    "add",
    "has",
    "contains",
    "inside",
    "indices",
    "index",
    "join",
    "split",
    "ltrimstr",
    "startswith",
    "error",
    "with_entries",
    "IN",
    "INDEX",
    "in",
]
OPERATORS = ["+", "+", "-", "*", "/", "%", "==", "!=", "<", ">=", "and", "or", "//", ",", "|", "|"]

# E is an expression, P a path, and V an expression that may use the new $x.
FORMS = [
    "(E | E)",
    "[E]",
    "{a: E, b: E}",
    "{(E | tostring): E}",
    '"<\\(E)\\(E)>"',
    "if E then E else E end",
    "if E then E elif E then E end",
    "(try E catch E)",
    "(E)?",
    ".[E]",
    "(E as $x | V)",
    "(E as [$x] | V)",
    "[E as {a: $x} ?// $x | V][]",
    "reduce E as $x (.; V)",
    "reduce E as $x ([]; . + [V])",
    "foreach E as $x (.; V; V)",
    "limit(2; E)",
    "skip(1; E)",
    "(label $out | E, (E | select(E) | break $out), E)",
    "(def f(g): [g], (E | g); f(E))",
    "(def f($x; g): if $x > 0 then g | f($x - 1; g) else V end; f(2; E))",
    "path(P)",
    "del(P)",
    "pick(P)",
    "(P = E)",
    "(P |= E)",
    "(P += E)",
    "(.a = .a + E + E)",
    "(.[0] = (.[0] // []) + E)",
    "(P //= E)",
    "[(P |= E), .]",
    "setpath(path(P); E)",
    "walk(first(E))",
]
PATH_FORMS = ["(P | P)", "(P, P)", "(P // P)", "first(P)", "(P | select(E))", "(P)?", ".."]


def value(rng, depth=3):
    kind = rng.randrange(5) if depth else 0
    if kind == 0:
        return rng.choice(SCALARS)
    if kind < 3:
        return [value(rng, rng.randrange(depth)) for _ in range(rng.randrange(4))]
    return {key: value(rng, rng.randrange(depth)) for key in rng.sample(KEYS, rng.randrange(4))}


def fill(rng, form, depth, bound):
    makers = {
        "E": lambda: expression(rng, depth - 1, bound),
        "V": lambda: expression(rng, depth - 1, True),
        "P": lambda: path(rng, depth - 1, bound),
    }
    return "".join(makers[letter]() if letter in makers else letter for letter in form)


def path(rng, depth, bound):
    if depth <= 0 or rng.random() < 0.5:
        return rng.choice(STEPS)
    return fill(rng, rng.choice(PATH_FORMS), depth, bound)


def expression(rng, depth, bound=False):
    roll = rng.random()
    if depth <= 0:
        if bound and roll < 0.4:
            return "$x"
        constant = f"({json.dumps(value(rng, rng.randrange(2)))})"
        return rng.choice([".", constant, rng.choice(STEPS), rng.choice(BUILTINS), "(1, 2)"])
    if roll < 0.2:
        return fill(rng, f"(E {rng.choice(OPERATORS)} E)", depth, bound)
    if roll < 0.4:
        return rng.choice(FILTER_TAKERS) + fill(rng, "(E)", depth, bound)
    return fill(rng, rng.choice(FORMS), depth, bound)


def spelled(rng, item):
    text = json.dumps(item, indent=rng.choice([None, 1, "\t"]), ensure_ascii=rng.random() < 0.5)
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def damaged(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", *'",:[]{}\\x.-0 ']) + text[at + rng.randrange(2) :]


def generate(rng):
    text = "\n".join(spelled(rng, value(rng)) for _ in range(5))
    # An error's message is left out: it may name either of two mistakes.
    programs = [f'[try {expression(rng, rng.randint(1, 3))} catch "error"]' for _ in range(12)]
    lines = [f"jq -c {shlex.quote(program)} in.json" for program in programs]
    lines.append(f"jq {rng.choice(['-S', '-sc', '-r', '-a', '--tab', '-c --stream'])} . in.json")
    lines.append("jq -c . bad.json 2>err; cat err")
    # Past a few kilobytes the reader shares keys and expects them again.
    records = [spelled(rng, value(rng, 4)) for _ in range(12)]
    long = "\n".join(rng.choice(records) for _ in range(300)) + "\n"
    lines.append("jq -c . long.json 2>err; cat err")
    files = {
        "in.json": text,
        "bad.json": damaged(rng, text),
        "long.json": long + damaged(rng, text) + long,
    }
    return {"script": "\n".join(lines), "files": files}


if __name__ == "__main__":
    main(generate)
