"""Random yq expressions, over random YAML with comments. Run it with --wasm."""

import json
import shlex

from harness import main

KEYS = ["a", "b", "c", "d"]
SCALARS = ["1", "2", "-3", "2.5", "true", "null", "x", "y z", '"7"', "'q'", "é", "2020-01-02"]
PATHS = [".a", ".b", ".c", ".a.b", ".b.a", ".[]", ".a[]", ".b[]", ".c[0]", ".d[-1]", ".e", "."]
FILTERS = ["length", "keys", "tag", "kind", "to_entries", "sort", "unique", "reverse", "flatten"]
FILTERS += ["not", "path", "key", "to_string", "@json", 'join(",")', 'has("a")', "any", "upcase"]
LITERALS = ["1", "2.5", '"x"', '"a: b"', '"1"', "null", "true", "[]", "{}", '[1, "x"]', '{"a": 1}']
OPERATORS = ["+", "-", "*", "==", "!=", "<", ">=", "//", "and", "or", ","]


def flow(rng, depth=2):
    kind = rng.randrange(5) if depth else 0
    if kind == 3:
        return f"[{', '.join(flow(rng, depth - 1) for _ in range(rng.randrange(3)))}]"
    if kind == 4:
        keys = rng.sample(KEYS, rng.randrange(3))
        return "{" + ", ".join(f"{key}: {flow(rng, depth - 1)}" for key in keys) + "}"
    return rng.choice(SCALARS)


def block(rng, indent, depth):
    is_mapping = not indent or rng.random() < 0.6
    for key in rng.sample(KEYS, rng.randint(1, 4)):
        if rng.random() < 0.15:
            yield from [""] * rng.randrange(2) + [f"{indent}# about {key}"]
        start = f"{indent}{key}:" if is_mapping else f"{indent}-"
        if depth and rng.random() < 0.4:
            first, *rest = block(rng, indent + "  ", depth - 1)
            is_joined = not is_mapping and first and "# about" not in first
            yield from [f"{start} {first.strip()}"] if is_joined else [start, first]
            yield from rest
        else:
            yield f"{start} {flow(rng)}" + rng.choice(["", "", "", f" # on {key}"])
            if rng.random() < 0.08:
                yield from [f"{indent}# after {key}"] + [""] * rng.randrange(2)


def expression(rng, depth):
    if not depth:
        return rng.choice(rng.choice([PATHS, PATHS, LITERALS]))
    left, right, path = expression(rng, depth - 1), expression(rng, depth - 1), rng.choice(PATHS)
    return rng.choice(
        [
            f"({left} {rng.choice(OPERATORS)} {right})",
            f"({left} | {rng.choice(FILTERS)})",
            f"({path} | {right})",
            f"({path} {rng.choice(['=', '|=', '+='])} {rng.choice(LITERALS)})",
            f"({path} | {rng.choice(['select', 'map', 'sort_by', 'del'])}({right}))",
            f"[{left}]",
            f'{{"k": {left}}}',
        ]
    )


def generate(rng):
    commands = ["yq . in.yaml", """yq -P '... comments=""' in.yaml""", "yq -oj -I0 . in.yaml"]
    for _ in range(5):
        program = shlex.quote(expression(rng, rng.randint(1, 2)))
        commands.append(f"echo {program}; yq -oj -I0 {program} in.yaml; echo $?")
    text = json.dumps(
        "".join(rng.choices([*"ab1 \n\t:#-'\"[,é", "null", ": "], k=rng.randrange(6)))
    )
    commands.append(f"echo {shlex.quote(f'{{{text}: [{text}]}}')} | yq -p json")
    files = {"in.yaml": "\n".join(block(rng, "", 2)) + "\n"}
    return {"script": "\n".join(commands), "files": files}


if __name__ == "__main__":
    main(generate)
