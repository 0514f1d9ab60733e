"""Random awk programs over random records, against gawk."""

import shlex

from harness import main

WORDS = ["a", "b", "Ab", "é", "", "0", "1", "-3", "2.50", "1e2", "010", "3x", " 7", "x y", '"q,r"']
PATTERNS = ["a", "[0-9]+", "^.", "b*", "(a|b)+", " +", ".$", "[^,]*", "é|x", "([a-z])([0-9])?"]
FORMATS = ["%d", "%5s", "%-4s|", "%.2f", "%g", "%03d", "%.1s", "%e", "%+.3g", "%x"]
SETTINGS = [
    'FS=","',
    'FS="[ ,]+"',
    'FS=" "',
    'OFS="-"',
    'RS=""',
    'RS=","',
    'RS="[ab]\\n"',
    'CONVFMT="%.2g"',
    'OFMT="%.3f"',
    "IGNORECASE=1",
    'FPAT="[^,]*"',
    'FIELDWIDTHS="2 3 *"',
    'PROCINFO["sorted_in"]="@val_num_desc"',
    'PROCINFO["sorted_in"]="@ind_str_asc"',
]


def target(rng):
    return rng.choice(["x", "y", "$1", "$2", "$4", "$0", "m[$1]", "m[x]", "m[NR,1]"])


def value(rng, depth=2):
    if depth == 0 or rng.random() < 0.2:
        constant = '"' + rng.choice(WORDS[:-1]) + '"'
        return rng.choice([target(rng), target(rng), constant, "NF", "NR", "$NF", "2", "0.1", "17"])
    a, b, c = (value(rng, depth - 1) for _ in range(3))
    pattern = f"/{rng.choice(PATTERNS)}/"
    which = rng.choice(["1", "2", '"g"'])
    return rng.choice(
        [
            f"({a} {rng.choice('+-*')} {b})",
            f"({a} {rng.choice(['<', '<=', '==', '!=', '>', '&&', '||'])} {b})",
            f"({a} {b})",
            f"({a} ? {b} : {c})",
            f"({a} ~ {pattern})",
            f"({a} in m)",
            f"(!{a})",
            f"({a} / 7)",
            f"({a} % 3)",
            f'{rng.choice(["length", "int", "toupper", "tolower"])}({a} "")',
            f"substr({a}, {b} % 9, {c} % 9)",
            f"index({a}, {b})",
            f"(match({a}, {pattern}) RLENGTH)",
            f'gensub({pattern}, "<\\\\1&>", {which}, {a})',
            f'sprintf("{rng.choice(FORMATS)}", {a})',
        ]
    )


def statement(rng, depth=2):
    a, b, pattern = value(rng), value(rng), f"/{rng.choice(PATTERNS)}/"
    choices = [
        f"print {a}, {b}",
        "print",
        f"{target(rng)} {rng.choice(['=', '=', '+=', '*='])} {a}",
        f"{target(rng)}++",
        f'print {rng.choice(["sub", "gsub"])}({pattern}, "[&]", {target(rng)})',
        f"print split({a}, parts, {rng.choice([pattern, 'FS'])}), parts[2]",
        f"NF = {rng.randrange(5)}",
        f"getline {rng.choice(['', 'x', '$2'])}",
    ]
    if depth:
        choices.append(f"if ({a}) {statement(rng, depth - 1)}; else {statement(rng, depth - 1)}")
    return rng.choice(choices)


def key_order(rng):
    """Keys of mixed kinds, printed unsorted or with many ties."""
    span = rng.choice([10, 3000, 10**5, 10**8])
    kinds = [
        lambda: rng.randrange(span),
        lambda: rng.randrange(span),
        lambda: -rng.randrange(span),
        lambda: rng.choice(WORDS[:4]) + str(rng.randrange(span)),
    ]
    kinds = rng.sample(kinds, rng.randint(1, 3))
    keys = "".join(f"{rng.choice(kinds)()}\n" for _ in range(rng.choice([5, 30, 200, 2000])))
    order = rng.choice(["", "", "@val_num_desc", "@val_type_asc", "@val_str_desc", "@ind_num_asc"])
    program = '{a[$1] = NR % 3} END {PROCINFO["sorted_in"] = order; for (k in a) print k}'
    return {"script": f"awk -v order={order} '{program}' in", "files": {"in": keys}}


def generate(rng):
    if rng.random() < 0.15:
        return key_order(rng)
    csv = rng.random() < 0.1
    settings = [] if csv else rng.sample(SETTINGS, rng.randrange(3))
    body = "; ".join(statement(rng) for _ in range(rng.randint(1, 5)))
    if "split(" in body and 'RS=""' in settings:
        settings.remove('RS=""')  # there gawk's split() loses a last, empty part
    program = (
        f'BEGIN {{ x = y = ""; {"; ".join(settings)} }} {{ {body} }} '
        "END { print NR, x, y; for (k in m) print k, m[k] }"
    )
    lines = (
        rng.choice([",", " ", ", "]).join(rng.choices(WORDS, k=rng.randrange(6)))
        for _ in range(rng.randint(1, 7))
    )
    script = f"awk {'--csv ' * csv}{shlex.quote(program)} in"
    return {"script": script, "files": {"in": "\n".join(lines) + rng.choice(["", "\n"])}}


main(generate)
