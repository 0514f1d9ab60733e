import asyncio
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
from amla_sandbox.integrations.conversations import NEW_SANDBOX


class Scripted(agents.Model):
    """Each turn is a list of the arguments of its calls."""

    prefix = "c"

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
                    call_id=f"{self.prefix}{len(self.turns)}-{n}",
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
    first, second, denied, broken, ruby = outputs(
        tool,
        [script("tool transfer --amount 5 > log"), script("cat log", "shell")],
        [script("await transfer({amount: 6})"), '{"code": "ec', script("print(1)", "ruby")],
    )
    assert (first, second) == ("[no output]", '"sent 5"\n')
    assert "budget" in denied and "was not run" in broken and "'ruby'" in ruby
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


def test_runs_are_apart_and_share_budgets(bank):
    tool = create_sandbox_tool(bank.tools, max_calls=1)
    tool.sandbox.fs.write("given", "")
    for _ in range(2):
        assert outputs(tool, [script("ls; tool balance > own 2>&1; true")]) == ["given\n"]
    assert bank.calls == ["balance"]


def test_a_tool_that_needs_approval_is_refused():
    @function_tool(needs_approval=True)
    def erase() -> None: ...

    with pytest.raises(ValueError, match="erase has needs_approval"):
        create_sandbox_tool([erase])


def say(tool, code, message="Pay", shared=False, **options):
    """The model numbers its calls, so each first turn's has the same id."""
    model = Scripted([[script(code)]])
    if not isinstance(message, str) or options.get("session"):
        model.prefix = code
    agent = Agent(name="clerk", model=model, tools=[tool.as_openai_agents_tool(shared=shared)])
    result = Runner.run_sync(agent, message, **options)
    return result.new_items[1].output, [*result.to_input_list(), {"role": "user", "content": "On"}]


def test_a_group_is_a_conversation(bank):
    tool = create_sandbox_tool(bank.tools, approve=lambda request: PAUSE)
    ada, bea = ({"run_config": agents.RunConfig(group_id=name)} for name in ("ada", "bea"))
    assert "waiting" in say(tool, "touch ada; tool transfer --amount 5", **ada)[0]
    assert say(tool, "ls", **bea)[0] == say(tool, "ls")[0] == "[no output]"
    sandbox = tool.conversations["ada"].sandbox
    assert sandbox.decide(sandbox.pending[0], True).stdout == '"sent 5"\n'
    with agents.trace("chat", group_id="ada"):
        assert say(tool, "ls")[0] == "ada\n"
    say(tool, "touch all", shared=True, **ada)
    assert tool.sandbox.fs.list(".") == ["all"]


def test_a_session_keeps_its_sandbox():
    tool = create_sandbox_tool()
    ada, bea = (agents.SQLiteSession(name) for name in ("ada", "bea"))
    say(tool, "touch ada", session=ada)
    say(tool, "touch bea", session=bea)
    assert say(tool, "ls", session=ada)[0] == "ada\n"
    assert say(tool, "ls", session=bea)[0] == "bea\n"
    assert say(tool, "ls -1", session=ada)[0] == "ada\n"
    assert say(create_sandbox_tool(), "ls .", session=ada)[0] == NEW_SANDBOX + "[no output]"


def test_runs_that_share_a_history_never_share_a_sandbox():
    tool = create_sandbox_tool()
    _, history = say(tool, "touch first")
    assert say(tool, "touch ada; ls", history)[0] == "ada\nfirst\n"
    assert say(tool, "ls", history)[0] == NEW_SANDBOX + "[no output]"
    twins = [say(tool, "echo $RANDOM > mine")[1] for _ in range(2)]
    assert say(tool, "ls", twins[0])[0] == NEW_SANDBOX + "[no output]"


def test_runs_at_once_are_apart():
    sandbox = create_sandbox_tool().as_openai_agents_tool()

    async def run(name):
        model = Scripted([[script(f"touch {name}; sleep 0.02")], [script("ls")]])
        result = await Runner.run(Agent(name="clerk", model=model, tools=[sandbox]), "Go")
        return result.new_items[3].output

    async def main():
        return await asyncio.gather(run("ada"), run("bea"))

    assert asyncio.run(main()) == ["ada\n", "bea\n"]


def test_a_tool_for_direct_calls_is_refused():
    def erase() -> str:
        return "erased"

    with pytest.raises(ValueError, match="erase has allowed_callers that exclude scripts"):
        create_sandbox_tool([function_tool(erase, allowed_callers=["direct"])])
    tool = create_sandbox_tool([function_tool(erase, allowed_callers=["programmatic"])])
    assert tool.run("tool erase") == '"erased"\n'


def test_an_agent_that_fails_as_a_tool_fails_its_call():
    class Broken(Scripted):
        async def get_response(self, *arguments, **options):
            raise ConnectionError

    tool = create_sandbox_tool([Agent(name="expert", model=Broken([])).as_tool("ask", "Asks.")])
    output, _ = say(tool, "tool ask --input why && echo ANSWERED")
    assert "ConnectionError" in output and "ANSWERED" not in output
