"""From Python functions to tools: schemas, conversions, results, errors and overlap."""

import asyncio
import contextvars
import datetime
import enum
import json
import pickle
import sys
import threading
import types
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, NotRequired, Required, TypedDict

import pydantic
import pytest

from amla_sandbox import Sandbox, Tool, ToolError, create_sandbox_tool


class Color(enum.Enum):
    RED = "red"


@dataclass
class Tree:
    size: int
    children: "list[Tree]" = field(default_factory=list)


class Point(TypedDict):
    x: int
    day: NotRequired[datetime.date]


class User(pydantic.BaseModel):
    name: str
    tags: list[Color] = []


@dataclass
class Pay:
    kind: Literal["pay"]


@dataclass
class Refund:
    kind: Literal["refund"]


class Span(NamedTuple):
    start: datetime.date
    days: int = 1


class Loose(TypedDict, total=False):
    id: "Required[int]"


Price = Annotated[Decimal, pydantic.Field(ge=0.1, le=100, multiple_of=0.01)]
Soon = Annotated[datetime.date | None, pydantic.Field(lt=datetime.date(2030, 1, 1))]


def received(hint, words):
    seen = []

    def f(value):
        seen.append(value)

    f.__annotations__ = {"value": hint}
    result = Sandbox(tools=[f]).run(f"tool f {words}", "shell")
    return seen[0] if result.success else result


@pytest.mark.parametrize(
    ("hint", "words", "value"),
    [
        (str, "--value 02134", "02134"),
        (str, "--value=true", "true"),
        (str, "--value '[1]'", "[1]"),
        (str, "--value --odd", "--odd"),
        (str, "--value ''", ""),
        (str | None, "--value null", "null"),
        (int, "--value -5", -5),
        (int, "--value 5.0", 5),
        (int, f"--value {10**30}", 10**30),
        (int | None, "--value null", None),
        (float, "--value 1.5", 1.5),
        (bool, "--value", True),
        (bool, "--value false", False),
        (list[str], "--value 1 --value 2", ["1", "2"]),
        (list[int], "--value '[1, 2]'", [1, 2]),
        (set[int], "--value 1", {1}),
        (tuple[int, Color], "--value '[1, \"red\"]'", (1, Color.RED)),
        (dict[int, str], '--value \'{"1": "a"}\'', {1: "a"}),
        (Literal["1", "2"], "--value 1", "1"),
        (datetime.date, "--value 2024-02-29", datetime.date(2024, 2, 29)),
        (Decimal, "--value 0.1", Decimal("0.1")),
        (Price, "--value 0.1", Decimal("0.1")),
        (Soon, """--json '{"value": null}'""", None),
        (datetime.timedelta, "--value 90", datetime.timedelta(seconds=90)),
        (Pay | Refund, """--value '{"kind": "refund"}'""", Refund("refund")),
        (list[Color] | list[int], "--value '[1]'", [1]),
        (Span, """--value '{"start": "2024-01-02"}'""", Span(datetime.date(2024, 1, 2))),
        (bytes, "--value aGk=", b"hi"),
        (Point, "--value '{\"x\": 1}'", {"x": 1}),
        (
            Tree,
            """--json '{"value": {"size": 1, "children": [{"size": 2}]}}'""",
            Tree(1, [Tree(2)]),
        ),
        (User | None, """--value '{"name": "a", "tags": ["red"]}'""", User(name="a", tags=["red"])),
        (object, "--value 02134", "02134"),
        (object, "--value 12", 12),
        (str, '--json - <<< \'{"value": "é"}\'', "é"),
    ],
)
def test_arguments_are_converted_by_the_schema(hint, words, value):
    got = received(hint, words)
    assert got == value and type(got) is type(value)


@pytest.mark.parametrize(
    ("hint", "words", "message"),
    [
        (int, "--value five", "'value' must be of type integer, not \"five\""),
        (int, "--value 1.5", "integer"),
        (int, "", "'value' is required"),
        (int, "--value 1 --other 2", "'other' is unknown"),
        (int, "--value 1 --value 2", "twice"),
        (int, "5", "expected --NAME VALUE"),
        (int, "--value", "needs a value"),
        (int, f"--value {'9' * 5000}", "too many digits"),
        (str, "--value $'\\xff'", "UTF-8"),
        (str, "--json - < /dev/null", "got nothing"),
        (Color, "--value blue", "one of"),
        (Annotated[int, pydantic.Field(ge=1)], "--value 0", "at least 1"),
        (Price, """--json '{"value": "500"}'""", "'value': must be at most 100, not 500"),
        (Price, """--json '{"value": "1.005"}'""", "a multiple of 0.01"),
        (Soon, "--value 2030-01-01", "must be below 2030-01-01"),
        (Annotated[list | None, pydantic.Field(max_length=1)], "--value [1,2]", "at most 1"),
        (Annotated[dict, pydantic.Field(min_length=1)], "--value {}", "at least 1"),
        (Loose, "--value {}", "'value.id' is required"),
        (datetime.timedelta, "--value 1e30", "'value'"),
        (datetime.date, "--value soon", "'value': Invalid isoformat"),
        (list[Point], '--value \'[{"x": "a"}]\'', "'value[0].x'"),
    ],
)
def test_bad_arguments_say_what_is_wrong(hint, words, message):
    result = received(hint, words)
    assert result.exit_code == 2 and message in result.stderr


def test_a_positional_parameter_that_is_left_out_keeps_its_place():
    def f(first=..., second=1, /):
        return [first is ..., second]

    assert Sandbox(tools=[f]).shell("tool f --second 2") == "[true,2]\n"


def test_pydantics_field_as_a_default():
    counter = iter(range(9))

    def f(
        city: str = pydantic.Field(description="Where."),
        days: int = pydantic.Field(5, ge=1),
        serial: int = pydantic.Field(default_factory=lambda: next(counter)),
    ):
        return [city, days, serial]

    sandbox = Sandbox(tools=[f])
    assert sandbox.shell("tool f --city a; tool f --city b") == '["a",5,0]\n["b",5,1]\n'
    assert "'city' is required" in sandbox.run("tool f").stderr
    assert "at least 1" in sandbox.run("tool f --city a --days 0").stderr
    assert "city: string; // Where." in sandbox.shell("tool f --help")


def test_two_models_may_hold_types_of_one_name():
    def holder(amount):
        item = pydantic.create_model("Item", amount=(int, amount))
        return pydantic.create_model("Holder", item=(item, ...))

    def f(a: holder(1), b: holder(2)):
        return [a.item.amount, b.item.amount]

    assert Sandbox(tools=[f]).execute("return await f({a: {item: {}}, b: {item: {}}})") == (
        "[ 1, 2 ]\n"
    )


def test_a_field_is_read_in_the_module_of_the_class_that_declares_it(monkeypatch):
    module = types.ModuleType("base")
    monkeypatch.setitem(sys.modules, "base", module)
    exec("from uuid import UUID\nclass Base:\n    id: 'UUID'", vars(module))

    @dataclass
    class Derived(dataclass(module.Base)): ...

    assert received(Derived, """--value '{"id": "%s"}'""" % ("0" * 32)).id == module.UUID(int=0)


@pytest.mark.parametrize("kind", ["", "TypedDict", "NamedTuple"])
def test_a_name_that_is_imported_only_for_type_checkers_allows_any_value(kind):
    unknown = "Unknown" if sys.version_info >= (3, 14) else "'Unknown'"
    scope = globals().copy()
    exec(
        f"{'' if kind else '@dataclass'}\n"
        f"class Row({kind}):\n    day: datetime.date\n    rest: {unknown}\n"
        f"def f(row: Row, more: {unknown}) -> {unknown}: return repr(row)",
        scope,
    )
    script = "return await f({row: {day: '2024-01-02', rest: [1]}, more: 2})"
    assert "datetime.date(2024, 1, 2)" in Sandbox(tools=[scope["f"]]).execute(script)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the type statement")
def test_an_alias_may_contain_itself():
    scope = {"date": datetime.date}
    exec("type Days = list[Days] | date", scope)
    assert received(scope["Days"], """--value '[["2024-01-02"]]'""") == [
        [datetime.date(2024, 1, 2)]
    ]


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        (
            {"a": [1, 2.5, None, True], 3: (), "é\n\0": 10**30},
            {"a": [1, 2.5, None, True], "3": [], "é\n\0": 10**30},
        ),
        (Tree(1), {"size": 1, "children": []}),
        (User(name="a", tags=[Color.RED]), {"name": "a", "tags": ["red"]}),
        (
            [datetime.date(2024, 1, 2), Decimal("1.50"), b"hi", {2, 1}],
            ["2024-01-02", 1.5, "aGk=", [1, 2]],
        ),
        (float("nan"), None),
    ],
)
def test_results(value, seen):
    assert json.loads(Sandbox(tools={"f": lambda: value}).shell("tool f")) == seen


class Card(pydantic.BaseModel):
    number: str
    limit: Decimal = Decimal("1.50")
    photo: bytes = b"hi"

    @pydantic.field_serializer("number", when_used="json")
    def mask(self, number):
        return "*" + number[-2:]


class Wallet(pydantic.BaseModel):
    anything: object


@pydantic.dataclasses.dataclass
class Pin:
    digits: Annotated[str, pydantic.PlainSerializer(lambda _: "*", when_used="json")]


MASKED = {"number": "*42", "limit": 1.5, "photo": "aGk="}


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        (Card(number="4242"), MASKED),
        ([Wallet(anything={"a": (Card(number="4242"),)})], [{"anything": {"a": [MASKED]}}]),
        (Pin("1234"), {"digits": "*"}),
        (Wallet(anything=[b"\xff", Decimal(2)]), {"anything": ["/w==", 2]}),
        (Wallet(anything=datetime.timedelta(minutes=1)), {"anything": 60}),
    ],
)
def test_a_result_is_what_its_serializers_publish(value, seen):
    assert json.loads(Sandbox(tools={"f": lambda: value}).shell("tool f")) == seen


def test_a_result_is_withheld_if_its_serializers_cannot_run():
    wallet = Wallet(anything=Card(number="4242", photo=b"\xff"))
    result = Sandbox(tools={"f": lambda: wallet}).run("tool f")
    assert not result.stdout and "cannot be written" in result.stderr


def test_a_series_keeps_its_labels():
    pandas = pytest.importorskip("pandas")
    series = [
        pandas.Series([3, 4]),
        pandas.Series([3, pandas.NA], index=["a", "b"]),
        pandas.Series([3, 4])[1:],
        pandas.Series([0, 0, 1]).value_counts(),
    ]
    sandbox = Sandbox(tools={"f": lambda: series, "twice": lambda: pandas.Series([1, 2], [7, 7])})
    assert sandbox.shell("tool f") == '[[3,4],{"a":3,"b":null},{"1":4},{"0":2,"1":1}]\n'
    assert "cannot be written" in sandbox.run("tool twice").stderr


class Upload(pydantic.BaseModel):
    parts: list[bytes | None]


BYTES = '{"$bytes": "/wA="}'


@pytest.mark.parametrize(
    ("hint", "sent", "value"),
    [
        (bytes, BYTES, b"\xff\0"),
        (bytes, '"/w\\nA=\\n"', b"\xff\0"),
        (list[bytes] | None, f"[{BYTES}]", [b"\xff\0"]),
        (Upload, f'{{"parts": [{BYTES}, null]}}', Upload(parts=[b"\xff\0", None])),
        (object, BYTES, "/wA="),
    ],
)
def test_bytes_as_an_argument(hint, sent, value):
    assert received(hint, f"""--json '{{"value": {sent}}}'""") == value


@pytest.mark.parametrize("hint", [str, list[int]])
def test_bytes_are_not_taken_for_something_else(hint):
    refusal = received(hint, f"""--json '{{"value": {BYTES}}}'""")
    assert "'value' does not take bytes" in refusal.stderr


def test_validators_in_a_hint_run():
    def not_weekend(day):
        assert day.weekday() < 5, "that is a weekend"
        return day

    steps = pydantic.BeforeValidator(str.strip), pydantic.AfterValidator(not_weekend)
    hint = Annotated[datetime.date, *steps]
    assert received(hint, "--value ' 2024-01-05'") == datetime.date(2024, 1, 5)
    assert "that is a weekend" in received(hint, "--value 2024-01-06").stderr


def test_a_large_result_arrives_whole():
    rows = [{"id": n, "note": "x" * 1000} for n in range(10_000)]
    total = Sandbox(tools={"rows": lambda: rows}).shell("tool rows | jq 'map(.id) | add'")
    assert int(total) == sum(range(10_000))


def test_a_large_result_that_changes_while_it_is_written_fails_the_call():
    class Meddler:
        def tolist(self):
            return rows.pop()

    rows = ["x" * (5 << 20), Meddler(), "lost"]
    assert "cannot be written" in Sandbox(tools={"rows": lambda: rows}).run("tool rows").stderr


def test_bytes_stay_intact():
    sandbox = Sandbox(tools={"f": lambda: bytes(range(256))})
    assert sandbox.run("tool f").stdout_bytes == bytes(range(256))
    assert (
        sandbox.execute("const b = await f(); return [Buffer.isBuffer(b), b[255]]")
        == "[ true, 255 ]\n"
    )


def test_only_a_tool_errors_text_reaches_the_script(caplog):
    def polite():
        raise ToolError("no such city")

    def leaky():
        raise KeyError("secret")

    circular = []
    circular.append(circular)
    sandbox = Sandbox(tools={"polite": polite, "leaky": leaky, "circular": lambda: circular})
    shown = sandbox.execute(
        "for (const f of [polite, leaky, circular]) await f().catch(e => console.log(e.message))"
    )
    assert shown.splitlines() == [
        "no such city",
        "leaky raised KeyError",
        "circular ran, but its result cannot be written as JSON",
    ]
    assert "secret" in caplog.text


def test_the_forms_of_tools():
    class Service:
        def get(self, key, /):
            return key

        def _hidden(self): ...

        @property
        def broken(self):
            raise AssertionError

    module = types.ModuleType("maths")
    exec("from os import getcwd\ndef double(n): return 2 * n", vars(module))
    sandbox = Sandbox(tools={"kv": Service(), "maths": module, "named": Tool("x", lambda: 3)})
    assert (
        sandbox.execute(
            "return [await kv.get({key: 1}), await maths_double({n: 1}), await named()]"
        )
        == "[ 1, 2, 3 ]\n"
    )
    assert sandbox.shell("tool --list | cut -d'(' -f1") == "kv_get\nmaths_double\nnamed\n"
    with pytest.raises(ValueError, match="no name"):
        Sandbox(tools=[lambda: 1])
    with pytest.raises(TypeError, match="pass an instance"):
        Sandbox(tools=[Service])
    with pytest.raises(TypeError, match="takes a name"):
        Tool(print)


def double(n: int) -> int:
    return 2 * n


def test_a_sandbox_made_with_the_shorthand_or_handlers_pickles():
    tools = iter([double, {"name": "twice", "parameters": {}}])
    tool = create_sandbox_tool(tools, max_calls=1, handlers={"twice": double})
    copy = pickle.loads(pickle.dumps(tool.sandbox))
    assert copy.shell("tool double --n 1; tool twice --n 2") == "2\n4\n"
    assert tool.sandbox.run("tool double --n 1").denied


@pytest.mark.parametrize(
    "listed",
    [
        "Args:\n    city (str): Where\n        to look.",
        ":param city: Where to look.",
        "Parameters\n----------\ncity : str\n    Where to look.",
    ],
)
def test_descriptions_come_from_docstrings(listed):
    def weather(city: str, unit: Literal["C", "F"] = "C") -> list[float]: ...

    weather.__doc__ = f"The forecast. */ done\n\n{listed}"
    tool = create_sandbox_tool([weather], max_calls=3)
    declaration = """\
/** The forecast. * / done
 *  Limits: at most 3 calls */
declare function weather(args: {
  city: string; // Where to look.
  unit?: "C" | "F"; // Default: "C"
}): Promise<Array<number>>;
"""
    assert tool.run("tool weather --help") == declaration
    assert declaration in tool.get_system_prompt()


BOTH_AT_ONCE = ["await Promise.all([meet(), meet()])", "tool meet & tool meet; wait $!"]


@pytest.mark.parametrize("script", BOTH_AT_ONCE)
@pytest.mark.parametrize("is_async", [False, True])
def test_async_tools_overlap(script, is_async):
    barrier = asyncio.Barrier(2)

    async def meet():
        await asyncio.wait_for(barrier.wait(), 10)

    sandbox = Sandbox(tools=[meet])
    result = asyncio.run(sandbox.arun(script)) if is_async else sandbox.run(script)
    assert result.success, result


@pytest.mark.parametrize("script", BOTH_AT_ONCE)
def test_plain_functions_overlap_only_with_tool_threads(script):
    threads = []
    assert (
        Sandbox(tools={"meet": lambda: threads.append(threading.get_ident())}).run(script).success
    )
    assert threads == [threading.get_ident()] * 2
    barrier = threading.Barrier(2, timeout=10)
    assert Sandbox(tools={"meet": lambda: barrier.wait()}, tool_threads=2).run(script).success


def test_tools_see_the_callers_context_and_loop():
    who = contextvars.ContextVar("who")

    async def main():
        async def on_loop():
            return asyncio.get_running_loop() is loop and who.get()

        loop = asyncio.get_running_loop()
        who.set("me")
        return await Sandbox(tools={"a": on_loop, "b": lambda: who.get()}).arun("tool a; tool b")

    assert asyncio.run(main()).stdout == '"me"\n"me"\n'


def test_runs_sent_at_once_take_turns(sandbox):
    async def main():
        return await asyncio.gather(
            *(sandbox.arun("m=$n; sleep 0.002; echo $((n=m+1))") for _ in range(10))
        )

    assert [int(result.stdout) for result in asyncio.run(main())] == list(range(1, 11))
