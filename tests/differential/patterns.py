"""Random patterns and texts, for the generators of grep and sed."""

LETTERS = "aaabbbcAB  1_-éÉ"


def text(rng, lines=8):
    rows = [
        "".join(rng.choices(LETTERS, k=rng.choice([0, 1, 2, 3, 5, 8, 12, 40])))
        for _ in range(rng.randint(0, lines))
    ]
    return "\n".join(rows) + ("\n" if rows and rng.random() < 0.85 else "")


class Pattern:
    """`syntax` is G, E or P, as in grep's options."""

    def __init__(self, rng, syntax):
        self.rng = rng
        self.syntax = syntax
        self.groups = 0
        self.source = self.choice(0)

    def operator(self, symbol):
        return "\\" + symbol if self.syntax == "G" else symbol

    def choice(self, depth):
        count = self.rng.choice([1, 1, 1, 2, 3])
        return self.operator("|").join(self.sequence(depth) for _ in range(count))

    def sequence(self, depth):
        rng = self.rng
        body = "".join(self.piece(depth) for _ in range(rng.randint(1, 3)))
        # glibc gives wrong answers for assertions inside repeats, so they stay at the top.
        if depth > 0:
            return body
        starts, ends = ([], []) if self.syntax == "P" else (["\\<"], ["\\>"])
        start = rng.choice(["", "", "", "", "", "^", "\\b", *starts])
        return start + body + rng.choice(["", "", "", "", "", "$", "\\b", *ends])

    def piece(self, depth):
        rng = self.rng
        if depth < 2 and rng.random() < 0.2:
            self.groups += 1
            atom = self.operator("(") + self.choice(depth + 1) + self.operator(")")
        else:
            sets = [".", "[ab]", "[^a]", "[a-c1]", "[^ b]", "\\s", "[Aa]", "[0-9]"]
            if self.syntax != "P":
                sets += ["[[:alpha:]]", "[[:upper:]]", "\\w", "\\W"]
            atom = rng.choice([*"aaabbbcA é", "ab", "ba", *sets])
        if rng.random() < 0.6:
            return atom
        bounds = self.operator("{") + rng.choice(["2", "1,2", "0,2", "2,"]) + self.operator("}")
        repeat = rng.choice(["*", "*", self.operator("+"), self.operator("?"), bounds])
        return atom + repeat + ("?" if self.syntax == "P" and rng.random() < 0.3 else "")
