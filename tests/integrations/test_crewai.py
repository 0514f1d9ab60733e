import asyncio
import json

import pytest
from pydantic import BaseModel, field_validator

from amla_sandbox import Verdict, create_sandbox_tool

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai")


@pytest.fixture(autouse=True)
def storage(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def make_agent(tool, left, shown, native=True, **options):
    """Its model takes scripts from `left`, and puts what it last saw in `shown`."""
    from crewai import Agent, BaseLLM

    class Scripted(BaseLLM):
        def supports_function_calling(self):
            return native

        def call(self, messages, *arguments, **options):
            shown[:] = [str(message.get("content")) for message in messages]
            code = left.pop(0) if left else None
            if code is None:
                return "done" if native else "Thought: I know\nFinal Answer: done"
            text = json.dumps({"code": code})
            if native:
                return [{"id": f"c{len(left)}", "function": {"name": "sandbox", "arguments": text}}]
            return f"Thought: I will run it\nAction: sandbox\nAction Input: {text}"

    model = Scripted(model="none")
    return Agent(role="clerk", goal="pay", backstory="", tools=[tool], llm=model, **options)


def run_crew(tool, scripts, native):
    from crewai import Crew, Task

    shown = []
    agent = make_agent(tool, list(scripts), shown, native)
    task = Task(description="Pay", expected_output="A word", agent=agent)
    assert Crew(agents=[agent], tasks=[task], cache=True).kickoff().raw == "done"
    return "\n".join(shown)


@pytest.mark.parametrize("native", [True, False])
def test_a_crew_runs_scripts_and_caches_none(bank, native):
    tool = create_sandbox_tool(bank.tools, constraints={"transfer": {"amount": "<=100"}})
    tool.sandbox.fs.write("amount", "40")
    again = "tool transfer --amount $(cat amount) >> log; echo lines=$(wc -l < log)"
    shown = run_crew(
        tool.as_crewai_tool(shared=True), [again, "tool transfer --amount 900", again], native
    )
    assert "lines=2" in shown and "transfer was denied" in shown
    assert bank.calls == [40, 40]
    assert tool.sandbox.fs.read_text("log") == '"sent 40"\n' * 2


def test_async_use_and_bad_language():
    tool = create_sandbox_tool().as_crewai_tool()
    assert asyncio.run(tool.arun(code="echo hi")) == "hi\n"
    assert "was not run" in tool.run(code="print(1)", language="ruby")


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


COUNT = "echo >> log; echo lines=$(wc -l < log)"


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("in_threads", [True, False])
def test_a_kickoffs_tasks_share_a_sandbox_and_the_next_has_its_own(native, in_threads):
    from crewai import Crew, Task

    tool, left, shown = create_sandbox_tool(), [], []
    options = {"max_execution_time": 60} if in_threads else {}
    agent = make_agent(tool.as_crewai_tool(), left, shown, native, **options)
    tasks = [
        Task(description="Count", expected_output="A word", agent=agent, async_execution=is_async)
        for is_async in (in_threads, False)
    ]
    crew = Crew(agents=[agent], tasks=tasks)
    for _ in range(2):
        left += [COUNT, None, COUNT + " ", None]
        crew.kickoff()
    logs = [kept.sandbox.fs.read("log") for kept in tool.conversations.values()]
    assert logs == [b"\n\n", b"\n\n"] and not tool.sandbox.fs.exists("log")


def test_a_session_keeps_its_sandbox_across_turns():
    tool, left = create_sandbox_tool(), []
    crew_tool = tool.as_crewai_tool()
    agents = {name: make_agent(crew_tool, left, [], conversational=True) for name in ("ada", "bea")}
    for name in ("ada", "bea", "ada"):
        left += [COUNT, None]
        agents[name].handle_turn("Count", session_id=name)
    logs = {name: kept.sandbox.fs.read("log") for name, kept in tool.conversations.items()}
    assert logs == {"ada": b"\n\n", "bea": b"\n"}


def test_outside_a_run_nothing_is_shared_unless_it_is_named():
    tool = create_sandbox_tool()
    unnamed, named = tool.as_crewai_tool(), tool.as_crewai_tool(conversation=lambda: "ada")
    for each in (unnamed, named):
        each.run(code="echo hi > note")
    assert "This is a new sandbox" in unnamed.run(code="cat note")
    assert named.run(code="cat note") == "hi\n"


READ, PAY = "tool balance", "tool transfer --amount 7"


def test_only_on_ask_can_answer_a_rule(bank):
    shown = run_crew(
        bank.guarded().as_crewai_tool(), [PAY, f"{READ}; {PAY}", "echo $((6*7))"], True
    )
    assert "nobody can be asked" in shown and "42" in shown and bank.calls == [7, "balance"]
    tool = bank.guarded(on_ask=lambda request: Verdict(False, reason="Offer a voucher"))
    assert "Offer a voucher" in run_crew(tool.as_crewai_tool(), [f"{READ}; {PAY}"], True)


def test_a_script_outside_any_run_has_every_label(bank):
    assert "nobody can be asked" in bank.guarded().as_crewai_tool().run(code=PAY)


@pytest.mark.parametrize("loss", [None, "restart", "deletion"])
def test_a_session_that_lost_its_sandbox_keeps_its_labels(bank, loss):
    from amla_sandbox.integrations import crewai

    tool, left, session = bank.guarded(), [None], f"lost by {loss}"
    agent = make_agent(tool.as_crewai_tool(), left, [], conversational=True)
    agent.handle_turn("Hello", session_id=session)
    if loss == "restart":
        crewai._turns.clear()
    elif loss:
        tool.conversations.open(session)
        del tool.conversations[session]
    left += [PAY, None]
    agent.handle_turn("Pay", session_id=session)
    assert bank.calls == ([] if loss else [7])


def test_a_sessions_messages_are_trusted(bank):
    tool, left = bank.guarded(), [f"{READ}; {PAY}; tool transfer --amount 8", None]
    agent = make_agent(tool.as_crewai_tool(trust_user=True), left, [], conversational=True)
    agent.handle_turn("Send 7", session_id="trusting")
    assert bank.calls == ["balance", 7] and tool.sandbox.audit[-1].context == {"thread": "trusting"}


def test_a_model_is_told_that_it_cannot_see_an_attachment():
    script = "echo '%PDF-1.4 %%EOF' | show"
    tool = create_sandbox_tool().as_crewai_tool()
    assert "cannot see attached files" in run_crew(tool, [script], True)


def test_a_flow_that_is_resumed_without_its_sandbox_keeps_its_labels(bank):
    from crewai.flow import Flow, HumanFeedbackPending, human_feedback, listen, start

    tool = bank.guarded().as_crewai_tool()

    class Later:
        def request_feedback(self, context, flow):
            raise HumanFeedbackPending(context=context)

    class Payments(Flow):
        @start()
        @human_feedback(message="Go on?", provider=Later())
        def look(self):
            return make_agent(tool, [f"{PAY}; {READ}"], []).kickoff("Look").raw

        @listen(look)
        def pay(self):
            return run_crew(tool, [PAY], True)

    paused = Payments().kickoff()
    tool = bank.guarded().as_crewai_tool()
    assert "nobody can be asked" in Payments.from_pending(paused.context.flow_id).resume("Yes")
    assert bank.calls == [7, "balance"]


def test_an_agents_own_kickoff_starts_with_no_label(bank):
    make_agent(bank.guarded().as_crewai_tool(), [PAY], []).kickoff("Pay")
    assert bank.calls == [7]
