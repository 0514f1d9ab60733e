"""From Python functions to tools: schemas, conversions, results, errors and overlap."""

import asyncio
import contextvars
import datetime
import enum
import json
import threading
import types
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, TypedDict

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
        (datetime.date, "--value soon", "'value': Invalid isoformat"),
        (list[Point], '--value \'[{"x": "a"}]\'', "'value[0].x'"),
    ],
)
def test_bad_arguments_say_what_is_wrong(hint, words, message):
    result = received(hint, words)
    assert result.exit_code == 2 and message in result.stderr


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
