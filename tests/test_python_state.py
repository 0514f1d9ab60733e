"""Saving, forking and replaying a sandbox that has run Python."""

import textwrap
from pathlib import Path

import pytest
from stored import from_another_build, rewritten

from amla_sandbox import PAUSE, Limits, LostStateWarning, Sandbox, replay

FIXTURE = Path(__file__).parent / "fixtures/saved-python-v1.bin"
# This made the fixture.
PLAIN = """
    import json, os, re, sys, html.parser
    from collections import Counter, OrderedDict, defaultdict, deque
    from datetime import date, datetime, timedelta
    from decimal import Decimal
    from fractions import Fraction
    from pathlib import Path
    from uuid import UUID
    from zoneinfo import ZoneInfo
    simple = [None, True, 2**80, -0.0, float('inf'), 1j, 'é\\ud800', b'\\xff']
    simple += bytearray(2), range(3)
    nested = {(1, 2): {frozenset({3})}, 'same': simple}
    nested['self'] = nested
    kinds = [Counter('aab'), OrderedDict(a=1), defaultdict(list, a=[1]), deque([1], 2)]
    times = [date(2025, 1, 2), datetime(2025, 7, 1, tzinfo=ZoneInfo('Europe/Oslo')), timedelta(1)]
    others = [Decimal('1.10'), Fraction(1, 3), Path('a/b'), UUID(int=1), re.compile('a+', re.I)]
    os.environ['MINE'] = 'set'
    sys.path.append('/workspace/lib')
    sys.setrecursionlimit(5000)
"""
CHECK = """
    print(ascii(nested), nested['same'] is simple, kinds, times, others, sep='\\n')
    print(os.environ['MINE'], sys.path[-1], sys.getrecursionlimit())
    print(html.parser.HTMLParser, json.dumps(1))
"""


def run(sandbox, script):
    result = sandbox.run(textwrap.dedent(script), "python")
    assert (result.stderr, result.exit_code) == ("", 0)
    return result.stdout


def test_plain_data_is_kept_by_any_build(sandbox):
    run(sandbox, PLAIN)
    expected = run(sandbox, CHECK)
    saved = sandbox.save()
    assert len(saved) < 4000
    for data in (saved, FIXTURE.read_bytes()):
        loaded = Sandbox.load(data)
        assert (run(loaded, CHECK), loaded.lost) == (expected, ())


def test_everything_else_is_kept_by_the_same_build_and_named_by_another(sandbox):
    sandbox.fs.write("mine.py", "n = 1")
    script = """
        import mine, random
        random.seed(1)
        class Point: x = 2
        def double(n): return 2 * n
        points, numbers, file, kept = [Point()], (n for n in (3, 4)), open('log', 'w'), 5
        next(numbers)
    """
    run(sandbox, script)
    saved = sandbox.save()
    same = Sandbox.load(saved)
    use = "print(double(points[0].x), next(numbers), mine.n, random.randrange(99), file.write('a'))"
    assert (run(same, use), same.fs.read("log"), same.lost) == ("4 4 1 17 1\n", b"a", ())
    with pytest.warns(LostStateWarning):
        other = Sandbox.load(from_another_build(saved))
    assert run(other, "print(kept, random.__name__)") == "5 random\n"
    assert other.lost == (
        "Python: mine: holds a module of your own",
        "Python: Point: holds a class",
        "Python: double: holds a function",
        "Python: points: holds an object of type Point",
        "Python: numbers: holds an object of type generator",
        "Python: file: holds an object of type TextIOWrapper",
        "Python: random: the module's own state, such as its settings",
    )


def test_a_save_holds_neither_the_environment_nor_what_was_freed():
    sandbox = Sandbox(env={"KEY": "hush-hush-hush"}, tools={"read": lambda: ["private-" * 9] * 999})
    run(sandbox, "import os\ndef f(): pass\nprint(os.environ['KEY'], read()[0])")
    run(sandbox, "pass")
    saved = sandbox.save()
    assert b"IMAG" in saved and b"hush-hush" not in saved and b"private-private" not in saved
    loaded = Sandbox.load(saved, env={"KEY": "new"})
    assert run(loaded, "f()\nprint(os.environ['KEY'])") == "new\n"


@pytest.mark.parametrize("size", range(5, 31, 5))
@pytest.mark.parametrize("script", ["env | sort", "echo $KEY | jq -R .", "tool echo --text $KEY"])
def test_a_save_holds_nothing_that_earlier_commands_freed(script, size):
    sandbox = Sandbox(env={"KEY": "hush-" * size}, tools={"echo": lambda text: text})
    sandbox.shell(script)
    run(sandbox, "import os\ndef f(): pass\nprint(echo(os.environ['KEY']))")
    sandbox.shell("mkdir folder")
    saved = sandbox.save()
    assert b"IMAG" in saved and b"hush-hush" not in saved


def test_a_save_holds_nothing_that_was_freed_among_the_objects_of_the_image(sandbox):
    script = """
        import keyword, opcode, string
        def f(): pass
        word = b'hs'.upper() + b'-'
        for of_image in keyword.kwlist, opcode.hasconst, opcode.hasjump, string.__all__:
            of_image.clear()
            held = [word * count for count in range(4, 160)]
        del held, word
    """
    run(sandbox, script)
    saved = sandbox.save()
    assert b"IMAG" in saved and b"HS-HS-" not in saved


def test_damaged_variables_are_refused(sandbox):
    run(sandbox, "x = 1")
    with pytest.raises(ValueError, match="Python variables are damaged"):
        Sandbox.load(rewritten(sandbox.save(), PYVA=b"\1\0\0\0 not a pickle"))


def test_a_fork_has_its_own_variables(sandbox):
    run(sandbox, "seen = [1]")
    assert run(sandbox.fork(), "seen.append(2)\nprint(seen)") == "[1, 2]\n"
    assert run(sandbox, "print(seen)") == "[1]\n"


def test_a_run_that_is_rolled_back_leaves_the_earlier_variables():
    sandbox = Sandbox(limits=Limits(timeout=0.1))
    run(sandbox, "n = 1")
    assert sandbox.run("import itertools\nn = 2\nsum(itertools.count())", "python").rolled_back
    assert run(sandbox, "print(n)") == "1\n"


def test_a_timeout_stops_one_long_json_dumps():
    sandbox = Sandbox(limits=Limits(timeout=0.05, memory=1 << 30))
    script = "import json\nx = [12345]\nfor _ in range(30): x = [x, x]\njson.dumps(x)"
    result = sandbox.run(script, "python")
    assert (result.limit, result.rolled_back) == ("timeout", False)


def test_a_run_with_threads_and_tasks_goes_on_in_a_loaded_sandbox():
    options = {
        "tools": {"look": lambda n: n, "pay": lambda: "paid"},
        "approve": lambda request: PAUSE if request.method == "pay" else True,
        "env": {"KEY": "value"},
    }
    script = """
        import asyncio, random
        from concurrent.futures import ThreadPoolExecutor
        def work(n): return look(sum(range(n)) + len([x for x in range(20000)]))
        print(random.random(), sum(ThreadPoolExecutor(4).map(work, range(9))), flush=True)
        print([await x for x in asyncio.as_completed([look(n) for n in range(9)])], flush=True)
        print(pay(), earlier())
    """
    first = Sandbox(**options)
    run(first, "def earlier(): return 1")
    before = first.run(textwrap.dedent(script), "python")
    second = Sandbox.load(first.save(), **options)
    assert second.decide(second.pending[0], True).stdout == before.stdout + "paid 1\n"


def test_a_recording_replays():
    sandbox = Sandbox(record=True, tools={"look": lambda: 1})
    printed = run(sandbox, "import random, time\nprint(random.random(), time.time(), look())")
    assert [result.stdout for result in replay(sandbox.recording())] == [printed]
