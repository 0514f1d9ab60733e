"""Patterns, constraints and budgets. Each test also shows that a denied call reaches no tool."""

import asyncio
import json
import pickle
import random
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import partial
from pathlib import PurePosixPath
from uuid import UUID

import pydantic
import pytest

from amla_sandbox import (
    Authority,
    CapabilityError,
    ExecutionError,
    Limits,
    MethodCapability,
    Param,
    Policy,
    Sandbox,
    Tool,
    create_sandbox_tool,
)


class Handled:
    """A sandbox whose handler notes each call."""

    def __init__(self, *capabilities, **options):
        self.calls = []
        self.sandbox = Sandbox(
            capabilities=capabilities, tool_handler=lambda *c: self.calls.append(c), **options
        )

    def allows(self, method, arguments="{}"):
        before = len(self.calls)
        self.sandbox.fs.write(
            "arguments", arguments if type(arguments) is str else json.dumps(arguments)
        )
        result = self.sandbox.run(f"tool '{method}' --json - < arguments", "shell")
        assert len(self.calls) - before == result.success, result
        return result.success


@pytest.mark.parametrize(
    ("pattern", "allowed", "denied"),
    [
        ("a/b", ["a/b", "a.b", "mcp:a/b"], ["a", "a/b/c", "a/bb", "A/b", "a_b"]),
        ("mcp:a.b", ["a/b"], ["a"]),
        ("a/*", ["a/b", "a.c-d"], ["a", "a/b/c", "b/a"]),
        ("*/create", ["a/create"], ["create", "a/b/create"]),
        ("a/**", ["a", "a/b", "a/b/c"], ["ab", "b/a"]),
        ("a/**/z", ["a/z", "a/b/z", "a/z/z"], ["a/z/b", "z"]),
        ("**", ["a", "a/b:c"], ["a//b", "a/", "/a", "a/../b", "a/*", "a b", "é", "mcp:mcp:a"]),
    ],
)
def test_patterns(pattern, allowed, denied):
    gate = Handled(MethodCapability(pattern))
    assert [method for method in allowed + denied if gate.allows(method)] == allowed


def test_patterns_agree_with_regular_expressions():
    rng = random.Random(1)
    for _ in range(300):
        pattern = rng.choices(["a", "b", "*", "**"], k=rng.randint(1, 5))
        model = "".join({"*": "/\\w", "**": "(/\\w)*"}.get(part, f"/{part}") for part in pattern)
        sandbox = Handled(MethodCapability("/".join(pattern))).sandbox
        for _ in range(20):
            name = "/".join(rng.choices("ab", k=rng.randint(1, 6)))
            assert bool(sandbox.can_call(name)) == bool(re.fullmatch(model, f"/{name}"))


def test_a_handler_gets_a_tools_own_name_or_the_slash_form():
    gate = Handled(MethodCapability("**"), tools=[Tool("my.tool")])
    gate.sandbox.shell("tool my/tool; tool my_tool; tool mcp:other.thing")
    assert [method for method, _ in gate.calls] == ["my.tool", "my.tool", "other/thing"]


def test_an_empty_list_denies_everything():
    calls = []
    sandbox = Sandbox(tools={"f": lambda: calls.append(1)}, capabilities=[])
    with pytest.raises(CapabilityError, match="no capability matches"):
        sandbox.execute("await f()")
    assert not calls


def test_none_allows_just_the_registered_tools():
    calls = []
    sandbox = Sandbox(tools={"f": lambda: 1}, tool_handler=lambda *call: calls.append(call))
    assert sandbox.shell("tool f") == "1\n"
    with pytest.raises(CapabilityError):
        sandbox.shell("tool g")
    assert not calls


def test_a_call_needs_one_capability_that_matches_holds_and_has_budget():
    gate = Handled(
        MethodCapability("pay", [Param("n") <= 10], max_calls=1),
        MethodCapability("pay", [Param("n") <= 100], max_calls=1),
    )
    assert [gate.allows("pay", {"n": n}) for n in (101, 5, 50, 5)] == [False, True, True, False]


BIG = 2**53
ID = "0a1b2c3d-0000-4000-8000-00000000abcd"


@pytest.mark.parametrize(
    ("constraint", "allowed", "denied"),
    [
        (Param("a") < 5, [4, 4.9, -1], [5, "4", None, True, [4]]),
        (Param("a") <= 5, [5, 5.0], [5.001, False]),
        (Param("a") > 0, [1], [0, True]),
        (Param("a") >= 1, [1], [0.5, True]),
        (Param("a") >= "2024-01", ["2024-02"], ["2023-12", 2025]),
        (Param("a") == 1, [1, 1.0], [True, "1", 2]),
        (Param("a").eq(True), [True], [1, "true"]),
        (Param("a") == {"x": [1]}, [{"x": [1]}], [{"x": [1], "y": 1}, {"x": [2]}]),
        (Param("a") != "root", ["ada"], ["root", 1, None, ["root"]]),
        (Param("a").ne(0), [1], [0, False, "0"]),
        (Param("a").is_in(["x", 1]), ["x", 1], ["X", True, ["x"], None]),
        (Param("a").is_in([]), [], ["x"]),
        (Param("a").not_in(["x"]), ["y"], ["x", 1, ["x"], None]),
        (Param("a").starts_with("SELECT"), ["SELECT ../x"], ["select", " SELECT", 1]),
        (
            Param("a").starts_with("/api/"),
            ["/api/x", "/api/..x", "/api/x..", "/api/..."],
            ["/api", "/api/../x", "/api/x/..", "/api/..\\x", "/api/%2e%2E/x", "/api/..?x"],
        ),
        (
            Param("a").starts_with("reports"),
            ["reports/a..b", "reports.."],
            ["reports/../../etc/passwd", "reports/.. ", "reports/%252e%252E%2fx", "reports/..\0"],
        ),
        (Param("a").starts_with("C:\\data\\"), ["C:\\data\\a"], ["C:\\data\\..\\secret"]),
        (Param("a").starts_with("/v1/"), ["/v1/.\tx"], ["/v1/.\t./admin", "/v1/\n..\r/admin"]),
        (Param("a").starts_with("../up/"), ["../up/a"], ["../up/../b"]),
        (
            Param("a") <= "2030-01-01T00:00:00Z",
            ["2030-01-01T05:00+05:00", "2029-12-30"],
            ["2029-12-31T23:00:00-05:00", "2029-12-31T23:00", "2029-02-30T00:00Z", "1 May"],
        ),
        (Param("a").not_in([ID.upper()]), ["other", ID[::-1]], [ID, ID.replace("-", "")]),
        (Param("a").ends_with(".csv"), ["x.csv"], ["x.csv\0", "csv"]),
        (Param("a").contains("x"), ["axb", ["x"]], ["y", ["xx"], {"x": 1}]),
        (Param("a").exists(), [0, "", False], [None]),
        (Param("a/b/0") == 1, [{"b": [1]}], [{"b": []}, {"c": [1]}, 1]),
        (Param("a") <= BIG, [BIG, float(BIG)], [BIG + 1]),
        (Param("a") <= float(BIG), [BIG], [BIG + 1]),
        (Param("a") == 10**30, [10**30], [10**30 + 1, 1e30]),
        (Param("a") >= -(10**30), [-(10**30)], [-(10**30) - 1]),
        ((Param("a") >= 1) & (Param("a") <= 5), [1, 5], [0, 6]),
        ((Param("a") < 0) | (Param("a") == "none"), [-1, "none"], [0, "all"]),
    ],
)
def test_constraints(constraint, allowed, denied):
    gate = Handled(MethodCapability("f", [constraint]))
    verdicts = [gate.allows("f", {"a": value}) for value in allowed + denied]
    assert verdicts == [True] * len(allowed) + [False] * len(denied)
    assert not gate.allows("f", {"other": 1})
    assert [params["a"] for _, params in gate.calls] == allowed


def test_not_exists():
    gate = Handled(MethodCapability("f", [Param("admin").not_exists()]))
    assert gate.allows("f") and not gate.allows("f", {"admin": False})


@pytest.mark.parametrize(
    "text", ['{"a": 9, "a": 1}', '{"a": -1e999}', '{"a": NaN}', "[1]", '{"a": 1}x']
)
def test_arguments_that_could_be_read_two_ways_are_refused(text):
    assert not Handled(MethodCapability("f", [Param("a") <= 5])).allows("f", text)


def test_a_denial_names_the_rule_and_the_value():
    gate = Handled(MethodCapability("pay/*", [Param("n") <= 10]))
    caught = gate.sandbox.execute(
        "try { await pay.now({n: 11}) } catch (e) { console.log(e.name, e.message) }"
    )
    assert caught == "CapabilityError pay/now was denied: 'pay/*' requires n <= 10, but n is 11\n"
    result = gate.sandbox.run("tool pay.now --n 11")
    assert (result.exit_code, result.denied) == (77, True) and "n is 11" in result.stderr


@pytest.mark.parametrize("script", ["exit 77", "tool g; exit 1"])
def test_only_a_denial_that_ends_the_script_is_a_capability_error(script):
    with pytest.raises(ExecutionError) as raised:
        Handled().sandbox.shell(script)
    assert not isinstance(raised.value, CapabilityError)


@dataclass
class Order:
    amount: int = 900


class Doubled(pydantic.BaseModel):
    amount: int

    @pydantic.field_validator("amount")
    @classmethod
    def double(cls, amount):
        return 2 * amount


def with_default(amount: int = 900):
    return amount


def with_object_default(amount: Decimal = Decimal(900)):
    return amount


def with_dataclass(order: Order):
    return order.amount


def with_model(order: Doubled):
    return order.amount


def with_decimal(amount: Decimal):
    return amount


@pytest.mark.parametrize(
    ("function", "param", "allowed", "seen", "denied"),
    [
        (with_default, "amount", "--amount 5", 5, ""),
        (with_object_default, "amount", "--amount 5", 5, ""),
        (with_dataclass, "order/amount", "--order '{\"amount\": 5}'", 5, "--order {}"),
        (
            with_model,
            "order/amount",
            "--order '{\"amount\": 50}'",
            100,
            "--order '{\"amount\": 51}'",
        ),
        (with_decimal, "amount", '--json \'{"amount": "99.5"}\'', 99.5, "--amount 100.01"),
    ],
)
def test_the_checked_value_is_the_one_the_tool_sees(function, param, allowed, seen, denied):
    sandbox = Sandbox(
        tools={"f": function}, capabilities=[MethodCapability("f", Param(param) <= 100)]
    )
    assert json.loads(sandbox.shell(f"tool f {allowed}")) == seen
    with pytest.raises(CapabilityError):
        sandbox.shell(f"tool f {denied}")


def test_a_decimal_cannot_hide_behind_rounding():
    tool = create_sandbox_tool([with_decimal], {"with_decimal": {"amount": "<=100"}})
    result = tool.sandbox.run("await with_decimal({amount: '100.00000000000000000001'})")
    assert result.denied


def test_a_path_is_checked_as_converted():
    def read(path: PurePosixPath):
        return str(path)

    rule = MethodCapability("read", Param("path") != "/etc/passwd")
    with pytest.raises(CapabilityError):
        Sandbox(tools=[read], capabilities=[rule]).shell("tool read --path /etc/./passwd")


class Target(pydantic.BaseModel):
    path: PurePosixPath | None = None
    url: pydantic.HttpUrl | None = None
    host: pydantic.IPvAnyAddress | None = None
    secret: pydantic.SecretStr | None = None
    card: str = pydantic.Field("", serialization_alias="shown")
    hidden: str = pydantic.Field("", exclude=True)

    @pydantic.field_serializer("card")
    def mask(self, card):
        return "****"


@pytest.mark.parametrize(
    ("hint", "constraint", "allowed", "denied"),
    [
        (
            PurePosixPath,
            Param("a") != "./secrets.txt",
            ["notes.txt", "../secrets.txt"],
            ["./secrets.txt", "secrets.txt/", "x/../secrets.txt", ".\\secrets.txt"],
        ),
        (PurePosixPath, Param("a").is_in(["./a//b/"]), ["a/b"], ["/a/b", "link/../a/b"]),
        (PurePosixPath, Param("a").starts_with("./out/"), ["out/a"], ["outer/a", "out/../a"]),
        (PurePosixPath, Param("a").starts_with("./"), [], ["/etc/passwd"]),
        (UUID | None, Param("a").not_in([f"{{{ID.upper()}}}"]), ["1" * 32], [ID, ID.upper()]),
        (UUID, Param("a") == ID.upper(), [ID, ID.upper()], ["1" * 32]),
        (
            datetime,
            Param("a") < "2030-01-01",
            ["2029-12-31T23:59:59.999", "2029-12-30T12:00Z"],
            ["2030-01-01T00:00", "2029-12-31T23:00-05:00"],
        ),
        (
            datetime,
            Param("a") != "2030-01-01 00:00Z",
            ["2030-01-01T00:00+01:00"],
            ["2029-12-31T19:00-05:00", "2030-01-01"],
        ),
        (date, Param("a") != "20300101", ["2030-01-02"], ["2030-01-01"]),
        (time, Param("a") <= "17:00", ["17:00:00"], ["17:00:01", "16:00-05:00"]),
        (Target, Param("a/path") != "./x", [{"path": "y"}], [{"path": "./x"}]),
        (
            Target,
            Param("a/url").not_in(["HTTPS://Bad.test:443"]),
            [{"url": "https://good.test"}],
            [{"url": "https://bad.test"}, {"url": "https://bad.test/a/..#b"}],
        ),
        (Target, Param("a/host") != "0:0:0:0:0:0:0:000A", [{"host": "a::"}], [{"host": "::a"}]),
        (Target, Param("a/secret") != "root", [], [{"secret": "root"}]),
        (Target, Param("a/card") != "4242", [{"card": "1"}], [{"card": "4242"}]),
        (Target, Param("a/hidden").is_in(["x"]), [{"hidden": "x"}], [{"hidden": "y"}]),
    ],
)
def test_values_are_compared_by_their_meaning(hint, constraint, allowed, denied):
    def f(a: hint): ...

    sandbox = Sandbox(tools=[f], capabilities=[MethodCapability("f", constraint)])
    results = [sandbox.run(f"await f({json.dumps({'a': value})})") for value in allowed + denied]
    assert [result.success for result in results] == [True] * len(allowed) + [False] * len(denied)
    assert all(result.denied for result in results[len(allowed) :])


def test_times_are_ordered_as_python_orders_them():
    rng = random.Random(2)
    for _ in range(300):
        start = rng.randrange(-(10**10), 10**11)
        zones = [timezone(timedelta(minutes=rng.randrange(-1400, 1400))) for _ in "ab"]
        bound, value = (
            datetime.fromtimestamp(start + rng.choice([0, 0.5, -1, 9e4, -3e6]), z) for z in zones
        )
        policy = Policy([MethodCapability("f", Param("a") < bound.isoformat())])
        assert bool(policy.can_call("f", {"a": value})) == (value < bound)


def test_a_value_of_another_type_is_denied_even_where_the_schema_objects():
    tool = create_sandbox_tool([with_default], {"with_default": {"amount": "<=100"}})
    with pytest.raises(CapabilityError):
        tool.sandbox.execute("await with_default({amount: '5'})")


def test_a_script_cannot_override_what_partial_fixed():
    def query(tenant, **filters):
        return tenant

    sandbox = Sandbox(tools=[partial(query, tenant="mine")])
    assert sandbox.shell("tool query --x 1") == '"mine"\n'
    assert sandbox.run("tool query --tenant theirs").exit_code == 2


def test_budgets_last_for_the_sandboxs_life_and_are_its_own():
    capability = MethodCapability("f", max_calls=2)
    for gate in Handled(capability), Handled(capability):
        assert [gate.allows("f") for _ in range(3)] == [True, True, False]


def test_a_budget_is_charged_before_the_tool_runs():
    def failing():
        assert not sandbox.can_call("failing")
        calls.append(1)
        raise OSError

    calls = []
    sandbox = Sandbox(tools=[failing], capabilities=[MethodCapability("failing", max_calls=1)])
    assert sandbox.run("tool failing; tool failing").denied
    assert calls == [1]


@pytest.mark.parametrize(
    "script",
    [
        "await Promise.allSettled(Array.from({length: 50}, () => slow()))",
        "for i in {1..50}; do tool slow & done; wait",
    ],
)
def test_budgets_hold_under_parallel_calls(script):
    calls = []

    async def slow():
        await asyncio.sleep(0.01)
        calls.append(1)

    create_sandbox_tool([slow], max_calls={"slow": 7}).run(script)
    assert len(calls) == 7


def test_denied_calls_and_questions_change_no_budget():
    gate = Handled(MethodCapability("f", [Param("n") <= 1], max_calls=1))
    assert not gate.allows("f", {"n": 2}) and gate.sandbox.can_call("f", {"n": 1})
    assert gate.allows("f", {"n": 1})


def test_recovery_changes_no_budget_and_repeats_no_call():
    gate = Handled(MethodCapability("f", max_calls=3), limits=Limits(memory=32 << 20))
    assert gate.allows("f")
    result = gate.sandbox.run(
        "await f({n: 2}); const a = []; for (;;) a.push(new Array(1e5).fill(0))"
    )
    assert result.rolled_back and 'f {"n":2}' in result.stderr
    assert len(gate.calls) == 2
    assert gate.allows("f") and not gate.allows("f")


def test_the_shorthands_make_one_capability_for_each_tool():
    tools = {"a": lambda n=0: n, "b.c": lambda: 0}
    sandbox = create_sandbox_tool(tools, {"a": {"n": ">=1, <5"}}, max_calls=1).sandbox
    assert [bool(sandbox.can_call("a", {"n": n})) for n in (0, 1, 5)] == [False, True, False]
    assert sandbox.run("tool a --n 1 && tool b.c").success
    assert sandbox.run("tool a --n 1").denied and sandbox.run("tool b.c").denied


def test_the_shorthands_take_any_spelling_of_a_name():
    tool = create_sandbox_tool({"a.b": lambda n: n}, {"mcp:a/b": {"n": "<5"}}, {"a.b": 1})
    assert [tool.sandbox.run(f"tool a.b --n {n}").success for n in (5, 1, 1)] == [
        False,
        True,
        False,
    ]


def with_policy(*capabilities):
    return Sandbox(tools=[with_default, with_dataclass], capabilities=capabilities)


def with_shorthand(constraints=None, **options):
    return create_sandbox_tool([with_default], constraints, **options)


LIMITED = MethodCapability("with_default", [Param("amount") <= 1])


@pytest.mark.parametrize(
    ("construct", "message"),
    [
        (lambda: with_shorthand({"with_default": {"amount": "under 5"}}), "unknown shorthand"),
        (lambda: with_shorthand({"with_default": {"amount": 5}}), "unknown shorthand"),
        (lambda: with_shorthand({"with_default": {"amount": ["<=5"]}}), "unknown shorthand"),
        (lambda: with_shorthand({"with_default": {"amount": "<=1,000"}}), "unknown shorthand"),
        (lambda: with_shorthand({"typo": {"amount": "<=5"}}), "matches no registered tool"),
        (lambda: with_shorthand(max_calls={"typo": 1}), "matches no registered tool"),
        (lambda: with_shorthand({"with_default": {"amt": "<=5"}}), "no parameter 'amt'"),
        (lambda: with_shorthand(max_calls={"*": 1}), "for a pattern"),
        (lambda: with_shorthand({"**": {"amount": "<=5"}}, max_calls=9), "for a pattern"),
        (lambda: with_shorthand([LIMITED]), "as capabilities="),
        (lambda: with_shorthand(max_calls=1, capabilities=[]), "either"),
        (lambda: with_policy(MethodCapability("*", Param("order/x") == 1)), "no parameter"),
        (lambda: with_policy(LIMITED, MethodCapability("**")), "no effect"),
        (
            lambda: with_policy(MethodCapability("*"), MethodCapability("*", max_calls=1)),
            "no effect",
        ),
        (
            lambda: with_policy(LIMITED, MethodCapability("with_default", LIMITED.constraints, 1)),
            "no effect",
        ),
        (lambda: MethodCapability("get_*"), "not a pattern"),
        (lambda: MethodCapability("a", max_calls=-1), "max_calls"),
        (lambda: MethodCapability("a", max_calls=True), "max_calls"),
        (lambda: MethodCapability("a", [Param("a") <= True]), "needs a number"),
        (lambda: MethodCapability("a", [True]), "not a constraint"),
        (lambda: Param("a") <= float("nan"), "nan"),
        (lambda: Param("a") <= datetime(2030, 1, 1, tzinfo=UTC), "another zone"),
        (lambda: Param("a").not_in([datetime(2030, 1, 1)]), "another zone"),
        (lambda: MethodCapability(print), "a tool's name"),
        (lambda: Param("a").is_in("USD"), "list"),
        (lambda: 1 <= Param("a") <= 5, "chained"),
        (lambda: Sandbox(tools={"a.b": print, "a-b": print}), "both a_b"),
    ],
)
def test_a_policy_that_cannot_mean_what_was_written(construct, message):
    with pytest.raises((ValueError, TypeError), match=message):
        construct()


AMOUNT, TO, Can = Param("amount"), Param("to"), MethodCapability


@pytest.mark.parametrize(
    ("first", "second", "limit"),
    [
        (Can("**", max_calls=100), Can("refund", AMOUNT <= 100), "amount <= 100"),
        (Can("refund", max_calls=5), Can("refund", AMOUNT <= 100), "amount <= 100"),
        (Can("refund", AMOUNT > 0), Can("refund", AMOUNT <= 100), "amount"),
        (
            Can("refund", (AMOUNT > 0) & (AMOUNT <= 100)),
            Can("refund", AMOUNT > 10),
            "amount <= 100",
        ),
        (Can("refund", TO == "me"), Can("refund", AMOUNT <= 100), "(to|amount)"),
        (Can("refund", AMOUNT <= 500), Can("refund", AMOUNT < 100), "amount < 100"),
        (Can("refund", AMOUNT <= 500), Can("refund", AMOUNT <= 50, 2), "amount <= 50 "),
        (Can("**", max_calls=100), Can("refund", max_calls=5), "max_calls=5"),
        (Can("**", max_calls=100), Can("refund", max_calls=0), "max_calls=0"),
        (Can("a/*", AMOUNT <= 100), Can("*/refund", max_calls=5), "amount <= 100"),
        (Can("a/**", AMOUNT <= 100), Can("**/refund", max_calls=5), "amount <= 100"),
        (Can("pay", TO != "a"), Can("pay", TO != "b"), "to !="),
        (Can("pay", TO.starts_with("a")), Can("pay", TO.ends_with("b")), "to (starts|ends)"),
        (Can("pay", [AMOUNT <= 50, TO == "me"]), Can("pay", AMOUNT <= 500, 2), "to =="),
        (Can("pay", (AMOUNT <= 5) | (TO == "me")), Can("pay", max_calls=2), "\\(amount <= 5 or"),
    ],
)
def test_a_limit_that_another_capability_sidesteps_raises(first, second, limit):
    for pair in (first, second), (second, first):
        with pytest.raises(ValueError, match=f"the limit {limit}.*no effect"):
            Handled(*pair)


@pytest.mark.parametrize(
    "pair",
    [
        (Can("refund", AMOUNT <= 50), Can("refund", AMOUNT <= 500, 2)),
        (Can("refund", [AMOUNT > 0, AMOUNT <= 50]), Can("**", [AMOUNT > 0, AMOUNT <= 500], 2)),
        (Can("refund", AMOUNT <= 50), Can("refund", AMOUNT > 50, 1)),
        (Can("pay", AMOUNT <= 100), Can("pay", [AMOUNT <= 5000, TO == "me"])),
        (Can("pay", [TO == "a", AMOUNT <= 100]), Can("pay", TO.is_in(["b", "c"]), 3)),
        (Can("pay", TO.starts_with("a/")), Can("pay", TO.starts_with("b/"), 3)),
        (Can("pay", TO == "me@x.test"), Can("pay", TO.ends_with("@x.test"), 3)),
        (Can("pay", TO.not_exists()), Can("pay", TO == "me", 3)),
        (Can("a/*", AMOUNT <= 100, 5), Can("a/list")),
        (Can("a/**", max_calls=1), Can("b/**", AMOUNT <= 100)),
        (Can("**/a", max_calls=1), Can("**/b", AMOUNT <= 100)),
    ],
)
def test_tiers_alternatives_and_exceptions_are_legal(pair):
    assert len(Policy(pair)) == len(Policy(pair[::-1])) == 2


def test_a_limit_is_not_sidestepped_by_a_tool_that_lacks_its_parameter():
    sandbox = with_policy(Can("*", AMOUNT <= 100), Can("with_dataclass", max_calls=1))
    assert not sandbox.can_call("with_default", {"amount": 101})


def test_a_stored_policy_with_a_sidestepped_limit_opens_with_a_warning(caplog):
    data = [Can("**", max_calls=100).to_dict(), Can("with_default", AMOUNT <= 100).to_dict()]
    stored = Policy.from_json(json.dumps({"version": 1, "capabilities": data}))
    root = Authority.generate()
    for policy in pickle.loads(pickle.dumps(stored)), root.issue(stored).links[0].capabilities:
        assert policy.to_data()["capabilities"] == data
        assert Sandbox(tools=[with_default], capabilities=policy).shell("tool with_default")
    assert "amount <= 100 on 'with_default' would have no effect" in caplog.text


def test_unknown_names_are_fine_with_a_handler():
    gate = Handled(MethodCapability("other", [Param("x") == 1]), tools=[with_default])
    assert gate.allows("other", {"x": 1})


def test_each_call_and_its_outcome_are_audited():
    gate = Handled(MethodCapability("f", [Param("n") <= 1]))
    gate.sandbox.run("tool f --n 1; tool f --n 2")
    start, allowed, outcome, denied, end = gate.sandbox.audit
    assert (start.type, outcome.type, end.type) == ("run_start", "tool_result", "run_end")
    assert (allowed.type, allowed.data["params"], allowed.data["allowed"]) == (
        "tool_call",
        {"n": 1},
        True,
    )
    assert (denied.data["method"], denied.data["allowed"]) == ("f", False)
    assert start.timestamp <= end.timestamp
