"""Python's fast paths give what CPython gives: each check runs here and in the sandbox.

The inputs are seeded, and lie on both sides of what each path takes.
"""

import inspect

import pytest

PRELUDE = """
import csv, datetime, gc, io, json, re, struct
from random import Random

rng = Random(1)

def show(function, *arguments, **options):
    try:
        results.append(ascii(function(*arguments, **options)))
    except Exception as error:
        results.append(type(error).__name__)

def text_of(parts, most):
    return "".join(rng.choices(parts, k=rng.randrange(most)))

def any_float():
    return rng.choice([
        round(rng.uniform(-1, 1) * 10 ** rng.randrange(-6, 18), rng.randrange(17)),
        rng.randrange(-10**5, 10**5) / 1000,
        rng.randrange(-100, 100) / 8,
        struct.unpack("d", rng.randbytes(8))[0],
        rng.choice([0.0, -0.0, 1e-4, 9.9999e-5, 1e15, 1e16, 999999999999999.9, 1e13, 0.5, 2.675]),
    ])

def any_value(depth=0):
    kind = rng.randrange(9 if depth < 3 else 5)
    if kind == 0:
        return rng.choice([None, True, False, 0, -1, 2**30, -2**31, 10**15, 10**15 - 1, 10**30])
    if kind == 1:
        return any_float()
    if kind < 5:
        rare = rng.choice(["", "é", "€🙂", '"\\\\\\n\\x7f\\0'])
        return text_of(["a", "word ", "0123456789abcdef", *rare], 4)
    if kind < 7:
        return [any_value(depth + 1) for _ in range(rng.randrange(4))]
    many = [f"k{n}k" for n in range(31, 31 + rng.choice([0, 3, 32, 33]))]
    keys = rng.choice([["a", "b"], ["b", "a", "é", ""], ['"', "a"], many])
    return {key: any_value(depth + 1 + len(keys) // 4) for key in keys}
"""
# Stands for the names above, which the linter cannot see.
rng = show = text_of = any_float = any_value = csv = datetime = gc = io = json = re = None


def numbers():
    for _ in range(3000):
        value, places = any_float(), rng.randrange(-1, 18)
        show(repr, value)
        show(round, value, places)
        show(format, value, rng.choice(["", "+", "#", ","]) + f".{abs(places)}f")
        text = text_of([*"0123456789" * 2, "00", "99999999", *"-.e _+\0٣"], 7)
        show(float, text)
        show(int, text)
        show(str, rng.randrange(-(2**31), 2**31) >> rng.randrange(32))


def json_written():
    for _ in range(800):
        value = any_value()
        show(json.dumps, rng.choice([value, (value, {1: 2, -5: 3}), {1.5: value}]))
        show(json.dumps, value, indent=rng.choice([0, 2, "é"]), sort_keys=True, allow_nan=False)
        show(json.dumps, value, ensure_ascii=False, separators=(",", "→"))
    for indent in -1, True, 1.5:
        show(json.dumps, [[1]], indent=indent)

    class Shouting(json.JSONEncoder):
        def iterencode(self, value, **options):
            return [chunk.upper() for chunk in super().iterencode(value, **options)]

    show(json.dumps, ["a"], cls=Shouting)
    loop = [[1], {}]
    loop[1]["again"] = loop
    show(json.dumps, loop)
    show(json.dumps, [loop[0], loop[0], {1, 2}], default=sorted)


def json_read():
    for _ in range(1500):
        indent = rng.choice([None, None, "\t", 3])
        text = json.dumps([any_value()], ensure_ascii=rng.random() < 0.3, indent=indent)
        show(json.loads, text)
        at = rng.randrange(len(text))
        show(
            json.loads, text[:at] + text_of('{}[]",:0-.e \\\r\0', 3) + text[at + rng.randrange(2) :]
        )
    for text in ['{"a": 1, "a": 2}'] * 3 + ["[1E2, -0, -0.0, 0e0]", "[01]", "[1.]", "[-]", "[1] 2"]:
        show(json.loads, text)
    for depth in 31, 32, 33, 34:
        show(json.dumps, json.loads("[" * depth + "1" + "]" * depth))
    for text in " \n[1]\r\n", "[1]\0", "[1]€", "€[1]", "{}", "", "null":
        show(json.loads, text)
    # The collector must see a record that can be part of a cycle.
    show(list, map(gc.is_tracked, json.loads(json.dumps([{"a": []}] * 4))))


def csv_read():
    for _ in range(2500):
        lines = [text_of(["a", "bc", "0123456789abcdefg", *',,,;\t"" é€\r\n'], 9) for _ in "12"]
        options = rng.choice([{}, {}, {"delimiter": "\t"}, {"quoting": 3}, {"strict": True}])
        show(list, csv.reader(lines, **options))
    for header in "a,b", "a,a", "a", "a,b,c":
        show(list, csv.DictReader([header, "1,2", "", '"3",4', "5,6", "7"]))
    limit = csv.field_size_limit(3)
    for line in "ab", "abc", "abcd", '"abcd"':
        show(list, csv.reader([line]))
    csv.field_size_limit(limit)


def csv_written():
    for _ in range(1000):
        out = io.StringIO()
        options = rng.choice([{}, {"delimiter": "\t"}, {"lineterminator": "c\r\n"}, {"quoting": 1}])
        row = [text_of(["a", "bc", "0123456789abcdefg", *',\t" é\n'], 3) for _ in "12"]
        csv.writer(out, **options).writerow([*row, None, any_float()])
        show(out.getvalue)


def dates():
    formats = ["%Y-%m-%d", "%d/%b/%Y:%H:%M:%S %z", "%Y%m%d%H%M%S%f", "%H:%M  %Y.%f%z", "%m %Y %%"]
    for _ in range(1500):
        offset = datetime.timedelta(minutes=rng.choice([0, 90, -300]))
        moment = datetime.datetime(1000, 1, 1, tzinfo=datetime.timezone(offset))
        moment += datetime.timedelta(
            rng.randrange(10**6), rng.randrange(86400), rng.choice([0, 50])
        )
        form = rng.choice(formats)
        text = moment.strftime(form)
        at = rng.randrange(len(text) + 1)
        for each in text, text[:at] + text_of("0369 :Z", 2) + text[at + rng.randrange(2) :]:
            show(datetime.datetime.strptime, each, form)
        show(
            str,
            (text, str(moment), moment.isoformat(), str(moment.date()), f"{moment.date():%d %H}"),
        )
        units = rng.sample(["days", "hours", "minutes", "seconds", "weeks", "milliseconds"], 2)
        amounts = {unit: rng.randrange(-(2**30), 2**30) >> rng.randrange(30) for unit in units}
        show(datetime.timedelta, **amounts)
        show(
            datetime.timedelta(
                rng.randrange(-200_000, 200_000), 1, rng.randrange(10**6)
            ).total_seconds
        )
    show(str, datetime.datetime(5, 1, 2))


def text():
    every = "".join(map(chr, range(256)))
    for size in 0, 1, 2, 128, 256:
        show(every[:size].lower)
    for _ in range(500):
        lines = text_of(["0123456789abcdefg", *"a\n\r\v\x1c\x85\té\0"], 8)
        show(lines.splitlines, rng.random() < 0.5)
    for pattern in r"\w+", r"\W+", r"\d+", r"\s+", r"\S*", r"[\d.]+", r"[^\w,]+", r"\b.", r"\D{3}":
        for flags in 0, re.ASCII:
            show(re.findall, pattern, every + "٣€a", flags)
        show(re.findall, pattern.encode(), every.encode("latin-1"))


def comparisons():
    strings = [text_of("ab\0éÿ€", 3) for _ in range(40)]
    numbers = [0, 1, -1, 2**30 - 1, 1 - 2**30, 2**30, -(2**30), 1.0, True]
    for values in strings, numbers:
        pairs = [(left, right) for left in values for right in values]
        show(sorted, pairs)
        show(list, [(max(pair), min(pair), pair[0] in pair[1:]) for pair in pairs])


def regexes():
    def any_pattern(depth):
        atoms = [
            "a",
            "b",
            "ab",
            "é",
            "€",
            "K",
            " ",
            ".",
            r"\w",
            r"\W",
            r"\d",
            r"\s",
            "[ab]",
            "[^a]",
        ]
        parts = []
        for _ in range(rng.randrange(1, 4)):
            kind = rng.randrange(10 if depth else 7)
            if kind < 6:
                part = rng.choice([*atoms, "[à-€1]"])
            elif kind == 6:
                look = rng.choice(["=", "!", "<=", "<!"]) + rng.choice(atoms)
                parts.append(rng.choice(["^", "$", r"\b", r"\B", r"\A", r"\Z", f"(?{look})"]))
                continue
            else:
                choices = [any_pattern(depth - 1) for _ in range(rng.choice([1, 1, 2, 3]))]
                choices += [""] * (rng.random() < 0.1)
                part = f"({rng.choice(['', '', '?:', '?i:'])}{'|'.join(choices)})"
            count = rng.choice(["", "", "", "*", "+", "?", "{2}", "{1,3}", "{2,}", "{0}"])
            marks = ["", "", "?", "+"] if len(part) == 1 else ["", "", "?"]
            parts.append(part + count + (count and rng.choice(marks)))
        return "".join(parts)

    def details(found):
        return found and (found.regs, found.lastindex)

    for _ in range(600):
        flags = rng.choice([0, 0, re.I, re.M, re.S, re.A, re.A | re.I])
        pattern = re.compile(any_pattern(2), flags)
        for _ in range(70):  # until it has a plan
            pattern.match("")
        for _ in range(6):
            rare = rng.choice(["", "éÉ", "€é\u212a", "🙂€"])
            text = (
                "a" * rng.randrange(2) + text_of(["a", "a", "b", "ab", *" 1Ak\n", *rare], 8) + "b"
            )
            span = rng.choice([(), (), (1,), (rng.randrange(4), rng.randrange(1, 9))])
            for how in pattern.match, pattern.fullmatch, pattern.search:
                show(details, how(text, *span))
            show(list, map(details, pattern.finditer(text, *span)))
            show(pattern.subn, "<>", text)
            show(pattern.split, text)
    # Past the plan's bounds on choices, on steps, and on the work of one attempt.
    for pattern, text in [
        (r"(?:(a)|(b))*c", "ab" * 2000 + "c"),
        (r"(?:(a)b?){200}", "ab" * 600),
        (r"(?:a+a+)+b|c", "x" * 1000 + "a" * 24 + "c"),
        (rb"(\w+)=([^;]*)", b"a=1;\xe9b=;" * 9000),
    ]:
        show(list, [details(found) for found in re.finditer(pattern, text)][-2:])


def recalled_patterns():
    class Text(str):
        pass

    flags = [0, 0, re.I, 2, re.I | re.M, re.X, False, 2.0, None, 1 << 40, re.A | re.U]
    for _ in range(4000):
        pattern = rng.choice(["a", "^a b", "(?i)b", f"a|{rng.randrange(700)}"])
        pattern = rng.choice([str, str, str, Text, str.encode])(pattern)
        text, chosen = rng.choice(["A", "b\nAB", "a b", b"a"]), rng.choice(flags)
        show(re.findall, pattern, text, flags=chosen)
        show(re.sub, pattern, "-", text)
        show(lambda *given: type(re.search(*given).re.pattern).__name__, pattern, text, chosen)
        if rng.random() < 0.002:
            re.purge()
    before = re.match("a", "a").re
    re.purge()
    show(bool, re.match("a", "a").re is before)


def sorting():
    def any_moment():
        return datetime.datetime(2000, 1, 31) + datetime.timedelta(*rng.choices([0, 1, 400], k=3))

    kinds = [
        lambda: text_of(["a", "b", "\0", "ÿ", "0123456", "01234567"], 5),
        lambda: rng.randrange(-3, 3),
        lambda: rng.randrange(-(2**53), 2**53) >> rng.randrange(54),
        lambda: rng.choice([0, 0.0, -0.0, False, True, 1.0, -1.5, 5e-324, 1e308 * 10, 2**53 - 1]),
        lambda: rng.uniform(-1, 1),
        lambda: any_moment().date(),
        any_moment,
    ]
    odd = ["€", None, 2**53 + 1, 2.0**53, "a" * 300, (), any_moment().replace(tzinfo=datetime.UTC)]
    for _ in range(400):
        fields = rng.choices(kinds, k=rng.randrange(1, 4))
        keys = [[field() for field in fields] for _ in range(rng.choice([15, 16, 25, 60, 600]))]
        if rng.random() < 0.2:
            for key in rng.sample(keys, 2):
                key[rng.randrange(len(fields))] = rng.choice(odd)
        keys = [tuple(key) if len(fields) > 1 else key[0] for key in keys]
        show(sorted, range(len(keys)), key=keys.__getitem__, reverse=rng.random() < 0.5)
        show(sorted, keys[:30])
    show(sorted, [*range(600), 5.0])
    show(sorted, ["a" * 300 + str(number % 7) for number in range(20)])


def instances():
    class Posing(str):
        __class__ = list

    for value in "", 1, 1.5, {}, [], (), True, None, Posing():
        show(list, [isinstance(value, kind) for kind in (list, int, (dict, str), object)])


def collection():
    class Cycle:
        freed = 0

        def __del__(self):
            Cycle.freed += 1

    kept = [[] for _ in range(200_000)]
    for _ in range(100_000):
        kept = Cycle()
        kept.me = kept
    show(bool, Cycle.freed > 90_000)


def variables():
    script = """
        seen = [len]
        len = 1
        len = len + 1
        seen.append(len)
        del len
        seen.append(len)
        globals()["".join("ab")] = 3
        ab += 1
        class Inner:
            ab = ab + 1
            ab = ab + 1
        seen += [ab, Inner.ab]
    """
    for count in 0, 100, 200, 40_000:
        names = {f"v{number}": number for number in range(count)}
        exec(script.replace("\n        ", "\n"), names)
        show(list, names["seen"])


CHECKS = [numbers, json_written, json_read, csv_read, csv_written, dates, text]
CHECKS += [comparisons, regexes, recalled_patterns, sorting, instances, collection, variables]


@pytest.mark.parametrize("check", CHECKS)
def test_results_are_cpythons(sandbox, check):
    script = f"results = []\n{PRELUDE}\n{inspect.getsource(check)}\n{check.__name__}()\n"
    here = {}
    exec(script, here)
    result = sandbox.run(script + "open('out', 'w').write('\\n'.join(results))", "python")
    assert result.stderr == ""
    assert sandbox.fs.read("out").decode().split("\n") == here["results"]


def test_a_run_does_not_keep_the_keys_of_dropped_records(sandbox):
    load = """import json, sys\nkey = [*json.loads('[{"ab": 1}, {"ab": 2}]')[1]][0]"""
    assert sandbox.run(load, "python").stderr == ""
    assert sandbox.run("print(sys.getrefcount(key))", "python").stdout == "2\n"
