"""Some clients cut a tool's description at 2,048 characters, and say nothing."""

import pytest

from amla_sandbox import Budget, MethodCapability, create_sandbox_tool
from amla_sandbox.tools import Tool

SCHEMA = {"type": "object", "properties": {"id": {"type": "string", "description": "Which one."}}}


@pytest.mark.parametrize("count", [1, 6, 12, 23, 60, 70, 80, 90, 3000])
@pytest.mark.parametrize("crowded", [False, True])
def test_it_fits_and_begins_with_how_to_search(count, crowded, tmp_path):
    tools = [Tool(f"app{n}.get_item", print, "Gets an item 🎁.", SCHEMA) for n in range(count)]
    options = {}
    if crowded:
        options["mounts"] = {f"/workspace/{letter * 90}": tmp_path for letter in "abc"}
        for number in range(40):
            (tmp_path / f"node_modules/package-{number}").mkdir(parents=True)
        options["packages"] = [tmp_path]
        options["capabilities"] = map(MethodCapability, ["*.get_item", "other/**", "more/**"])
        options |= {"tool_handler": print, "rules": [Budget("**", calls=9)]}
    tool = create_sandbox_tool(tools, **options)
    description = tool.get_description()
    assert len(description.encode()) <= 2048
    for words in (
        "bash",
        "JavaScript",
        "openpyxl",
        "tool --search",
        "searchTools",
        "CapabilityError",
    ):
        assert words in description[:1024]
    if count <= 23:
        assert all(f"app{n}_get_item" in description for n in range(count))
    assert tool.as_anthropic_tool()["description"] == description
    assert tool.as_openai_tool()["function"]["description"] == description


def test_a_few_tools_are_declared_whole():
    tool = create_sandbox_tool([Tool("get", print, "Gets.", SCHEMA)], max_calls=2)
    assert tool.sandbox.shell("cat /tools/get.d.ts") in tool.get_description()
    assert "tool --search" not in create_sandbox_tool().get_description()
