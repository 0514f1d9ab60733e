"""Our JSON reader and writer agree with the general ones of QuickJS, and with Python."""

import json
from random import Random

import pytest

from amla_sandbox import Sandbox

KEYS = ["a", "b", "id", "idx", "name", "named", "", "0", "7", "01", "4294967294", "__proto__", "é"]
CHARACTERS = [*'ab z{"\\/\n\t\0\x1f\x7f', *"éÿĀ€\u2028🙂", "\ud800", "\udfff"]
NUMBERS = ["0", "-0", "0.1", "1E3", "1e-7", "2147483648", "-2147483648", "1e21", "5e-324", "1e999"]

# A reviver that takes the source makes QuickJS read the text, and a replacer makes it write.
CHECK = """
const {isDeepStrictEqual} = require('util');
const same = (key, value) => value;
let checked = 0;
for (const text of JSON.parse(fs.readFileSync('texts.json', 'utf8'))) {
  const ours = JSON.parse(text), general = JSON.parse(text, (key, value, context) => value);
  if (!isDeepStrictEqual(ours, general)) console.log('read', JSON.stringify(text));
  for (const gap of [undefined, 2, '\\t']) {
    const written = JSON.stringify(general, same, gap);
    if (JSON.stringify(ours, null, gap) !== written) console.log('written', JSON.stringify(text));
  }
  if (JSON.stringify(JSON.parse(text, same)) !== JSON.stringify(general)) console.log('revived');
  checked++;
}
return checked"""


def text_of(random, depth=0):
    def spaced(text):
        return random.choice(["", "", "", " ", "\r\n\t"]) + text

    def string(text):
        return json.dumps(text, ensure_ascii=random.random() < 0.3)

    def record(keys):
        pairs = (f"{spaced(string(key))}{spaced(':')}{text_of(random, depth + 2)}" for key in keys)
        return "{" + ",".join(pairs) + spaced("}")

    kind = random.randrange(8 if depth < 4 else 5)
    if kind == 0:
        return spaced(random.choice(["true", "false", "null", *NUMBERS]))
    if kind == 1:
        return str(random.randrange(-(10 ** random.randrange(20)), 10 ** random.randrange(20)))
    if kind == 2:
        return f"{random.uniform(-1e4, 1e4):.{random.randrange(1, 18)}f}"
    if kind < 5:
        letters = CHARACTERS if kind == 3 else CHARACTERS[:4] * 9 + [random.choice(CHARACTERS)]
        return spaced(string("".join(random.choices(letters, k=random.randrange(50)))))
    keys = random.choices(KEYS, k=random.randrange(5))
    if kind == 5:
        return record(keys)
    if kind == 6:  # Rows mostly repeat their keys, which the reader counts on.
        rows = [keys, keys, keys[:-1], keys + keys[:1], random.sample(keys, len(keys))]
        return "[" + ",".join(map(record, random.choices(rows, k=5))) + "]"
    return "[" + ",".join(text_of(random, depth + 1) for _ in keys) + spaced("]")


def run_on(texts, code):
    sandbox = Sandbox()
    sandbox.fs.write("texts.json", json.dumps(texts))
    return sandbox.execute(code)


@pytest.mark.parametrize("seed", range(3))
def test_the_quick_and_general_ways_agree(seed):
    random = Random(seed)
    assert run_on([text_of(random) for _ in range(1000)], CHECK).strip() == "1000"


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def test_damaged_text_is_refused_where_python_refuses_it():
    random = Random(0)
    texts = []
    for _ in range(3000):
        text = text_of(random, 2)
        at = random.randrange(len(text))
        added = random.choice(["", *'",:[]{}\\-+.e0u\0 '])
        texts.append(text[:at] + added + text[at + random.randrange(3) :])
    code = """return JSON.parse(fs.readFileSync('texts.json', 'utf8')).map((text) => {
      try { return JSON.parse(text), 1 } catch { return 0 }
    }).join('')"""
    verdicts = zip(texts, run_on(texts, code).strip(), strict=True)
    assert [text for text, verdict in verdicts if (verdict == "1") != is_json(text)] == []
