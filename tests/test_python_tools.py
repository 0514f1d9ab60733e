"""Calling tools from Python."""

import asyncio
import datetime
import textwrap

import pytest

from amla_sandbox import PAUSE, MethodCapability, Sandbox, ToolError

CITIES = "cities = ['Oslo', 'Rome', 'Lima']\nimport asyncio\n"


class Weather:
    """Notes each call, and how many were in progress at once."""

    def __init__(self):
        self.asked, self.running, self.peak = [], 0, 0

    def sandbox(self, **options):
        async def get_weather(city: str, unit: str = "C") -> dict:
            """The weather now."""
            self.asked.append(city)
            self.running += 1
            self.peak = max(self.peak, self.running)
            await asyncio.sleep(0.02)
            self.running -= 1
            if city == "Atlantis":
                raise ToolError("no such city")
            return {"city": city, "unit": unit}

        return Sandbox(tools=[get_weather], **options)


def run(sandbox, script):
    result = sandbox.run(textwrap.dedent(script), "python")
    assert (result.stderr, result.exit_code) == ("", 0)
    return result.stdout


OVERLAPPING = [
    "found = await asyncio.gather(*[get_weather(city=c) for c in cities])",
    "found = await asyncio.gather(*(get_weather(city=c) for c in cities))",
    "found = await asyncio.gather(get_weather('Oslo'), get_weather('Rome'), get_weather('Lima'))",
    "found = await asyncio.gather(*map(get_weather, cities))",
    "found = await asyncio.gather(*[call_tool('get_weather', city=c) for c in cities])",
    "tasks = [get_weather(c) for c in cities]\nfound = await asyncio.gather(*tasks)",
    "t = []\nfor c in cities:\n  t.append(get_weather(c))\nfound = await asyncio.gather(*t)",
    "t = {c: get_weather(c) for c in cities}\nfound = await asyncio.gather(*t.values())",
    "t = {}\nfor c in cities: t[c] = get_weather(c)\nfound = [await v for k, v in t.items()]",
    "t = [(c, get_weather(c)) for c in cities]\nfound = [await call for c, call in t]",
    "t = [asyncio.create_task(get_weather(c)) for c in cities]\nfound = [await x for x in t]",
    "def one(c): return get_weather(c)\nfound = await asyncio.gather(*map(one, cities))",
    "one = lambda c: get_weather(c)\nfound = await asyncio.gather(*[one(c) for c in cities])",
    "async def one(c): return await get_weather(c)\n"
    "async def main(): return await asyncio.gather(*map(one, cities))\n"
    "found = asyncio.run(main())",
    "async with asyncio.TaskGroup() as g:\n  t = [g.create_task(get_weather(c)) for c in cities]\n"
    "found = [x.result() for x in t]",
    "from asyncio import gather as all_of\nfound = await all_of(*[get_weather(c) for c in cities])",
    "found = [await x for x in asyncio.as_completed([get_weather(c) for c in cities])]",
    "found = await asyncio.gather(*[asyncio.to_thread(get_weather, c) for c in cities])",
    "from concurrent.futures import ThreadPoolExecutor\n"
    "found = ThreadPoolExecutor(8).map(get_weather, cities)",
    "from multiprocessing.pool import ThreadPool\n"
    "with ThreadPool(3) as pool: found = pool.map(get_weather, cities)",
]


@pytest.mark.parametrize("as_command", [False, True])
@pytest.mark.parametrize("form", OVERLAPPING)
def test_calls_overlap(form, as_command):
    weather = Weather()
    script = f"{CITIES}{form}\nprint(sorted(w['city'] for w in found if type(w) is dict))\n"
    if as_command:
        result = weather.sandbox().run(f"python3 - <<'EOF'\n{script}EOF", "shell")
    else:
        result = weather.sandbox().run(script)
    assert (result.stdout, result.stderr) == ("['Lima', 'Oslo', 'Rome']\n", "")
    assert (len(weather.asked), weather.peak) == (3, 3)


@pytest.mark.parametrize(
    "form",
    [
        "w = get_weather(city='Oslo')",
        "w = await get_weather(city='Oslo')",
        "w = get_weather({'city': 'Oslo'})",
        "w = get_weather('Oslo', 'C')",
        "w = get_weather('Oslo')\nother = w\nw = asyncio.sleep(0)\nawait w\nw = other",
        "async def main(): return get_weather('Oslo')\nw = await main()",
        "w = await asyncio.wait_for(get_weather('Oslo'), 5)",
        "w = asyncio.run(get_weather('Oslo'))",
        "w = eval('get_weather(city=cities[0])')",
        "class A:\n  @property\n  def w(self): return get_weather('Oslo')\nw = A().w",
        "import re\nre.sub('O.*', lambda m: globals().update(w=get_weather(m[0])), 'Oslo')",
        "import sqlite3\nc = sqlite3.connect('')\n"
        "c.create_function('f', 1, lambda x: globals().update(w=get_weather(x)))\n"
        "c.execute('select f(?)', ['Oslo'])",
        # These cannot be followed to their `await`.
        "class A: pass\na = A()\na.call = get_weather('Oslo')\nw = await a.call",
        "class A: pass\na = A()\na.all = [get_weather('Oslo')]\nw, = await asyncio.gather(*a.all)",
        "class A: pass\na = A()\na.c = get_weather('Oslo')\nw = await asyncio.create_task(a.c)",
    ],
)
def test_a_result_is_a_plain_value(form):
    weather = Weather()
    printed = run(weather.sandbox(), f"{CITIES}{form}\nprint(type(w), w)")
    assert printed == "<class 'dict'> {'city': 'Oslo', 'unit': 'C'}\n"
    assert weather.asked == ["Oslo"]


def test_a_semaphore_holds_calls_back():
    weather = Weather()
    script = """
        import asyncio
        room = asyncio.Semaphore(2)
        async def limited(call):
            async with room:
                return await call
        print(len(await asyncio.gather(*[limited(get_weather(str(n))) for n in range(6)])))
    """
    assert (run(weather.sandbox(), script), weather.peak) == ("6\n", 2)


@pytest.mark.parametrize(
    "form",
    [
        "get_weather('Oslo')",
        "async def main(): get_weather('Oslo')\nasyncio.run(main())",
        "async def main(): asyncio.create_task(get_weather('Oslo'))\nasyncio.run(main())",
        "call = get_weather('Oslo')\nif not cities: await call",
        "from concurrent.futures import *\nThreadPoolExecutor().map(get_weather, ['Oslo'])",
        "import threading\nthreading.Timer(0.01, get_weather, ['Oslo']).start()",
    ],
)
def test_a_call_is_made_even_if_nothing_waits_for_it(form):
    weather = Weather()
    assert (run(weather.sandbox(), CITIES + form), weather.asked) == ("", ["Oslo"])


def test_a_failure_that_nothing_waited_for_is_reported():
    result = Weather().sandbox().run("call = get_weather('Atlantis')\nif False: await call", "py")
    assert result.exit_code == 1
    assert "line 1" in result.stderr and result.stderr.endswith("ToolError: no such city\n")


def test_a_traceback_shows_only_the_script():
    result = Weather().sandbox().run("def f():\n    get_weather('Atlantis')\nf()", "python")
    assert [line for line in result.stderr.splitlines() if "File" in line] == [
        '  File "<script>", line 3, in <module>',
        '  File "<script>", line 2, in f',
    ]
    assert "get_weather('Atlantis')" in result.stderr


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("get_weather('Atlantis')", "ToolError: no such city"),
        ("await asyncio.gather(get_weather('Atlantis'))", "ToolError: no such city"),
        ("get_weather()", "TypeError: "),
        ("get_weather(city=3)", "TypeError: "),
        ("get_weather('a', 'b', 'c')", "TypeError: get_weather() takes 2 positional arguments but"),
        ("get_weather('a', city='b')", "TypeError: get_weather() got multiple values for"),
        ("get_weather(city=float('nan'))", "TypeError: get_weather(): Out of range float"),
        ("get_weather(city=print)", "TypeError: get_weather(): JSON cannot hold"),
        ("get_wether('Oslo')", "amla: there is a tool called get_weather"),
        ("await 5", "TypeError: object int can't be used"),
    ],
)
def test_failures(call, error):
    result = Weather().sandbox().run(CITIES + call, "python")
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith(error)


def test_a_call_that_could_not_be_waited_for_is_not_made():
    weather = Weather()
    script = "class A:\n  def __hash__(self): return len(get_weather('Oslo'))\n{A()}"
    result = weather.sandbox().run(script, "python")
    assert "a tool cannot be called from" in result.stderr and weather.asked == []


def test_gather_can_return_failures():
    script = """
        import asyncio
        calls = [get_weather(c) for c in ('Oslo', 'Atlantis')]
        print(await asyncio.gather(*calls, return_exceptions=True))
    """
    assert run(Weather().sandbox(), script).endswith("ToolError('no such city')]\n")


def test_a_denial_can_be_caught_and_is_noted_if_not():
    sandbox = Weather().sandbox(capabilities=[MethodCapability("get_weather", max_calls=1)])
    run(sandbox, "get_weather('Oslo')")
    assert run(sandbox, "try: get_weather('Oslo')\nexcept CapabilityError: print('no')") == "no\n"
    assert sandbox.run("get_weather('Oslo')", "python").denied


def test_names_with_parts_and_patterns():
    sandbox = Sandbox(
        tools={"stripe/charges/create": lambda amount: amount},
        tool_handler=lambda method, params: [method, params],
        capabilities=[MethodCapability("**")],
    )
    script = """
        print(stripe.charges.create(1), stripe_charges_create(2), end=' ')
        print(call_tool('stripe/charges/create', 3))
        print(some.other.tool(a=1), call_tool('x', name='y'))
    """
    assert run(sandbox, script) == "1 2 3\n['some/other/tool', {'a': 1}] ['x', {'name': 'y'}]\n"
    assert "NameError" in sandbox.run("print(misspelt)", "python").stderr


def test_values_on_their_way_in_and_out():
    def echo(data: bytes, day: datetime.date, tags: list[str]) -> bytes:
        return data + f"{day:%A} {tags}".encode()

    script = "import datetime\nprint(echo(b'\\xff', datetime.date(2025, 1, 1), {'é'}))"
    assert run(Sandbox(tools=[echo]), script) == "b\"\\xffWednesday ['\\xc3\\xa9']\"\n"


def test_tools_can_be_found():
    script = "print(list_tools(), describe_tool('get_weather'), search_tools('weather'))"
    assert run(Weather().sandbox(), script).count("get_weather") == 3


def test_a_run_waits_for_approval_across_a_save():
    weather = Weather()
    first = weather.sandbox(approve=lambda *request: PAUSE)
    first.run("n = 41", "python")
    script = "print(sorted(['Oslo'], key=lambda c: get_weather(c)['city']), n + 1)"
    assert first.run(script, "python").pending
    second = first.restore(first.save())
    assert second.decide(second.pending[0], True).stdout == "['Oslo'] 42\n"
