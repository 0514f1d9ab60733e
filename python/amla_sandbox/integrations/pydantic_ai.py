"""The sandbox as a pydantic-ai toolset."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Iterator
from typing import Any

from opentelemetry.trace import NoOpTracer
from pydantic_ai import AbstractToolset, ApprovalRequired, RunContext, ToolDefinition
from pydantic_ai.messages import BinaryContent, ModelResponse, ToolReturnPart, UserPromptPart
from pydantic_ai.toolsets import ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from .._spans import Tracing, framework_tracing
from ..agent_tool import SandboxTool
from ..attachments import attachments_of
from ..result import ExecutionResult, Request
from ..tools.pydantic_ai import RunContexts
from .arguments import BadArguments, parameters, read_script, reply, within_agent
from .asking import GONE, describe
from .conversations import Conversation, check_sharing, trust_all

_Call = tuple[str, dict[str, Any]]
_CallId = tuple[str | None, str | None]
_GO_ON = (
    "The script ended at its call of {method}, which has now been approved. It was not run again, "
    "because it had already called {made}. Send a script that goes on from that call, with the "
    "same arguments: {params}"
)


@dataclasses.dataclass
class _Calls:
    """What one script called."""

    context: RunContext[Any]
    approved: list[_Call]
    made: list[str] = dataclasses.field(default_factory=list)
    unapproved: _Call | None = None
    latest_is_approved: bool = False

    def latest_context(self) -> RunContext[Any]:
        return dataclasses.replace(self.context, tool_call_approved=self.latest_is_approved)

    def trace(self, method: str, params: dict[str, Any], _: object) -> Callable[[object], None]:
        self.latest_is_approved = (method, params) in self.approved
        if self.latest_is_approved:
            self.approved.remove((method, params))
        self.made.append(method)

        def end(outcome: object) -> None:
            if isinstance(outcome, ApprovalRequired):
                self.made.remove(method)
                self.unapproved = method, params

        return end


class SandboxToolset(AbstractToolset[Any]):
    def __init__(
        self,
        tool: SandboxTool,
        name: str,
        description: str,
        conversation: Callable[[RunContext[Any]], str] | None,
        shared: bool,
        trust_user: bool,
    ) -> None:
        check_sharing(shared, conversation)
        self._conversations = tool.conversations
        self._name_of = conversation
        self._is_shared = shared
        self._trusts_user = trust_user
        self._definition = ToolDefinition(
            name=name, description=description, parameters_json_schema=parameters(), sequential=True
        )

    @property
    def id(self) -> str:
        return self._definition.name

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        # `call_tool` answers bad arguments with text, which does not use up the run's retries.
        anything = SchemaValidator(core_schema.dict_schema())
        tool = ToolsetTool(
            toolset=self, tool_def=self._definition, max_retries=1, args_validator=anything
        )
        return {self.id: tool}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> object:
        conversation = self._enter(ctx)
        try:
            code, language = read_script(tool_args)
        except BadArguments as error:
            return str(error)
        if self._trusts_user:
            trust_all(conversation.tool.sandbox, _user_texts(ctx))
        if ctx.tool_call_approved and conversation.lacks_files:
            # Running it again could repeat the calls that it made before it asked.
            return conversation.conclude(GONE)
        approvals = conversation.notes.setdefault(_Approvals, _Approvals(conversation.tool))
        text = conversation.conclude(await approvals.answer(code, language, ctx))
        files = [BinaryContent(f.data, media_type=f.media_type) for f in attachments_of(text)]
        return [str(text), *files] if files else str(text)

    def _enter(self, ctx: RunContext[Any]) -> Conversation[SandboxTool]:
        if self._is_shared:
            return self._conversations.shared
        earlier = [part.tool_call_id for part in _returns(ctx) if part.tool_name == self.id]
        name = self._name_of(ctx) if self._name_of else ctx.conversation_id or ctx.run_id
        conversation = self._conversations.enter_named(name, bool(earlier))
        conversation.note_call(ctx.tool_call_id, earlier)
        return conversation


def _user_texts(ctx: RunContext[Any]) -> Iterator[str]:
    """A tool's extra content comes as a user's prompt too, but beside the tool's result."""
    for message in ctx.messages:
        if not any(isinstance(part, ToolReturnPart) for part in message.parts):
            for part in message.parts:
                if isinstance(part, UserPromptPart):
                    pieces = [part.content] if isinstance(part.content, str) else part.content
                    yield from (piece for piece in pieces if isinstance(piece, str))


def _returns(ctx: RunContext[Any]) -> Iterator[ToolReturnPart]:
    return (p for message in ctx.messages for p in message.parts if isinstance(p, ToolReturnPart))


class _Approvals:
    """Runs one sandbox's scripts, and keeps track of what they wait for.

    A call is known by its conversation and its id, since the sandbox may be shared.
    """

    def __init__(self, tool: SandboxTool) -> None:
        self._tool = tool
        # The call whose script is paused.
        self._paused: _CallId | None = None
        # The scripts that an inner tool's ApprovalRequired ended.
        self._ended: dict[_CallId, tuple[_Call, list[str]]] = {}
        # By conversation, the inner calls that were approved and have not been made yet.
        self._approved: dict[str | None, list[_Call]] = {}

    async def answer(self, code: str, language: str | None, ctx: RunContext[Any]) -> str:
        was_ended = ctx.tool_call_approved and _id(ctx) in self._ended
        if was_ended:
            (method, params), made = self._ended.pop(_id(ctx))
            self._approved.setdefault(ctx.conversation_id, []).append((method, params))
            if made:
                names = ", ".join(dict.fromkeys(made))
                return _GO_ON.format(method=method, made=names, params=json.dumps(params))
        calls = _Calls(ctx, self._approved.get(ctx.conversation_id, []))
        may_pause = self._tool.sandbox.may_pause
        is_traced = not isinstance(ctx.tracer, NoOpTracer)
        tracing = Tracing(ctx.tracer, ctx.trace_include_content) if is_traced else None
        outer = framework_tracing.set(tracing)
        try:
            with within_agent(RunContexts(calls.latest_context), calls.trace):
                if ctx.tool_call_approved and not was_ended and may_pause:
                    return await self._go_on(ctx)
                return await self._start(code, language, ctx)
        except ApprovalRequired as error:
            if calls.unapproved:
                self._ended[_id(ctx)] = calls.unapproved, calls.made
                call = describe(Request(0, *calls.unapproved))
                error.metadata = {"calls": [call]} | (error.metadata or {})
            raise
        finally:
            framework_tracing.reset(outer)
            if not calls.approved:
                self._approved.pop(ctx.conversation_id, None)

    def _is_left_behind(self, ctx: RunContext[Any]) -> bool:
        """pydantic-ai does not tell a tool that its call was denied, or that its run failed."""
        if not self._paused or self._paused[0] != ctx.conversation_id:
            return False
        _, turn = _latest_turn(ctx)
        answered = {part.tool_call_id for part in _returns(ctx)}
        return self._paused[1] not in {call.tool_call_id for call in turn.tool_calls} - answered

    async def _start(self, code: str, language: str | None, ctx: RunContext[Any]) -> str:
        if self._is_left_behind(ctx):
            self._paused = None
            self._tool.sandbox.cancel()
        if refusal := self._tool.refusal():
            return await self._tool.arender(refusal)
        return await self._conclude(
            await self._tool.sandbox.arun(code, language, lenient=True), ctx
        )

    async def _go_on(self, ctx: RunContext[Any]) -> str:
        sandbox = self._tool.sandbox
        result = sandbox.result
        if not result or not result.pending or self._paused not in (None, _id(ctx)):
            return GONE
        marks = _latest_turn(ctx)[1].metadata or {}
        if marks.get(_mark(ctx), _question(result)) != _question(result):
            # An answer to one of this script's earlier questions has been sent again.
            return await self._conclude(result, ctx)
        self._paused = None
        by = ctx.tool_call_metadata.get("by") if isinstance(ctx.tool_call_metadata, dict) else None
        for request in list(result.pending):
            if request in result.pending:
                result = await sandbox.adecide(request, True, by=by)
        return await self._conclude(result, ctx)

    async def _conclude(self, result: ExecutionResult, ctx: RunContext[Any]) -> str:
        if result.pending:
            self._paused = _id(ctx)
            # All of a script's questions have one call id, so the messages must tell them apart.
            at, turn = _latest_turn(ctx)
            marks = (turn.metadata or {}) | {_mark(ctx): _question(result)}
            ctx.messages[at] = dataclasses.replace(turn, metadata=marks)
            raise ApprovalRequired({"calls": list(map(describe, result.pending))})
        return reply(await self._tool.arender(result))


def _latest_turn(ctx: RunContext[Any]) -> tuple[int, ModelResponse]:
    backwards = reversed(list(enumerate(ctx.messages)))
    return next((at, message) for at, message in backwards if isinstance(message, ModelResponse))


def _mark(ctx: RunContext[Any]) -> str:
    return f"amla_question:{ctx.tool_call_id}"


def _question(result: ExecutionResult) -> list[str]:
    return sorted(f"{request.key}:{len(request.reasons)}" for request in result.pending)


def _id(ctx: RunContext[Any]) -> _CallId:
    return ctx.conversation_id, ctx.tool_call_id
