import asyncio
import json

import pytest
from pydantic import BaseModel, field_validator

from amla_sandbox import create_sandbox_tool

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai")


@pytest.fixture(autouse=True)
def storage(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def run_crew(tool, scripts, native):
    """Returns the last conversation that the model was shown."""
    from crewai import Agent, BaseLLM, Crew, Task

    shown, left = [], list(scripts)

    class Scripted(BaseLLM):
        def supports_function_calling(self):
            return native

        def call(self, messages, *arguments, **options):
            shown[:] = [str(message.get("content")) for message in messages]
            if not left:
                return "done" if native else "Thought: I know\nFinal Answer: done"
            text = json.dumps({"code": left.pop(0)})
            if native:
                return [{"id": f"c{len(left)}", "function": {"name": "sandbox", "arguments": text}}]
            return f"Thought: I will run it\nAction: sandbox\nAction Input: {text}"

    agent = Agent(role="clerk", goal="pay", backstory="", tools=[tool], llm=Scripted(model="none"))
    task = Task(description="Pay", expected_output="A word", agent=agent)
    assert Crew(agents=[agent], tasks=[task], cache=True).kickoff().raw == "done"
    return "\n".join(shown)


@pytest.mark.parametrize("native", [True, False])
def test_a_crew_runs_scripts_and_caches_none(bank, native):
    tool = create_sandbox_tool(bank.tools, constraints={"transfer": {"amount": "<=100"}})
    tool.sandbox.fs.write("amount", "40")
    again = "tool transfer --amount $(cat amount) >> log; echo lines=$(wc -l < log)"
    shown = run_crew(tool.as_crewai_tool(), [again, "tool transfer --amount 900", again], native)
    assert "lines=2" in shown and "transfer was denied" in shown
    assert bank.calls == [40, 40]
    assert tool.sandbox.fs.read_text("log") == '"sent 40"\n' * 2


def test_async_use_and_bad_language():
    tool = create_sandbox_tool().as_crewai_tool()
    assert asyncio.run(tool.arun(code="echo hi")) == "hi\n"
    assert "was not run" in tool.run(code="print(1)", language="python")


def test_crewai_tools_are_imported():
    from crewai.tools import BaseTool, tool

    @tool("Add two numbers")
    def add(a: int, b: int = 1) -> dict:
        """Adds."""
        return {"sum": a + b}

    class Dollars(BaseModel):
        amount: int

        @field_validator("amount")
        @classmethod
        def to_cents(cls, value):
            return value * 100

    class Pay(BaseTool):
        name: str = "pay"
        description: str = "Pays."
        args_schema: type[BaseModel] = Dollars

        def _run(self, amount):
            return amount

    sandbox = create_sandbox_tool(
        [add, Pay(max_usage_count=1)], constraints={"pay": {"amount": "<=500"}}
    )
    assert sandbox.run("console.log((await add_two_numbers({a: 2})).sum)") == "3\n"
    assert "'c' is unknown" in sandbox.run("await add_two_numbers({a: 2, c: 1})")
    assert "denied" in sandbox.run("tool pay --amount 6")
    assert sandbox.run("tool pay --amount 5") == "500\n"
    assert "usage limit" in sandbox.run("tool pay --amount 5")
