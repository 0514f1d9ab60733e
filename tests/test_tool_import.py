"""Tool definitions in OpenAI's and Anthropic's formats, both ways."""

import asyncio
import json
from typing import Annotated

import pytest
from pydantic import Field

from amla_sandbox import Sandbox, create_sandbox_tool
from amla_sandbox.tools import Tool, from_anthropic_tools, from_openai_tools, keywords, patterns

SCHEMA = {
    "type": "object",
    "properties": {"zip": {"type": "string", "pattern": r"^\d{5}$"}},
    "required": ["zip"],
}
FUNCTION = {"name": "city", "description": "Finds a city.", "parameters": SCHEMA}
ANTHROPIC = {"name": "city", "description": "Finds a city.", "input_schema": SCHEMA}
FORMATS = [
    (from_openai_tools, {"type": "function", "function": FUNCTION}),
    (from_openai_tools, {"type": "function", **FUNCTION}),
    (from_openai_tools, FUNCTION),
    (from_anthropic_tools, ANTHROPIC),
]
HANDLERS = {"city": lambda zip: f"city {zip}"}


@pytest.mark.parametrize(("convert", "definition"), FORMATS)
def test_definitions_keep_their_schemas_and_take_handlers(convert, definition):
    (tool,) = convert([definition], handlers=HANDLERS)
    assert (tool.name, tool.description, tool.parameters) == ("city", "Finds a city.", SCHEMA)
    for sandbox in (
        create_sandbox_tool([tool], max_calls=1),
        create_sandbox_tool([definition], handlers=HANDLERS),
        create_sandbox_tool(convert([definition]), tool_handler=lambda _, p: f"city {p['zip']}"),
    ):
        assert "'zip' is required" in sandbox.run("await city({})")
        assert "'zip' must match the pattern" in sandbox.run("tool city --zip 123")
        assert sandbox.run("tool city --zip 02134") == '"city 02134"\n'


@pytest.mark.parametrize(
    ("attempt", "problem"),
    [
        (lambda: from_openai_tools([FUNCTION], handlers={"town": print}), "handler for 'town'"),
        (lambda: from_openai_tools([{"type": "web_search"}]), "only a named function"),
        (lambda: from_openai_tools([ANTHROPIC]), "another format"),
        (lambda: from_anthropic_tools([{"type": "bash_20250124", "name": "bash"}]), "bash_2025"),
    ],
)
def test_bad_definitions_are_refused(attempt, problem):
    with pytest.raises(ValueError, match=problem):
        attempt()


def attempt(rule, value):
    schema = {"properties": {"x": rule}, "$defs": {"word": {"pattern": "^[a-z]+$"}}}
    with Sandbox(tools=[Tool("f", lambda x: x, parameters=schema)]) as sandbox:
        return sandbox.run(f"await f({{x: {json.dumps(value)}}})", "js")


KIND_A = {"properties": {"kind": {"const": "a"}, "id": {"pattern": "^a"}}}
KIND_B = {"properties": {"kind": {"const": "b"}}}


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"pattern": "b"}, "abc", "xyz"),
        ({"pattern": "^a$"}, "a", "a\n"),
        ({"pattern": r"^\p{L}.$"}, "é😀", "1a"),
        ({"pattern": r"^\_\-$"}, "_-", "__"),
        ({"pattern": r"(?i)\A(?P<n>a)\Z"}, "A", "AA"),
        ({"items": {"$ref": "#/$defs/word"}}, ["a", "b"], ["a", "B"]),
        ({"anyOf": [{"type": "string", "pattern": "^a"}, {"type": "null"}]}, None, "b"),
        ({"oneOf": [KIND_A, KIND_B]}, {"kind": "b", "id": "z"}, {"kind": "a", "id": "z"}),
        ({"patternProperties": {"^a": {}}, "additionalProperties": False}, {"ab": 1}, {"b": 1}),
        ({"propertyNames": {"pattern": "^a"}}, {"a": 1}, {"b": 1}),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"uniqueItems": True}, [1, True], [{"a": 1}, {"a": 1.0}]),
        ({"minProperties": 1}, {"a": 1}, {}),
        ({"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}),
    ],
)
def test_keywords(rule, good, bad):
    assert attempt(rule, good).success
    assert "'x" in attempt(rule, bad).stderr


def test_a_pattern_that_cannot_be_checked_refuses_the_call(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.05)
    assert "takes too long" in attempt({"pattern": "^(a+)+$"}, "a" * 50 + "!").stderr
    assert "not valid" in attempt({"pattern": "("}, "a").stderr
    monkeypatch.setattr(keywords, "SECONDS", -1)
    assert "seconds to check" in attempt({"pattern": "a"}, "a").stderr


def test_a_default_need_not_match():
    rule = {"properties": {"id": {"anyOf": [{"type": "string", "pattern": "^a"}], "default": None}}}
    assert attempt(rule, {}).success


def test_a_pattern_in_a_type_hint():
    def find(code: Annotated[str | None, Field(pattern="^[A-Z]{3}$")] = None):
        return code

    tool = create_sandbox_tool([find])
    assert tool.run("tool find --code EUR; tool find") == '"EUR"\nnull\n'
    assert "must match the pattern" in tool.run("tool find --code euro")


def test_definitions_for_a_loop_of_your_own():
    tool = create_sandbox_tool([FUNCTION], handlers=HANDLERS)
    chat = tool.as_openai_tool()
    assert tool.as_openai_tool(responses=True) == {"type": "function", **chat["function"]}
    assert "Finds a city." in chat["function"]["description"]
    assert chat["function"]["parameters"]["required"] == ["code", "language"]
    assert tool.as_anthropic_tool("run", "Runs.")["input_schema"]["required"] == ["code"]
    assert tool.call('{"code": "x=1", "language": null}') == "[no output]"
    assert asyncio.run(tool.acall({"code": "echo $x", "language": "bash"})) == "1\n"


@pytest.mark.parametrize(
    "arguments",
    ['{"code": ', "[]", {}, {"code": 1}, {"code": "ls", "cwd": "/"}, {"code": "", "language": []}],
)
def test_a_models_bad_arguments_are_answered_with_text(arguments):
    assert create_sandbox_tool().call(arguments).startswith("The script was not run.")
