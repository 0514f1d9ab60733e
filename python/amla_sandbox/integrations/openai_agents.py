"""The sandbox as a tool for OpenAI's Agents SDK."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import (
    FunctionTool,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    function_span,
    get_current_trace,
)
from agents.tool_context import ToolContext

from ..agent_tool import SandboxTool
from ..attachments import attachments_of
from ..result import STATUS_PAUSED, Request, Verdict
from .arguments import BadArguments, parameters, read_script, reply, within_agent
from .asking import GONE, decide_all, nobody, run_in_turn
from .conversations import Conversation, Unnamed, check_sharing, trust_all
from .openai_approvals import interruptible_tool

# Names a run in its Usage, and in a conversation's notes the run whose question waits.
_RUN = "amla_run"
# The agent that asks the questions passes on only text, so a reply with files goes around it.
_replies: ContextVar[list[str]] = ContextVar("amla_replies")
_NOBODY = nobody("the agent's tool was made from a sandbox that has no Ask rule")


def _call_keys(context: ToolContext[Any]) -> tuple[bytes, bytes | None]:
    """What identifies this call, and the last call of this tool in an earlier turn.

    Some providers only number their calls, so a key covers the earlier turns too.
    """
    said = hashlib.sha256()

    def key(id: object, arguments: object) -> bytes:
        return hashlib.sha256(said.digest() + ascii((id, arguments)).encode()).digest()

    latest = earlier = None
    items: list[Any] = context.turn_input
    for item in items:
        if item.get("role") == "user":
            said.update(json.dumps(item.get("content"), sort_keys=True, default=str).encode())
            said.update(latest or b"")
            earlier = latest
        elif item.get("type") == "function_call" and item.get("name") == context.tool_name:
            latest = key(item.get("call_id"), item.get("arguments"))
    return key(context.tool_call_id, context.tool_arguments), earlier


def _run_of(context: ToolContext[Any]) -> Unnamed:
    """A tool is not told of the run or its session, but all of a run's contexts have one Usage."""
    return Unnamed(vars(context.usage).setdefault(_RUN, uuid.uuid4().hex))


def _user_texts(context: ToolContext[Any]) -> Iterator[str]:
    items: list[Any] = context.turn_input
    for content in (item.get("content") for item in items if item.get("role") == "user"):
        if isinstance(content, str):
            yield content
        else:
            yield from (part["text"] for part in content if part.get("type") == "input_text")


def _tracer(context: ToolContext[Any]) -> Callable[..., Callable[[object], None]]:
    shows_data = bool(context.run_config and context.run_config.trace_include_sensitive_data)

    def trace(method: str, params: object, function: object) -> Callable[[object], None]:
        span = function_span(method, json.dumps(params) if shows_data else None)
        span.start()

        def end(outcome: object) -> None:
            if isinstance(outcome, BaseException):
                span.set_error({"message": type(outcome).__name__, "data": None})
            elif shows_data:
                span.span_data.output = outcome
            span.finish()

        return end

    return trace


def _output(text: str) -> object:
    files = [
        ToolOutputImage(image_url=file.url)
        if file.is_image
        else ToolOutputFileContent(file_data=file.url, filename=file.name)
        for file in attachments_of(text)
    ]
    return [ToolOutputText(text=str(text)), *files] if files else str(text)


def _with_files(tool: FunctionTool) -> FunctionTool:
    inner = tool.on_invoke_tool

    async def invoke(context: ToolContext[Any], arguments: str) -> object:
        replies: list[str] = []
        outer = _replies.set(replies)
        try:
            output = await inner(context, arguments)
        finally:
            _replies.reset(outer)
        return _output(replies[-1]) if replies and attachments_of(replies[-1]) else output

    tool.on_invoke_tool = invoke
    return tool


@dataclass
class _Scripts:
    tool: SandboxTool
    name_of: Callable[[Any], str] | None
    is_shared: bool
    trusts_user: bool

    def _enter(self, context: ToolContext[Any]) -> Conversation[SandboxTool]:
        kept = self.tool.conversations
        if self.is_shared:
            return kept.shared
        call, earlier = _call_keys(context)
        group = getattr(context.run_config, "group_id", None)
        group = group or getattr(get_current_trace(), "group_id", None)
        name = self.name_of(context) if self.name_of else group or _run_of(context)
        is_new = name not in kept
        if isinstance(name, Unnamed):
            conversation = kept.enter_run(name, call, earlier)
        else:
            conversation = kept.enter_named(name, earlier is not None)
            conversation.note_call(call, [earlier])
        # A run that was stored and resumed looks like one that has not needed the sandbox yet.
        if is_new and earlier is None and context.usage.requests > 1:
            conversation.suspect_loss()
        return conversation

    def _begin(self, context: ToolContext[Any]) -> Conversation[SandboxTool]:
        conversation = self._enter(context)
        sandbox = conversation.tool.sandbox
        if self.trusts_user:
            trust_all(sandbox, _user_texts(context))
        if conversation.notes.get(_RUN) not in (None, _run_of(context)):
            # The conversation has gone on without an answer.
            del conversation.notes[_RUN]
            sandbox.cancel()
        return conversation

    async def invoke(self, context: ToolContext[Any], arguments: str) -> object:
        conversation = self._begin(context)
        with within_agent(context, _tracer(context), _NOBODY):
            return _output(conversation.conclude(await conversation.tool.acall(arguments)))

    def _find_waiting(
        self, context: ToolContext[Any], keys: set[str]
    ) -> Conversation[SandboxTool] | None:
        kept = self.tool.conversations
        if self.is_shared:
            return kept.shared
        name = kept.find_waiting(keys)
        if isinstance(name, Unnamed):
            vars(context.usage)[_RUN] = name.run  # A run that was stored has lost it.
        return None if name is None else kept.enter(name)

    async def step(
        self, context: ToolContext[Any], verdicts: dict[str, Verdict]
    ) -> str | list[Request]:
        found = self._find_waiting(context, set(verdicts)) if verdicts else self._begin(context)
        if not found:
            return GONE
        with within_agent(context, _tracer(context)):
            if verdicts:
                result = await decide_all(found.tool.sandbox, verdicts)
            else:
                try:
                    code, language = read_script(context.tool_arguments)
                except BadArguments as error:
                    return str(error)
                result = await run_in_turn(found.tool, code, language)
        if result is None:
            return GONE
        # A script that was turned away lists the questions of the one that waits.
        if result.exit_code == STATUS_PAUSED or not result.pending:
            found.notes.pop(_RUN, None)
            if questions := [request for request in result.pending if request.reasons]:
                found.notes[_RUN] = _run_of(context)
                return questions
        text = found.conclude(reply(await found.tool.arender(result)))
        _replies.get().append(text)
        return str(text)


def openai_agents_tool(
    tool: SandboxTool,
    name: str,
    description: str,
    name_of: Callable[[Any], str] | None,
    shared: bool,
    trust_user: bool,
) -> FunctionTool:
    check_sharing(shared, name_of)
    scripts, schema = _Scripts(tool, name_of, shared, trust_user), parameters(strict=True)
    if tool.sandbox.may_ask and not tool.sandbox.options["on_ask"]:
        return _with_files(interruptible_tool(name, description, schema, scripts.step))
    return FunctionTool(name, description, schema, scripts.invoke)
