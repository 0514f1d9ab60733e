"""Random arithmetic against GNU bc."""

from harness import main


def number(rng):
    def digits():
        return "".join(
            rng.choices(rng.choice(["0123456789", "09"]), k=rng.choice([1, 2, 9, 19, 40]))
        )

    return rng.choice(["", "", "-"]) + digits() + rng.choice(["", "." + digits()])


def line(rng):
    a, b = number(rng), number(rng)
    small = f"{rng.uniform(0.001, 30):.{rng.randrange(1, 5)}f}"
    choices = [f"({a}) {sign} ({b})" for sign in "+-*/%<"] + [
        f"({a}) ^ {rng.randrange(1, 5)}",
        f"{small} ^ {rng.randrange(-4, 30)}",
        f"sqrt({a.lstrip('-')})",
        f"length({a}); scale({a})",
        f"obase={rng.choice([2, 8, 16, 60])}; {a}; obase=10",
        f"scale=20; {rng.choice('scale')}({small})",
    ]
    return f"scale={rng.choice([0, 2, 9, 20, 45])}; {rng.choice(choices)}\n"


def generate(rng):
    return {"script": "bc -l <in", "files": {"in": "".join(line(rng) for _ in range(20))}}


main(generate)
