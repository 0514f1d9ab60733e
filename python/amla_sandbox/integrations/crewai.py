"""The sandbox as a CrewAI tool."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from crewai.execution import get_execution_uuid
from crewai.flow.flow_context import current_flow_id
from crewai.hooks.dispatch import InterceptionPoint, get_hooks, register
from crewai.tools import BaseTool
from pydantic import PrivateAttr

from ..agent_tool import SandboxTool
from .conversations import Conversation, Unnamed, check_sharing
from .script_model import Script

# The execution that is a conversation's turn, and that conversation's session id.
_turn: ContextVar[tuple[str | None, str] | None] = ContextVar("amla_crewai_turn", default=None)


def _note_turn(start: Any) -> None:
    """CrewAI tells the session to its hooks, and not to its tools."""
    if getattr(start.flow, "conversational", False):
        _turn.set((get_execution_uuid(), str(start.inputs.get("id") or start.flow.flow_id)))


def never_cache(*call: object, **named: object) -> bool:
    """A sandbox has state, so the same script can give another result."""
    return False


class CrewSandboxTool(BaseTool):
    _enter: Callable[[], Conversation[SandboxTool]] = PrivateAttr()

    def __init__(self, enter: Callable[[], Conversation[SandboxTool]], **fields: Any) -> None:
        super().__init__(**fields)
        self._enter = enter

    def _run(self, code: str, language: str | None = None) -> str:
        conversation = self._enter()
        return conversation.conclude(conversation.tool.call({"code": code, "language": language}))

    async def _arun(self, code: str, language: str | None = None) -> Any:
        conversation = self._enter()
        text = await conversation.tool.acall({"code": code, "language": language})
        return conversation.conclude(text)


def _present_conversation(tool: SandboxTool) -> Conversation[SandboxTool]:
    execution, turn = get_execution_uuid(), _turn.get()
    if execution is None:
        return Conversation(tool.conversations.copy_original(), may_lack_files=True)
    if turn and turn[0] == execution:
        return tool.conversations.enter(turn[1])
    # A turn that is resumed after a person's feedback does not start again, so no hook is called.
    if (flow := current_flow_id.get()) in tool.conversations:
        return tool.conversations.enter(flow)
    return tool.conversations.enter(Unnamed(execution))


def crewai_tool(
    tool: SandboxTool, name: str, description: str, name_of: Callable[[], str] | None, shared: bool
) -> CrewSandboxTool:
    check_sharing(shared, name_of)
    point = InterceptionPoint.EXECUTION_START
    if _note_turn not in get_hooks(point):
        register(point, _note_turn)

    def enter() -> Conversation[SandboxTool]:
        if shared:
            return tool.conversations.shared
        return tool.conversations.enter_named(name_of()) if name_of else _present_conversation(tool)

    return CrewSandboxTool(
        enter, name=name, description=description, args_schema=Script, cache_function=never_cache
    )
