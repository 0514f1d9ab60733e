"""JSON.parse and JSON.stringify against Node, on records that nearly repeat and on damaged text."""

import json

from harness import main

KEYS = ["id", "idx", "name", "a", "7", "é", "", 'q"', "__proto__", "toJSON", "4294967294"]
TEXTS = ["", "plain", "x" * 15, "y" * 16, "café", "5 €", "😀", "tab\t", "\\", "\ud800", "\x7f"]
NUMBERS = [0, -0.0, 1, -12, 999999999, 2**31, 0.1, 1e21, 1.5e-7, 123456789.123456, 2**63, 5e-324]

SCRIPT = """for (const text of %s) {
  try {
    const value = JSON.parse(text);
    console.log(JSON.stringify(value), JSON.stringify(value, null, 1), Buffer.from(text) + '');
  } catch (error) {
    console.log(JSON.stringify(error.message.toWellFormed()));
  }
}"""


def value(rng, depth):
    kind = rng.randrange(5 if depth else 3)
    if kind < 3:
        return rng.choice([TEXTS, NUMBERS, [True, False, None]][kind])
    keys = rng.sample(KEYS, rng.randrange(5))
    records = [
        {key: value(rng, depth - 1) for key in keys if rng.random() < 0.9}
        for _ in range(rng.randrange(4))
    ]
    return records if kind == 3 else dict(zip(keys, records, strict=False))


def document(rng):
    layout = rng.choice([{"separators": (",", ":")}, {}, {"indent": 1}])
    text = json.dumps(value(rng, 2), ensure_ascii=rng.random() < 0.3, **layout)
    if rng.random() < 0.5:
        return text
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", *',:"{}[]x0-.e\n']) + text[at + rng.choice([0, 1, 999]) :]


def generate(rng):
    texts = [document(rng) for _ in range(60)]
    return {"language": "javascript", "script": SCRIPT % json.dumps(texts)}


if __name__ == "__main__":
    main(generate)
