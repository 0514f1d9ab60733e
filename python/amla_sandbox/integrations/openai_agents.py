"""The sandbox as a tool for OpenAI's Agents SDK."""

import hashlib
import json
import uuid
from collections.abc import Callable
from typing import Any

from agents import FunctionTool, function_span, get_current_trace
from agents.tool_context import ToolContext

from ..agent_tool import SandboxTool
from .arguments import parameters, within_agent
from .conversations import Conversation, Unnamed, check_sharing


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


def _enter(
    tool: SandboxTool, context: ToolContext[Any], name_of: Callable[[Any], str] | None
) -> Conversation[SandboxTool]:
    call, earlier = _call_keys(context)
    if name_of:
        return tool.conversations.enter_named(name_of(context), earlier is not None)
    group = getattr(context.run_config, "group_id", None)
    if group := group or getattr(get_current_trace(), "group_id", None):
        return tool.conversations.enter(group, earlier is not None)
    # A tool is not told of the run or its session, but all of a run's contexts have one Usage.
    run = Unnamed(vars(context.usage).setdefault("amla_run", uuid.uuid4().hex))
    is_new = run not in tool.conversations
    conversation = tool.conversations.enter_run(run, call, earlier)
    # A run that was stored and resumed looks like one that has not needed the sandbox until now.
    conversation.may_lack_files |= is_new and earlier is None and context.usage.requests > 1
    return conversation


def openai_agents_tool(
    tool: SandboxTool,
    name: str,
    description: str,
    name_of: Callable[[Any], str] | None,
    shared: bool,
) -> FunctionTool:
    check_sharing(shared, name_of)

    async def invoke(context: ToolContext[Any], arguments: str) -> str:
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

        conversation = tool.conversations.shared if shared else _enter(tool, context, name_of)
        with within_agent(context, trace):
            return conversation.conclude(await conversation.tool.acall(arguments))

    return FunctionTool(name, description, parameters(strict=True), invoke)
