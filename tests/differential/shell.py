"""Generated shell scripts against bash: expansions, arithmetic, control flow and `set -e`."""

from harness import main

VALUES = [
    "",
    "a",
    "a b",
    " a  b ",
    "a,b,,c",
    ",",
    "*",
    "f?",
    "é✓x",
    "A:b",
    "3",
    "-2",
    "a\nb",
    "x\\y",
]
PATTERNS = [
    "a",
    "*",
    "?",
    "a*",
    "*b",
    "[a-c]",
    "[!a]",
    '"*"',
    "\\ ",
    ",",
    "$x",
    '"$y"',
    "+(a|,)",
    "",
]
NAMES = ["x", "y", "u", "1", "2", "@", "*", "a[@]", "a[*]", "a[1]", "a[-1]", "a[n]", "m[k]", "m[@]"]
OPERATORS = ["+", "-", "*", "<", "<=", "==", "!=", "&", "|", "^", "&&", "||", ",", ">>"]
FILES = {"f1": "one\ntwo words\n", "f2": "a,b\n,c,\n", "a b": ""}


def quoted(text):
    return "'" + text + "'"


def arith(rng, depth=2):
    if depth == 0:
        return rng.choice(
            ["0", "1", "7", "n", "$n", "n++", "--n", "0x10", "010", "${#x}", "v[1]", "u"]
        )
    left, right = arith(rng, depth - 1), arith(rng, rng.randrange(depth))
    return rng.choice(
        [
            f"{left} {rng.choice(OPERATORS)} {right}",
            f"({left}) {rng.choice('/%')} 3",
            f"{rng.choice('!~-')}({left})",
            f"({left} ? {right} : 5)",
            f"(n {rng.choice(['', '+', '-', '&'])}= ({left}) % 3)",
        ]
    )


def parameter(rng, depth):
    name = rng.choice(NAMES)
    operator = rng.choice(
        [
            "",
            "",
            rng.choice(["-", ":-", "+", ":+"]) + word(rng, depth - 1),
            rng.choice(["#", "##", "%", "%%"]) + rng.choice(PATTERNS),
            rng.choice(["/", "//", "/#", "/%"])
            + rng.choice(PATTERNS[:-1])
            + "/"
            + rng.choice(["", "_", "[&]", "$y"]),
            rng.choice([":1", ":1:2", ": -1", ":2:1"]),
            rng.choice(["^", "^^", ",,", "@Q", "@U"]),
        ]
    )
    return "${#" + name + "}" if rng.random() < 0.1 else "${" + name + operator + "}"


def piece(rng, depth):
    kind = rng.randrange(10) if depth > 0 else rng.randrange(3)
    if kind == 0:
        return rng.choice(["a", "-", "f*", "\\ z", "=", '""', "b,c"])
    if kind == 1:
        return quoted(rng.choice(VALUES))
    if kind == 2:
        return rng.choice(["${x}", '"$y"', "$?", "$#"])
    if kind < 8:
        text = parameter(rng, depth)
    else:
        text = f"$(({arith(rng, 1)}))" if kind == 8 else f"$(echo {word(rng, depth - 1)})"
    return f'"{text}"' if rng.random() < 0.5 else text


def word(rng, depth=2):
    return "".join(piece(rng, depth) for _ in range(rng.choice([1, 1, 1, 2, 3])))


def simple(rng):
    return rng.choice(
        [
            f"show {word(rng)} {word(rng, 1)}",
            f"show {word(rng)}",
            f"{rng.choice(['x', 'y', 'x+', 'a[2]', 'm[k]'])}={word(rng, 1)}",
            f"a+=({word(rng, 1)})",
            f"(({arith(rng)}))",
            f"[[ {word(rng, 1)} == {rng.choice(PATTERNS[:-1])} ]]",
            f"read {rng.choice(['', '-r'])} x y <<< {word(rng, 1)}",
            f"x={word(rng, 0)} eval 'show \"$x\"'",
            rng.choice(
                ["true", "false", "shift", "unset x", "(exit 3)", "echo $? ${PIPESTATUS[@]}"]
            ),
        ]
    )


def command(rng, depth):
    if depth == 0 or rng.random() < 0.4:
        return simple(rng)
    a, b = command(rng, depth - 1), command(rng, depth - 1)
    pattern, ending = rng.choice(PATTERNS[:-1]), rng.choice([";;", ";&", ";;&"])
    name, leave = f"f{depth}", rng.choice([":", "return 2"])
    return rng.choice(
        [
            f"{a}; {b}",
            f"{{ {a}; }} {rng.choice(['&&', '||'])} {{ {b}; }}",
            f"! {{ {a}; }}",
            f"( {a}; {b} )",
            f"{{ {a}; }} | {{ cat; {b}; }}",
            f"if {a}; then {b}; else echo else; fi",
            f"for y in {word(rng, 1)}; do {a}; {rng.choice([':', 'break', 'continue'])}; {b}; done",
            f"while read -r x; do {a}; done < {rng.choice(['f1', 'f2'])}",
            f"case {word(rng, 1)} in {pattern}) {a} {ending} *) {b};; esac",
            f"{name}() {{ local x={word(rng, 0)}; {a}; {leave}; }}; {name} {word(rng, 1)}",
            f"y=$( {a}; {b})",
            f"{{ {a}; }} > out{depth}; cat out{depth}",
        ]
    )


def generate(rng):
    def values(count):
        return " ".join(quoted(rng.choice(VALUES)) for _ in range(count))

    lines = [
        'BASH_ARGV0=name; shopt -s extglob; show() { printf \'<%s>\' "$@"; echo " $#"; }',
        f"x={values(1)} y={values(1)} n=1 v=(4 5) a=({values(rng.randint(1, 3))})",
        f"declare -A m=([k]={values(1)} [j]={values(1)}); set -- {values(rng.randrange(4))}",
        rng.choice(["", "", "", "IFS=,", "IFS=', '", "IFS="]),
        rng.choice(["", "", "set -e", "set -o pipefail", "trap 'echo err $?' ERR"]),
        *(command(rng, 2) for _ in range(3)),
        "declare -p x y n a 2>/dev/null",
    ]
    return {"script": "\n".join(lines) + "\n", "files": FILES}


if __name__ == "__main__":
    main(generate)
