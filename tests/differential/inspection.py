"""console.log and util.inspect, on nested values."""

import json

from harness import main

ATOMS = [
    "null", "undefined", "true", "-0", "NaN", "12n", "Symbol('s')", "new Date(0)", "/a+/g", "[]",
    "() => 1", "function named() {}", "class A extends Map {}", "new Number(3)", "[, 1, , , 2]",
    "Buffer.from('hi')", "new Uint16Array(9)", "Object.create(null)", "Promise.resolve(1)",
    "new Map([[1, 2]]).entries()", "new Set('ab').values()", "new WeakSet()", "new ArrayBuffer(2)",
    "{}",
]  # fmt: skip
WORDS = [
    "a",
    "id",
    "total",
    "it's",
    'say "x"',
    "two\nlines",
    "naïve",
    "東京",
    "a-b",
    "longer_key_name",
]
OPTIONS = [
    "{}", "{depth: null}", "{depth: 0}", "{compact: false}", "{compact: true}", "{compact: 1}",
    "{breakLength: Infinity}", "{breakLength: 40}", "{sorted: true}", "{colors: true}",
    "{maxArrayLength: 3, maxStringLength: 5}", "{numericSeparator: true}",
]  # fmt: skip


def scalar(rng, kind):
    if kind == 0:
        return str(rng.randint(0, 10 ** rng.randint(1, 7)) / rng.choice([1, 1, 4]))
    if kind == 1:
        return json.dumps(" ".join(rng.choices(WORDS, k=rng.choice([1, 1, 1, 2, 14]))))
    return rng.choice(ATOMS)


def value(rng, depth):
    shape = rng.randrange(9) if depth else 8
    if shape >= 7:
        return scalar(rng, rng.randrange(3))
    if shape == 6:
        kind = rng.randrange(2)
        return f"[{', '.join(scalar(rng, kind) for _ in range(rng.choice([6, 7, 17, 40, 103])))}]"
    items = [value(rng, depth - 1) for _ in range(rng.randint(1, 4))]
    pairs = [(json.dumps(rng.choice(WORDS)), item) for item in items]
    record = f"{{{', '.join(f'{key}: {item}' for key, item in pairs)}}}"
    return [
        f"[{', '.join(items)}]",
        f"new Set([{', '.join(items)}])",
        f"new Map([{', '.join(f'[{key}, {item}]' for key, item in pairs)}])",
        f"Object.assign(new (class Row {{}})(), {record})",
        record,
        record,
    ][shape]


def generate(rng):
    lines = ["import { inspect } from 'node:util';"]
    lines += [f"console.log({value(rng, rng.randint(1, 4))});" for _ in range(4)]
    for options in rng.sample(OPTIONS, 4):
        lines.append(f"console.log(inspect({value(rng, 3)}, {options}));")
    lines.append(f"console.table([{value(rng, 2)}, {value(rng, 1)}]);")
    return {"language": "javascript", "script": "\n".join(lines)}


main(generate)
