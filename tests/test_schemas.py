"""JSON Schemas in the gate: keywords, patterns and defaults."""

import json
import random
from typing import Annotated

import pydantic
import pytest

from amla_sandbox import MethodCapability, Param, Sandbox, Tool

DEFINITIONS = {"word": {"pattern": "^[a-z]+$"}, "a/b c": {"type": "null"}}


def gate_for(rule):
    schema = {"properties": {"x": rule}, "$defs": DEFINITIONS}
    return Sandbox(tools=[Tool("f", lambda x: x, parameters=schema)])


def verdict(rule, value):
    return gate_for(rule).can_call("f", {"x": value})


KIND_A = {"properties": {"kind": {"const": "a"}, "id": {"pattern": "^a"}}}
KIND_B = {"properties": {"kind": {"const": "b"}}}
ONE_OR_OTHER = {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}
SOME_DATE = {"oneOf": [{"type": "string", "format": f} for f in ("date", "date-time")]}


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"pattern": "b"}, "abc", "xyz"),
        ({"pattern": "^a$"}, "a", "a\n"),
        ({"pattern": r"^\p{L}.$"}, "é😀", "1a"),
        ({"pattern": r"^\_\-$"}, "_-", "__"),
        ({"pattern": r"(?im)\A(?P<n>a)\Z"}, "A", "A\nA"),
        ({"pattern": r"^(?P<q>['😀]).*(?P=q)$"}, "😀a😀", "😀a'"),
        ({"pattern": r"^(?!\.)(?!.*\.\.)[\w.]+(?<!\.)$"}, "a.b", "a..b"),
        ({"pattern": r"^[^\0]{2,65535}$"}, "😀" * 65535, "a" * 65536),
        ({"pattern": r"^a{1,9999999}$"}, "aaa", ""),
        ({"items": {"$ref": "#/$defs/word"}}, ["a", "b"], ["a", "B"]),
        ({"$ref": "#/$defs/a~1b%20c"}, None, 1),
        ({"anyOf": [{"type": "string", "pattern": "^a"}, {"type": "null"}]}, None, "b"),
        ({"oneOf": [KIND_A, KIND_B]}, {"kind": "b", "id": "z"}, {"kind": "a", "id": "z"}),
        (ONE_OR_OTHER, {"a": 1}, {"a": 1, "b": 1}),
        (SOME_DATE, "2030-01-01", 1),
        ({"patternProperties": {"^a": {}}, "additionalProperties": False}, {"ab": 1}, {"b": 1}),
        ({"propertyNames": {"pattern": "^a"}}, {"a": 1}, {"b": 1}),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"multipleOf": 3}, 3 * 10**40 + 3, 10**40),
        ({"multipleOf": 2.5e-7}, -1e300, 1e-7),
        ({"maximum": 5, "exclusiveMaximum": True}, 4, 5),
        ({"uniqueItems": True}, [1, True, "1", [1]], [{"a": 1, "b": 0}, {"b": -0.0, "a": 1.0}]),
        ({"minProperties": 1}, {"a": 1}, {}),
        ({"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}),
        ({"dependencies": {"a": {"maxProperties": 1}}}, {"a": 1}, {"a": 1, "b": 1}),
        ({"not": {"const": "root"}}, "ada", "root"),
        ({"if": {"type": "string"}, "then": {"minLength": 2}, "else": {"maximum": 1}}, 1, "a"),
        ({"contains": {"const": 1}, "maxContains": 1}, [0, 1], [1, 1]),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"allOf": [KIND_B], "unevaluatedProperties": False}, {"kind": "b"}, {"id": 1}),
        ({"prefixItems": [{}], "unevaluatedItems": {"type": "null"}}, [1, None], [1, 2]),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_keywords(rule, good, bad):
    assert verdict(rule, good)
    assert "'x" in verdict(rule, bad).reason


def random_pattern(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice([*"abAé😀.", r"\s", r"\w", r"\W", "[^a]", "[b-é😀]", r"\p{Lu}", "[]"])
    inner = [random_pattern(rng, depth - 1) for _ in range(2)]
    repeat = rng.choice(["*", "+", "?", "*?", "{2}", "{0,2}", "{1,3}?", "{2,}", "{0}"])
    look = rng.choice(["?=", "?!", "?<=", "?<!", "?i:", "?m:", "?s:"])
    edge = rng.choice(["^", "$", r"\b", r"\B"])
    forms = ["{0}{1}", "{0}{1}", "({0}|{1})", "({0}){r}", "(?:{0}|){r}", "({l}{0}){1}", "{e}{0}"]
    return rng.choice([*forms, "{0}{e}", "^{0}$"]).format(*inner, r=repeat, l=look, e=edge)


def test_patterns_agree_with_javascript():
    rng = random.Random(1)
    patterns = [random_pattern(rng, 4) for _ in range(500)]
    texts = ["".join(rng.choices("aabAé😀 \n", k=rng.randrange(7))) for _ in range(40)]
    script = f"""
        const [patterns, texts] = {json.dumps([patterns, texts])};
        console.log(JSON.stringify(patterns.map(p => texts.map(t => RegExp(p, "u").test(t)))))"""
    for pattern, expected in zip(patterns, json.loads(Sandbox().execute(script)), strict=True):
        gate = gate_for({"pattern": pattern})
        assert [bool(gate.can_call("f", {"x": text})) for text in texts] == expected, pattern


@pytest.mark.parametrize("pattern", ["^(a+)+$", "(a|aa)*b", "(?=(a*)*$)a", "(.*a){12}$"])
def test_no_text_makes_a_pattern_backtrack(pattern):
    assert "must match the pattern" in verdict({"pattern": pattern}, "a" * 100_000 + "!").reason


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [(r"^(a+)+\1$", "takes too long"), ("(", "not valid"), ("(?:" * 9000, "not valid")],
    ids=["slow", "broken", "deep"],
)
def test_a_pattern_that_cannot_be_checked_refuses_the_call_even_under_not(pattern, problem):
    assert problem in verdict({"not": {"pattern": pattern}}, "a" * 50 + "!").reason


def test_a_refusal_is_about_the_choice_that_was_meant():
    reason = verdict({"anyOf": [KIND_B, KIND_A]}, {"kind": "a", "id": "z"}).reason
    assert "'x.id' must match the pattern ^a" in reason


class Patch(pydantic.BaseModel):
    name: str | None = None
    email: str | None = None
    active: bool = True


def update(patch: Patch):
    return patch.model_dump(exclude_unset=True)


@pytest.mark.parametrize(
    ("constraints", "added"),
    [
        ([], {}),
        ([Param("patch/name").exists()], {}),
        ([Param("patch").exists()], {}),
        ([Param("patch/email").not_exists() | Param("patch/email").ends_with(".test")], {}),
        ([Param("patch/active").eq(True)], {"active": True}),
        ([Param("patch/email").is_in([None, "a"])], {"email": None}),
    ],
)
@pytest.mark.parametrize("has_types", [True, False])
def test_what_is_left_out_stays_out_unless_a_constraint_reads_it(constraints, added, has_types):
    tool = Tool.from_function(update)
    if not has_types:
        tool = Tool("update", lambda patch: patch, parameters=tool.parameters)
    sandbox = Sandbox(tools=[tool], capabilities=[MethodCapability("update", constraints)])
    seen = sandbox.shell("""tool update --patch '{"name": "Bea"}'""")
    assert json.loads(seen) == {"name": "Bea", **added}


def test_a_default_comes_from_the_choice_that_fits():
    def choice(start, default):
        return {"properties": {"id": {"pattern": f"^{start}"}, "n": {"default": default}}}

    schema = {"anyOf": [choice("a", 1), choice("b", 900), choice("c", 2)]}
    sandbox = Sandbox(
        tools=[Tool("f", lambda **given: given, parameters=schema)],
        capabilities=[MethodCapability("f", Param("n") <= 5)],
    )
    assert sandbox.shell("tool f --id c") == '{"id":"c","n":2}\n'
    assert "but n is 900" in sandbox.run("tool f --id b").stderr


def test_defaults_without_end_refuse_the_call():
    again = {"$ref": "#", "default": {}}
    sandbox = Sandbox(
        tools=[Tool("f", parameters={"properties": {"a": again, "b": again}})],
        capabilities=[MethodCapability("f", Param("a") != {"a": 1})],
    )
    assert "too complex" in sandbox.can_call("f").reason


def test_a_default_cannot_get_a_call_refused():
    parts = [{"properties": {"a": {"default": 1}}}, {"maxProperties": 0}]
    assert verdict({"allOf": parts}, {})


def test_a_models_patterns_and_sets_mean_what_they_do_in_pydantic():
    class Person(pydantic.BaseModel):
        name: str = pydantic.Field(pattern=r"^\w+$")
        tags: set[int]

    def f(person: Person):
        return len(person.tags)

    sandbox = Sandbox(tools=[f])
    assert sandbox.execute("return await f({person: {name: 'José', tags: [1, 1]}})") == "1\n"
    assert "should match" in sandbox.run("await f({person: {name: '!', tags: []}})").stderr


def test_a_union_takes_the_first_type_whose_bounds_fit():
    def f(value: Annotated[tuple[int, ...], pydantic.Field(max_length=1)] | set[int]):
        return type(value).__name__

    assert Sandbox(tools=[f]).shell("tool f --value [1]; tool f --value [1,2]").split() == [
        '"tuple"',
        '"set"',
    ]
