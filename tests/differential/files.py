"""diff, patch, find, chmod, test and shell patterns against the real tools."""

import shlex

from harness import main

DIFF_OPTIONS = ["", "-u", "-U0", "-U1", "-c", "-y", "-yW40", "-ub", "-w", "-uB", "-i", "-ud", "-n"]
FIND_TESTS = ["-name 'a*'", "-type d", "-type f", "-path '*/b/*'", "-empty", "-size -3c"]
TEST_WORDS = ["a", "", "1", "2", "!", "(", ")", "-a", "-o", "-n", "-z", "=", "-lt", "-d", "."]


def random_line(rng, variety):
    if rng.random() < 0.25:
        return rng.choice(["\n", "}\n", " }\n", "\tx  y \n", "X y\n"])
    return f"line {rng.randrange(variety)}\n"


def edited(rng, lines, variety, edits):
    lines = list(lines)
    for _ in range(edits):
        at = rng.randint(0, len(lines))
        added = [random_line(rng, variety) for _ in range(rng.choice([0, 1, 1, 3, 25]))]
        lines[at : at + rng.choice([0, 1, 1, 3, 20])] = added
    return lines


def three_versions(rng):
    variety = rng.choice([2, 6, 40, 10_000])
    old = [random_line(rng, variety) for _ in range(rng.choice([0, 3, 12, 60, 400]))]
    versions = [old, edited(rng, old, variety, rng.randint(1, 8)), edited(rng, old, variety, 1)]
    texts = ["".join(lines) for lines in versions]
    return dict(
        zip("abc", [text[:-1] if rng.random() < 0.1 else text for text in texts], strict=True)
    )


def diff_case(rng):
    options = rng.sample(DIFF_OPTIONS, 4)
    return "\n".join(f"diff -L a -L b {each} a b" for each in options), three_versions(rng)


def patch_case(rng):
    style = rng.choice(["-u", "-u", "-U1", "-c", ""])
    options = rng.choice(["", "-f", "-N", "-t", "-F0", "-R", "-l"])
    script = f"diff {style} a b > p; patch {options} c p; echo $?; cat c; ls; patch a p; cmp a b"
    return script, three_versions(rng)


def find_expression(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(["", "", "! "]) + rng.choice(FIND_TESTS)
    left, right = (find_expression(rng, depth - 1) for _ in range(2))
    return rng.choice(["{} {}", "{} -o {}", "\\( {} -o {} \\)", "! \\( {} -a {} \\)"]).format(
        left, right
    )


def find_case(rng):
    folders = ["/".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(8)]
    files = {f"{folder}/{rng.choice('ax')}.txt": "x" * rng.randrange(5) for folder in folders}
    limits = ["", "-maxdepth 2", "-mindepth 2", "-depth", "-name b -prune -o"]
    action = rng.choice(["", "-printf '%d %P\\n'", "-o -print"])
    lines = [f"find . {limit} {find_expression(rng, 3)} {action} | sort" for limit in limits]
    return "\n".join(lines), files


def mode_clause(rng):
    users = "".join(rng.sample("ugoa", rng.randrange(3)))
    letters = rng.choice([rng.choice("ugo"), "".join(rng.sample("rwxXst", rng.randrange(4)))])
    return users + rng.choice("+-=") + letters


def chmod_case(rng):
    modes = [",".join(mode_clause(rng) for _ in range(rng.randint(1, 3))) for _ in range(20)]
    return "\n".join(f"chmod -- {mode} d f; stat -c %A d f" for mode in modes), {"d/x": "", "f": ""}


def condition_case(rng):
    conditions = [shlex.join(rng.choices(TEST_WORDS, k=rng.randrange(7))) for _ in range(100)]
    return "\n".join(f"test {words}; echo $?" for words in conditions), {}


def pattern(rng, depth):
    items = rng.choices(["a", "b", "é", ".", "*", "?", "[ab]", "[!a]", "\\*"], k=rng.randint(1, 4))
    if depth and rng.random() < 0.5:
        # bash itself goes wrong where a star comes before a group.
        items = [item for item in items if item != "*"]
        group = f"{rng.choice('?*+@!')}({pattern(rng, depth - 1)}|{pattern(rng, 0)})"
        items.insert(rng.randint(0, len(items)), group)
    return "".join(items)


def pattern_case(rng):
    lines = ["shopt -s extglob"]
    for _ in range(60):
        text = "".join(rng.choices("aabé.", k=rng.randint(1, 7)))
        lines.append(
            f"p='{pattern(rng, 2)}' x={text}; [[ $x == $p ]]; "
            'echo "$p $x $? ${x#$p} ${x##$p} ${x%$p} ${x%%$p}"'
        )
    return "\n".join(lines), {}


def generate(rng):
    kinds = [diff_case, patch_case, find_case, chmod_case, condition_case, pattern_case]
    script, files = rng.choices(kinds, weights=[6, 6, 2, 1, 1, 1])[0](rng)
    return {"script": script, "files": files}


main(generate)
