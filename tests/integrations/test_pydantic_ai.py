import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    InstrumentationSettings,
    ModelRetry,
    RunContext,
    Tool,
    ToolFailed,
    ToolReturn,
)
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from amla_sandbox import PAUSE, Sandbox, SandboxTool, create_sandbox_tool
from amla_sandbox.integrations.conversations import NEW_SANDBOX


def make_agent(tool, *turns, **options):
    """Each turn is a list of scripts."""
    left = list(turns)

    def model(messages, info):
        calls = [ToolCallPart("sandbox", {"code": code}) for code in (left.pop(0) if left else ())]
        return ModelResponse(calls or [TextPart("done")])

    toolsets = [tool.as_pydantic_ai_toolset(**options)]
    return Agent(FunctionModel(model), toolsets=toolsets, output_type=[str, DeferredToolRequests])


def outputs(result):
    parts = [part for message in result.all_messages() for part in message.parts]
    return [part.content for part in parts if isinstance(part, ToolReturnPart)]


def answer(agent, result, allow):
    approvals = {call.tool_call_id: allow for call in result.output.approvals}
    return agent.run_sync(
        message_history=result.all_messages(),
        deferred_tool_results=DeferredToolResults(approvals=approvals),
    )


def asked(result):
    (metadata,) = result.output.metadata.values()
    return [call["args"] for call in metadata["calls"]]


def pause_transfers(request):
    return PAUSE if request.method == "transfer" else True


def test_the_scripts_of_a_turn_run_in_order_and_are_traced(bank):
    agent = make_agent(create_sandbox_tool(bank.tools), ["sleep 0.05; tool balance > b", "cat b"])
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    agent.instrument = InstrumentationSettings(tracer_provider=provider)
    assert outputs(agent.run_sync("Look")) == ["[no output]", "500\n"]
    spans = {span.context.span_id: span for span in exporter.get_finished_spans()}
    (inner,) = (span for span in spans.values() if span.name == "execute_tool balance")
    run = spans[inner.parent.span_id]
    assert spans[run.parent.span_id].attributes["gen_ai.tool.name"] == "sandbox"


def test_approval_repeats_no_call(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    agent = make_agent(tool, ["tool balance; tool transfer --amount 1; tool transfer --amount 2"])
    result = agent.run_sync("Pay")
    assert asked(result) == [{"amount": 1}]
    result = answer(agent, result, True)
    assert asked(result) == [{"amount": 2}] and bank.calls == ["balance", 1]
    assert outputs(answer(agent, result, True)) == ['500\n"sent 1"\n"sent 2"\n']
    assert bank.calls == ["balance", 1, 2]


def test_a_denial_ends_the_script_and_frees_the_sandbox(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    agent = make_agent(tool, ["tool transfer --amount 1"], ["echo next"])
    assert outputs(answer(agent, agent.run_sync("Pay"), False))[-1] == "next\n"
    assert bank.calls == []


def test_an_approval_for_a_script_that_is_gone_runs_nothing(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    agent = make_agent(tool, ["tool balance; tool transfer --amount 1"])
    paused = agent.run_sync("Pay")
    tool.conversations[paused.conversation_id].sandbox.cancel()
    assert "not run again" in outputs(answer(agent, paused, True))[0]
    assert bank.calls == ["balance"]


def test_a_tool_that_asks_for_approval_gets_it_for_one_call(bank):
    def pay(context: RunContext, amount: int) -> str:
        if not context.tool_call_approved:
            raise ApprovalRequired
        return bank.transfer(amount)

    both = "tool pay --amount 1; tool pay --amount 2"
    agent = make_agent(create_sandbox_tool([Tool(pay)]), [both], ["tool pay --amount 2"])
    result = answer(agent, agent.run_sync("Pay"), True)
    assert asked(result) == [{"amount": 2}] and bank.calls == [1]
    refusal, sent = outputs(answer(agent, result, True))
    assert "had already called pay" in refusal and sent == '"sent 2"\n'
    assert bank.calls == [1, 2]


def test_a_deferred_call_passes_through():
    def later() -> None:
        raise CallDeferred

    result = make_agent(create_sandbox_tool([later]), ["tool later"]).run_sync("Go")
    assert [call.tool_name for call in result.output.calls] == ["sandbox"]


def test_tools_are_imported():
    class Order(BaseModel):
        count: int
        unit: str = "kg"

    def order(order: Order) -> str:
        return f"{order.count} {order.unit}"

    async def who(context: RunContext[str]) -> str:
        return context.deps

    def picky() -> None:
        raise ModelRetry("ask nicely")

    tool = create_sandbox_tool(
        [FunctionToolset([order, who]), Tool(picky)], constraints={"order": {"count": "<=5"}}
    )
    scripts = ["tool order --count 2; tool who", "tool order --count 6", "tool picky"]
    done, denied, retry = outputs(make_agent(tool, scripts).run_sync("Go", deps="Ada"))
    assert done == '"2 kg"\n"Ada"\n' and "denied" in denied and "ask nicely" in retry
    assert "only a pydantic-ai agent" in tool.run("tool who")
    with pytest.raises(ValueError, match="requires_approval"):
        create_sandbox_tool([Tool(picky, requires_approval=True)])
    with pytest.raises(TypeError, match="ApprovalRequiredToolset"):
        create_sandbox_tool([FunctionToolset([picky]).approval_required()])


def say(tool, code, after=None, options={}, **run):  # noqa: B006
    history = after and after.all_messages()
    return make_agent(tool, [code], **options).run_sync("Go", message_history=history, **run)


def test_each_conversation_has_a_sandbox_that_lasts_across_its_turns():
    tool = create_sandbox_tool()
    tool.sandbox.fs.write("given", "")
    ada = say(tool, "touch ada")
    assert outputs(say(tool, "ls")) == ["given\n"]
    assert outputs(say(tool, "ls", ada))[-1] == "ada\ngiven\n"
    assert tool.conversations[ada.conversation_id].sandbox.fs.exists("ada")
    assert tool.sandbox.fs.list(".") == ["given"]
    assert outputs(say(create_sandbox_tool(), "ls", ada))[-1] == NEW_SANDBOX + "[no output]"


def test_sharing_is_asked_for():
    tool = create_sandbox_tool()
    by_user = {"conversation": lambda context: context.deps}
    for user in ("ada", "bea", "ada"):
        listed = say(tool, f"echo {user} >> log; cat log", options=by_user, deps=user)
    assert outputs(listed) == ["ada\nada\n"]
    with pytest.raises(TypeError, match="must return a name"):
        say(tool, "ls", options=by_user)
    say(tool, "touch all", options={"shared": True})
    assert tool.sandbox.fs.list(".") == ["all"]


def test_a_waiting_call_is_its_own_conversations(bank):
    tool = create_sandbox_tool(bank.tools, approve=pause_transfers)
    ada, bea = (say(tool, f"tool transfer --amount {amount}") for amount in (1, 2))
    assert outputs(say(tool, "echo free")) == ["free\n"]
    assert outputs(answer(make_agent(tool), bea, True)) == ['"sent 2"\n']

    saved = tool.conversations[ada.conversation_id].sandbox.save()
    restarted = create_sandbox_tool(bank.tools, approve=pause_transfers)
    loaded = Sandbox.load(saved, tools=bank.tools, approve=pause_transfers)
    restarted.conversations[ada.conversation_id] = SandboxTool(loaded)
    assert outputs(answer(make_agent(restarted), ada, True)) == ['"sent 1"\n']
    assert bank.calls == [2, 1]


def test_an_approval_in_a_dropped_conversation_repeats_no_call(bank):
    def pay(context: RunContext) -> None:
        raise ApprovalRequired

    tool = create_sandbox_tool([bank.balance, Tool(pay)])
    tool.conversations.max_count = 1
    waiting = say(tool, "tool balance; tool pay")
    say(tool, "true")
    assert "not run again" in outputs(answer(make_agent(tool), waiting, True))[0]
    assert bank.calls == ["balance"]


def test_nothing_that_a_tool_returns_is_dropped():
    def look() -> ToolReturn:
        return ToolReturn({"id": 1}, content="It is overdue")

    def pay() -> None:
        raise ToolFailed("card declined")

    tool = create_sandbox_tool([Tool(look), Tool(pay)])
    assert tool.run("tool look") == '{"id":1,"_content":["It is overdue"]}\n'
    assert "card declined" in tool.run("tool pay")
    with pytest.raises(ValueError, match="ui_visibility"):
        create_sandbox_tool([Tool(look, ui_visibility="private")])
