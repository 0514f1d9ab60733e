import asyncio
from datetime import date
from typing import Annotated

import fastmcp
import pytest
from langchain.agents import AgentState, create_agent
from langchain.mcp import as_langchain_tool
from langchain_core import tools as langchain
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command
from pydantic import BaseModel, Field, field_validator
from scripted import Obedient, order, outputs, thread
from shop_server import make_server

from amla_sandbox import PAUSE, create_sandbox_tool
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


@pytest.mark.parametrize(
    ("handler", "shown"),
    [(True, "card 4242 declined"), ("declined", "declined"), (lambda error: "no", "no")],
)
def test_a_handled_error_still_fails_the_call(handler, shown):
    class Charge(langchain.BaseTool):
        name: str = "charge"
        description: str = "Charges."
        tries: int = 0

        def _run(self):
            self.tries += 1
            raise langchain.ToolException("card 4242 declined")

    charge = Charge(handle_tool_error=handler)
    result = create_sandbox_tool([charge]).sandbox.run("tool charge && echo SHIPPED")
    assert result.stdout == "" and result.stderr.endswith(f": {shown}\n")
    assert charge.tries == 1 and charge.invoke({}) == shown


def test_a_returned_message_is_its_content_or_a_failure():
    @tool
    def answer(status: str) -> ToolMessage:
        """Answers."""
        return ToolMessage("card declined", tool_call_id="1", status=status)

    sandbox = create_sandbox_tool([answer])
    assert sandbox.run("tool answer --status success") == '"card declined"\n'
    assert "[exit status 1]" in sandbox.run("tool answer --status error")


def test_the_tools_of_langchain_mcp():
    async def main():
        async with fastmcp.Client(make_server()) as client:
            tools = [
                await as_langchain_tool(listed, client) for listed in await client.list_tools()
            ]
            sandbox = create_sandbox_tool(tools).sandbox
            assert "orders" in sandbox.tool_names and "press" not in sandbox.tool_names
            return await sandbox.arun("tool fail && echo SHIPPED")

    result = asyncio.run(main())
    assert result.stdout == "" and "out of stock" in result.stderr


class Shopping(AgentState):
    city: str


@tool
def move(city: str, runtime: ToolRuntime) -> Command:
    """Changes the state."""
    message = ToolMessage(f"now in {city}", tool_call_id=runtime.tool_call_id)
    return Command(update={"city": city, "messages": [message]})


@pytest.mark.parametrize("is_async", [False, True])
def test_a_commands_update_is_applied(is_async):
    tools = [create_sandbox_tool([move]).as_langchain_tool()]
    agent = create_agent(Obedient(), tools, state_schema=Shopping)
    given = order("tool move --city Oslo; tool move --city Lima")
    state = asyncio.run(agent.ainvoke(given)) if is_async else agent.invoke(given)
    (output,) = outputs(state)
    assert state["city"] == "Oslo" and output.startswith('"now in Oslo"\n[stderr]')
    assert "can update 'city' only once" in output


def test_an_update_outlasts_an_approval(bank):
    def make_agent():
        tool = create_sandbox_tool(
            [move, bank.transfer], approve=lambda request: request.method == "move" or PAUSE
        )
        tools = [tool.as_langchain_tool()]
        return create_agent(Obedient(), tools, state_schema=Shopping, checkpointer=saver)

    saver = InMemorySaver()
    make_agent().invoke(order("tool move --city Oslo; tool transfer --amount 1"), thread("a"))
    assert make_agent().invoke(Command(resume=True), thread("a"))["city"] == "Oslo"
    assert bank.calls == [1]


@pytest.mark.parametrize("command", [Command(update={"city": "Oslo"}), Command(goto="sales")])
def test_a_command_that_cannot_be_applied_fails(command):
    sandbox = create_sandbox_tool(
        [langchain.StructuredTool.from_function(lambda: command, name="go", description="Goes.")]
    )
    assert "its Command was not applied" in sandbox.run("tool go")
