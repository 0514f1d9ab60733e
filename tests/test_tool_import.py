"""Tool definitions in OpenAI's and Anthropic's formats, both ways."""

import asyncio
from typing import Annotated

import pytest
from pydantic import Field

from amla_sandbox import create_sandbox_tool
from amla_sandbox.tools import from_anthropic_tools, from_openai_tools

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
