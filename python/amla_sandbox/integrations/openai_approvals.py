"""A rule's question as one of the approvals of OpenAI's Agents SDK.

The SDK asks about a tool's call only before it is made, and a script's questions come later. But
an agent that is used as a tool may be interrupted any number of times. So the script runs inside
such an agent. In place of a model, it has code that makes each question a call to approve.
"""

import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, NoReturn

from agents import Agent, FunctionTool, Model, ModelResponse, RunConfig, Usage
from agents.tool_context import ToolContext
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

from ..result import Request, Verdict
from .asking import describe

# Takes the sandbox tool's context and the answers so far, by their requests' keys. It gives the
# text for the model, or the calls to ask about.
Step = Callable[[ToolContext[Any], dict[str, Verdict]], Awaitable[str | list[Request]]]

_context: ContextVar[ToolContext[Any]] = ContextVar("amla_openai_context")


def _approval(call_id: str) -> str:
    """No reviewer would give this as the reason for a refusal."""
    return f"{call_id} was approved"


class _Questioner(Model):
    def __init__(self, step: Step, tool_name: str) -> None:
        self._step = step
        self._tool_name = tool_name

    async def get_response(self, system_instructions: Any, input: Any, *_: Any, **__: Any) -> Any:
        # A call's id is its request's key and its round, since a request may be asked about again.
        answers = [item for item in input if item.get("type") == "function_call_output"]
        rounds = [int(item["call_id"].partition("-")[2]) for item in answers]
        latest, verdicts = max(rounds, default=0), {}
        for item, round in zip(answers, rounds, strict=True):
            if round == latest:
                allow = item["output"] == _approval(item["call_id"])
                reason = None if allow else item["output"]
                verdicts[item["call_id"].partition("-")[0]] = Verdict(allow, reason=reason)
        outcome = await self._step(_context.get(), verdicts)
        output: list[Any]
        if isinstance(outcome, str):
            text = ResponseOutputText(type="output_text", text=outcome, annotations=[])
            fields: dict[str, Any] = {"id": "output", "role": "assistant", "status": "completed"}
            output = [ResponseOutputMessage(type="message", content=[text], **fields)]
        else:
            output = [self._question(request, latest + 1) for request in outcome]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    def _question(self, request: Request, round: int) -> ResponseFunctionToolCall:
        return ResponseFunctionToolCall(
            type="function_call",
            name=self._tool_name,
            call_id=f"{request.key}-{round}",
            arguments=json.dumps(describe(request)),
        )

    def stream_response(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("an agent that is a tool is not streamed")


def interruptible_tool(
    name: str, description: str, schema: dict[str, Any], step: Step
) -> FunctionTool:
    async def approve(context: ToolContext[Any], arguments: str) -> str:
        return _approval(context.tool_call_id)

    question = FunctionTool(
        f"{name}_call", "", {"type": "object"}, approve, False, needs_approval=True
    )
    agent = Agent[Any](name=name, model=_Questioner(step, question.name), tools=[question])
    # A configuration of its own, or the caller's could replace the model.
    config = RunConfig(trace_include_sensitive_data=False)
    tool = agent.as_tool(
        name, description, run_config=config, max_turns=1 << 30, failure_error_function=None
    )
    run_agent = tool.on_invoke_tool

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        outer = _context.set(context)
        try:
            return await run_agent(context, '{"input": "Run the script."}')
        finally:
            _context.reset(outer)

    tool.params_json_schema, tool.on_invoke_tool = schema, invoke
    return tool
