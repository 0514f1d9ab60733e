"""strftime's two dialects: date's, and glibc's in bash, awk and jq."""

import string

from harness import main

YEAR = 31556952
FLAGS = ["", "", "", "-", "_", "0", "^", "#", "+"]
WIDTHS = ["", "", "", "1", "3", "12"]
CONVERSIONS = [
    *string.ascii_letters.replace("E", "").replace("O", ""),
    *"CFGYgyz" * 3,
    *(":z", "::z", ":::z", ":H"),
    *("E" + letter for letter in "cCxXyYd"),
    *("O" + letter for letter in "deHImMSuUVwWyY"),
]


def generate(rng):
    lines = [f"export TZ={rng.choice(['UTC', 'IST-5:30', 'XXX3'])}"]
    for _ in range(20):
        year = rng.choice([-1234, -91, 1, 5, 99, 999, 1969, 2024, 14645])
        seconds = (year - 1970) * YEAR + rng.randrange(YEAR)
        layout = "%" + "".join(map(rng.choice, (FLAGS, WIDTHS, CONVERSIONS)))
        lines += [
            f"date -d @{seconds} '+date {layout}'",
            f"printf '%(bash {layout})T\\n' {seconds}",
            f"""awk 'BEGIN {{ print strftime("awk {layout}", {seconds}) }}'""",
            f"""jq -rn '{seconds} | strflocaltime("jq {layout}")'""",
        ]
    return {"script": "\n".join(lines)}


main(generate)
