"""Regular expressions, searching, escapes and decimals against Node, on 8-bit and 16-bit text."""

import json

from harness import main

ATOMS = [*"abBk. é€😀", r"\d", r"\w", r"\s", r"\S", "[ab]", "[^a]", "[a-z]"]
REPEATS = ["", "", "*", "*", "+", "+", "?", "*?", "+?", "{2}", "{0,2}"]
NARROW = [*"aabBA1 \néÉ"]
WIDE = [*NARROW, "€", "\u212a", "\u6100"]
ESCAPED = ["abcdefghijklmnopq", *'a"\\\n\x01éÿж€😀\ud800\u0800\ud7ff']
BYTES = [65, 65, 0x80, 0x90, 0xA0, 0xBF, 0xC0, 0xC2, 0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF4]

SCRIPT = """const show = (...values) => console.log(JSON.stringify(values));
for (const [source, flags, text, part, from, mixed, escaped, bytes, number, digits] of %s) {
  const pattern = new RegExp(source, flags);
  show(text.match(pattern), text.replace(pattern, '<$&>'), text.split(pattern));
  show(text.replace(pattern, '-'), text.search(pattern) >= 0 && RegExp.lastMatch);
  show(text.indexOf(part, from), text.includes(part, from), text.endsWith(part));
  show(text.split(part), text.replaceAll(part, 'xy'));
  show(mixed, JSON.parse(JSON.stringify(mixed)), JSON.parse(escaped), Buffer.from(mixed).length);
  show(Buffer.from(bytes).toString(), `${number}`, number.toFixed(digits));
  show(number.toLocaleString('en', {maximumFractionDigits: digits}));
}"""


def term(rng, depth):
    if rng.random() < 0.15:
        return rng.choice(["^", "$", r"\b"])
    if depth > 1 or rng.random() < 0.75:
        return rng.choice(ATOMS) + rng.choice(REPEATS)
    opening = rng.choice(["(", "(?:", "(?=", "(?!", "(?<="])
    repeat = rng.choice(REPEATS) if opening in ("(", "(?:") else ""
    return f"{opening}{pattern(rng, depth + 1)}){repeat}"


def pattern(rng, depth=0):
    return "|".join(
        "".join(term(rng, depth) for _ in range(rng.randint(1, 3)))
        for _ in range(rng.choice([1, 1, 1, 2]))
    )


def text(rng, most, *alphabets):
    return "".join(rng.choices(rng.choice(alphabets), k=rng.randrange(most)))


def row(rng):
    mixed = text(rng, 40, ESCAPED[:6], ESCAPED[:8], ESCAPED)
    return [
        pattern(rng),
        rng.choice(["", "g", "gi", "gm", "gs", "gu", "giu"]),
        text(rng, rng.choice([8, 24]), NARROW, WIDE),
        text(rng, 3, NARROW, WIDE),
        rng.randrange(8),
        mixed,
        json.dumps([mixed]),
        rng.choices(BYTES, k=rng.randrange(24)),
        rng.randint(-(10**8), 10**8) / rng.choice([1, 7, 8, 200, 1000, 10**9]),
        rng.randrange(6),
    ]


def generate(rng):
    return {"language": "javascript", "script": SCRIPT % json.dumps([row(rng) for _ in range(40)])}


if __name__ == "__main__":
    main(generate)
