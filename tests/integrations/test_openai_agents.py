import json

import agents
import pytest
from agents import Agent, RunContextWrapper, Runner, function_tool
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

from amla_sandbox import PAUSE, create_sandbox_tool


class Scripted(agents.Model):
    """Each turn is a list of the arguments of its calls."""

    def __init__(self, turns):
        self.turns = list(turns)

    async def get_response(self, *arguments, **options):
        text = ResponseOutputText(type="output_text", text="done", annotations=[])
        message = {"id": "m", "role": "assistant", "status": "completed", "type": "message"}
        output = [ResponseOutputMessage(content=[text], **message)]
        if self.turns:
            output = [
                ResponseFunctionToolCall(
                    type="function_call",
                    name="sandbox",
                    call_id=f"c{len(self.turns)}-{n}",
                    arguments=call,
                )
                for n, call in enumerate(self.turns.pop(0))
            ]
        return agents.ModelResponse(output=output, usage=agents.Usage(), response_id=None)

    def stream_response(self, *arguments, **options):
        raise NotImplementedError


class Spans(agents.TracingProcessor):
    def __init__(self):
        self.ended = []

    def on_span_end(self, span):
        if span.span_data.type == "function":
            self.ended.append(span)

    def ignore(self, *arguments):
        pass

    on_span_start = on_trace_start = on_trace_end = shutdown = force_flush = ignore


@pytest.fixture(autouse=True)
def spans():
    """In place of the processor that would send traces away."""
    processor = Spans()
    agents.set_trace_processors([processor])
    return processor.ended


def script(code, language=None):
    return json.dumps({"code": code, "language": language})


def outputs(tool, *turns, **options):
    agent = Agent(name="clerk", model=Scripted(turns), tools=[tool.as_openai_agents_tool()])
    result = Runner.run_sync(agent, "Pay", **options)
    assert result.final_output == "done"
    return [item.output for item in result.new_items if item.type == "tool_call_output_item"]


def test_scripts_share_files_and_errors_are_text(bank):
    tool = create_sandbox_tool(bank.tools, max_calls={"transfer": 1})
    first, second, denied, broken, python = outputs(
        tool,
        [script("tool transfer --amount 5 > log"), script("cat log", "shell")],
        [script("await transfer({amount: 6})"), '{"code": "ec', script("print(1)", "python")],
    )
    assert (first, second) == ("[no output]", '"sent 5"\n')
    assert "budget" in denied and "was not run" in broken and "'python'" in python
    assert bank.calls == [5]


@pytest.mark.parametrize("shown", [True, False])
def test_inner_calls_are_spans_of_the_tool(bank, spans, shown):
    outputs(
        create_sandbox_tool(bank.tools),
        [script("tool transfer --amount 5; tool balance --account other")],
        run_config=agents.RunConfig(trace_include_sensitive_data=shown),
    )
    sent, failed, outer = spans
    assert [span.span_data.name for span in spans] == ["transfer", "balance", "sandbox"]
    assert sent.parent_id == failed.parent_id == outer.span_id
    data = (sent.span_data.input, sent.span_data.output)
    assert data == (('{"amount": 5}', "sent 5") if shown else (None, None))
    assert failed.error and not sent.error


def test_function_tools_are_imported_with_their_context():
    @function_tool
    def greet(context: RunContextWrapper[str], greeting: str = "hello") -> dict:
        """Greet the user."""
        return {"text": f"{greeting} {context.context}"}

    @function_tool
    async def broken() -> str:
        raise KeyError("secret")

    async def invoke(context, arguments):
        return json.loads(arguments)["n"] + len(context.context)

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    tool = create_sandbox_tool([greet, broken, agents.FunctionTool("count", "", schema, invoke)])
    turn = [script("tool greet | jq -r .text; tool count --n 1"), script("tool broken")]
    greeted, failed = outputs(tool, turn, context="Ada")
    assert greeted == "hello Ada\n4\n"
    assert "KeyError" in failed and "secret" not in failed and "[exit status" in failed


def test_a_paused_script_turns_away_the_rest_of_its_turn(bank):
    tool = create_sandbox_tool(bank.tools, approve=lambda request: PAUSE)
    waits, refused = outputs(tool, [script("tool transfer --amount 5"), script("touch a")])
    assert "[waiting for approval" in waits and "was not run" in refused


def test_forks_keep_conversations_apart(bank):
    tool = create_sandbox_tool(bank.tools, max_calls=1)
    tool.sandbox.fs.write("given", "")
    for _ in range(2):
        assert outputs(tool.fork(), [script("ls; tool balance > own 2>&1; true")]) == ["given\n"]
    assert bank.calls == ["balance"]


def test_a_tool_that_needs_approval_is_refused():
    @function_tool(needs_approval=True)
    def erase() -> None: ...

    with pytest.raises(ValueError, match="erase has needs_approval"):
        create_sandbox_tool([erase])
