"""A script: changed inputs for each of programs/python/fast/, with a line for each result.

compared.py runs it in the sandbox and in CPython, and adds the call of `main`.
"""

import csv
import datetime
import io
import json
import re
import struct
import warnings
from random import Random

rng = Random()
ODD = [*" \t\n\r\v\x1c\x7f\0\x85\xa0éÿĀ€\u2028\ufeff\ud800🙂٣", "0123456789abcdef"]


def show(function, *arguments, **options):
    try:
        result = function(*arguments, **options)
    except Exception as error:
        result = error
    print(ascii((function.__name__, arguments, options, result)))


def several(parts, most):
    return "".join(rng.choices(parts, k=rng.randrange(most + 1)))


def change(text, parts):
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        at, source = rng.randint(0, len(text)), rng.randint(0, len(text))
        new = rng.choice([rng.choice(parts), rng.choice(parts), rng.choice(ODD), ""])
        new = text[source : source + 9] if rng.random() < 0.1 else new
        text = text[:at] + new + text[at + rng.choice([0, 1, 1, 2]) :]
    return text


def any_int():
    edge = rng.choice([2 ** rng.choice([30, 31, 53, 60, 63]), 10 ** rng.randrange(20)])
    return rng.choice([1, -1]) * rng.choice([edge + rng.randint(-2, 2), rng.randrange(edge)])


def any_float():
    decimal = float(f"{any_int()}{rng.choice(['', '5'])}e-{rng.randrange(22)}")
    neighbour = struct.unpack("q", struct.pack("d", decimal))[0] + 1
    bits = rng.choice([struct.pack("q", neighbour), rng.randbytes(8)])
    return rng.choice([decimal, decimal, struct.unpack("d", bits)[0], any_int() / 1024])


def any_text():
    return several(["a", "b", "Word", '"', "\\", "0123456", *rng.sample(ODD, 2)], 5)


def any_value(keys, depth=0):
    kind = rng.randrange(7 if depth < 3 else 4)
    if kind < 4:
        return (any_int, any_float, any_text, lambda: rng.choice([None, True, False]))[kind]()
    if kind == 4:
        return [any_value(keys, depth + 1) for _ in range(rng.randrange(5))]
    return {key: any_value(keys, depth + 1 + len(keys) // 4) for key in keys[rng.randrange(2) :]}


def any_keys():
    return [any_text() for _ in range(rng.choice([1, 2, 3, 3, 3, 3, 33, 60]))]


def numbers():
    value, places = any_float(), rng.randrange(-2, 18)
    text = change(rng.choice([repr(value), str(any_int()), f"{value:.9f}"[:30]]), "0159.-+e_")
    show(float, text)
    show(int, text)
    show(round, value, places)
    spec = several(["+", "z", "#", "012", ",", "", "", ""], 1) + f".{abs(places)}"
    show(format, value, spec + rng.choice("fffF%eg"))
    show(str.__mod__, f"%.{abs(places)}f %r %d", (value, complex(value, value), any_int()))


def json_read():
    keys = any_keys()
    value = [any_value(keys) for _ in range(3)]
    text = json.dumps(value, ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, None, 1]))
    depth = rng.choice([0] * 9 + [29, 31])
    parts = [*'{}[]",:0-.eE\\/', "\\u", "\\ud83d", "null", "NaN", "-Infinity", '"a":1,']
    show(json.loads, change("[" * depth + text + "]" * depth, parts), strict=rng.random() < 0.8)


def json_write():
    keys = [*any_keys(), *rng.choice([[], [], [], [any_int()], [None, True, 1.5], [()]])]
    choices = {
        "indent": [0, 2, -1, "", "\t", "€"],
        "separators": [(",", ":"), ("", ""), ("é", "🙂")],
        "ensure_ascii": [False],
        "sort_keys": [True],
        "allow_nan": [False],
        "skipkeys": [True],
    }
    options = {name: rng.choice(given) for name, given in choices.items() if rng.random() < 0.3}
    show(json.dumps, rng.choice([list, tuple])([any_value(keys), any_value(keys)]), **options)


def any_dialect():
    choices = {
        "delimiter": [*";\t |a\0\x7f€ÿ"],
        "quotechar": [*"'a \x7fÿ", None],
        "escapechar": ["\\"],
        "quoting": range(6),
        "doublequote": [False],
        "skipinitialspace": [True],
        "strict": [True],
        "lineterminator": ["\n", "", "a", "\x1c", "€"],
    }
    return {name: rng.choice(given) for name, given in choices.items() if rng.random() < 0.15}


def written(rows, dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def rows_read(lines, dialect, kind):
    reader = getattr(csv, kind)(lines, **dialect)
    return [(row, reader.line_num) for row in reader]


def tables():
    width, dialect = rng.randrange(4), any_dialect()
    kinds = [any_text, any_text, any_text, any_int, lambda: None]
    rows = [[rng.choice(kinds)() for _ in range(width)] for _ in range(5)]
    show(written, rows, dialect)
    marks = [dialect.get("delimiter", ","), dialect.get("quotechar") or '"', "\r\n"]
    text = change(written(rows, {}).replace(",", marks[0]).replace('"', marks[1]), marks)
    lines = rng.choice([io.StringIO(text, newline="").readlines(), text.split("\n"), [text]])
    show(rows_read, lines, dialect, rng.choice(["reader", "DictReader"]))


def any_moment():
    # C libraries differ on whether %Y pads an earlier year.
    start = datetime.datetime(rng.choice([1000, 1900, 2024, 2024, 9997]), 1, 2)
    return start + datetime.timedelta(*(rng.randrange(n) for n in (700, 86400, 3)))


def dates():
    offset = datetime.timedelta(seconds=rng.choice([0, 3600, -19800, 86340, 61]))
    moment = any_moment().replace(tzinfo=rng.choice([None, datetime.timezone(offset)]))
    fields = rng.sample(["%m", "%d", "%H", "%M", "%S", "%f", "%b", "%j", "%y"], rng.randrange(6))
    fields.insert(rng.randint(0, len(fields)), "%Y")
    form = "".join(field + several([*"-: T/.01é", "%%"], 1) for field in fields)
    form += rng.choice(["", "", "%z"])
    text = change(moment.strftime(form), [*"0123669:+-Zzt", "FEB", "60", ":00"])
    show(datetime.datetime.strptime, text, form)
    show(format, rng.choice([moment, moment.date()]), form * rng.choice([1, 1, 5]))
    show(datetime.datetime.isoformat, moment, rng.choice("TT %é"))
    units = rng.sample(["days", "hours", "minutes", "seconds", "weeks", "microseconds"], 3)
    show(datetime.timedelta, **{unit: any_int() >> rng.randrange(40) for unit in units})
    show(datetime.timedelta.total_seconds, datetime.timedelta(microseconds=any_int()))


def strings():
    text = several([*ODD, "\r\n", "A", chr(rng.randrange(256)), chr(rng.randrange(256))], 5)
    show(str.lower, text)
    show(str.splitlines, text, rng.random() < 0.5)


def any_pattern(depth):
    atoms = [*"aabbA éſ€.\n", "ab", r"\w", r"\W", r"\d", r"\s", r"\S", "[ab]", "[^a]", "[à-€s]"]
    parts = []
    for _ in range(rng.randint(1, 3)):
        part, counts = rng.choice(atoms), ["*", "+", "?", "{2}", "{,2}", "{1,3}", "{2,}", "{0}"]
        if depth and rng.random() < 0.35:
            start = rng.choice(["", "", "", "?:", "?:", "?i:", "?a:", "?s:", "?>"])
            choices = [any_pattern(depth - 1) for _ in range(rng.choice([1, 1, 2, 3]))]
            part = f"({start}{'|'.join(choices + [''] * (rng.random() < 0.1))})"
            # With repeats three deep, CPython could backtrack for minutes.
            counts = ["?"] if re.search(r"\)[*+{]", part) else counts
        count = rng.choice(counts) if rng.random() < 0.7 else ""
        look = f"(?{rng.choice(['=', '!', '<=', '<!'])}{several(atoms, 2)})"
        anchor = rng.choice(["^", "$", r"\b", r"\B", r"\A", r"\Z", look, look, look])
        repeated = part + count + (count and rng.choice(["", "", "", "?", "?", "+"]))
        parts.append(anchor if rng.random() < 0.15 else repeated)
    return "".join(parts)


def matches(source, flags, text, span):
    pattern = re.compile(source, flags)
    for _ in range(70):  # until it has a plan
        pattern.match(text[:0])
    ways = [pattern.match, pattern.fullmatch, pattern.search]
    found = [*(way(text, *span) for way in ways), *pattern.finditer(text, *span)]
    return [each and (each.regs, each.lastindex) for each in found], pattern.findall(text)


def patterns():
    source = "|".join(any_pattern(2) for _ in range(rng.choice([1, 1, 1, 2])))
    flags = sum(flag for flag in (re.I, re.M, re.S, re.A) if rng.random() < 0.2)
    for _ in range(6):
        text = several([*"aaabbA s1\n", *rng.choice(["", "éÉ", "€ſ", "🙂"])], 8)
        span = rng.choice([(), (), (rng.randrange(4),), (rng.randrange(4), rng.randrange(9))])
        pair = (source.encode(), text.encode()[:8]) if rng.random() < 0.1 else (source, text)
        show(matches, pair[0], int(flags), pair[1], span)


def order(keys, reverse):
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse), min(keys), max(keys)


def sorting():
    kinds = [any_text, any_int, any_float, any_moment, lambda: any_moment().date()]
    kinds += [lambda: several(["a", "\0", "ÿ", "0123456"], 4), lambda: rng.choice([0, -0.0, True])]
    chosen = rng.choices(kinds, k=rng.randint(1, 3))
    pools = [[kind() for _ in range(rng.choice([2, 9, 40]))] for kind in chosen]
    if rng.random() < 0.2:
        rng.choice(pools).append(rng.choice(kinds)())
    keys = [tuple(map(rng.choice, pools)) for _ in range(rng.choice([16, 25, 40]))]
    show(order, keys if rng.random() < 0.5 else [key[0] for key in keys], rng.random() < 0.5)


def main(seed):
    warnings.simplefilter("ignore")
    rng.seed(seed)
    for _ in range(500):
        for check in numbers, json_read, json_write, tables, dates, strings, patterns, sorting:
            check()
