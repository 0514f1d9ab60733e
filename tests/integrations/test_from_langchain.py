import asyncio
from datetime import date
from typing import Annotated

import pytest
from langchain_core import tools as langchain
from langchain_core.tools import tool
from langgraph.prebuilt import InjectedState
from pydantic import BaseModel, Field, field_validator

from amla_sandbox import create_sandbox_tool
from amla_sandbox.tools import from_langchain


@tool
def weekday(day: date, limit: int = None, code: Annotated[str, Field(pattern="^[a-z]+$")] = "a"):  # noqa: RUF013
    """The day of the week."""
    return {"day": day.weekday(), "limit": limit}


@tool
async def fail(reason: str) -> None:
    """Fails."""
    raise langchain.ToolException(reason)


def test_one_tool_a_list_and_tools_given_directly():
    assert from_langchain(weekday).description == "The day of the week."
    assert from_langchain(weekday).parameters["properties"]["day"]["format"] == "date"
    each = [from_langchain(tool) for tool in (weekday, fail)]
    for tools in (each, from_langchain([weekday, fail]), [weekday, fail]):
        sandbox = create_sandbox_tool(tools)
        assert sandbox.run("tool weekday --day 2025-01-01 | jq -c .") == '{"day":2,"limit":null}\n'
        assert "because" in asyncio.run(sandbox.arun("tool fail --reason because"))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("{day: 'soon'}", "'day': Input should be a valid date"),
        ("{day: '2025-01-01', code: 'A1'}", "should match pattern"),
        ("{day: '2025-01-01', limt: 1}", "'limt' is unknown"),
    ],
)
def test_arguments_are_validated_before_any_budget_is_spent(arguments, problem):
    sandbox = create_sandbox_tool([weekday], max_calls=1)
    assert problem in sandbox.run(f"await weekday({arguments})")
    assert sandbox.run("return (await weekday({day: '2025-01-01'})).day") == "2\n"


def test_the_gate_checks_the_value_that_the_tool_sees():
    class Dollars(BaseModel):
        amount: int

        @field_validator("amount")
        @classmethod
        def to_cents(cls, value):
            return value * 100

    @tool(args_schema=Dollars)
    def pay(amount):
        """Pays."""
        return amount

    sandbox = create_sandbox_tool([pay], constraints={"pay": {"amount": "<=500"}})
    assert sandbox.run("tool pay --amount 5") == "500\n"
    assert "denied" in sandbox.run("tool pay --amount 6")


def test_every_kind_of_tool():
    class Counter(langchain.BaseTool):
        name: str = "count"
        description: str = "Counts."
        total: int = 0

        def _run(self, by: int = 1):
            self.total += by
            return self.total

    class Later(langchain.BaseTool):
        name: str = "later"
        description: str = "Has no sync form."

        def _run(self):
            raise NotImplementedError

        async def _arun(self):
            return "async"

    counter = Counter()
    schema = {"type": "object", "properties": {"id": {"type": "string", "pattern": "^c"}}}

    class Kit(langchain.BaseToolkit):
        def get_tools(self):
            return [
                langchain.Tool("shout", str.upper, "Shouts."),
                langchain.StructuredTool(name="echo", func=lambda id: id, args_schema=schema),
            ]

    sandbox = create_sandbox_tool([counter, Later(), Kit()])
    script = "tool count --by 2; tool later; tool shout --tool_input hi; tool echo --id c1"
    assert sandbox.run(script) == '2\n"async"\n"HI"\n"c1"\n'
    assert counter.total == 2
    assert "must match the pattern" in sandbox.run("tool echo --id x")


def test_a_script_cannot_give_injected_arguments():
    @tool
    def whoami(user: Annotated[str, langchain.InjectedToolArg] = "guest") -> str:
        """The user."""
        return user

    @tool
    def peek(state: Annotated[dict, InjectedState]) -> None:
        """Needs the graph's state."""

    sandbox = create_sandbox_tool([whoami])
    assert sandbox.run("tool whoami") == '"guest"\n'
    assert "'user' is unknown" in sandbox.run("await whoami({user: 'root'})")
    with pytest.raises(ValueError, match="peek needs state to be injected"):
        from_langchain(peek)
