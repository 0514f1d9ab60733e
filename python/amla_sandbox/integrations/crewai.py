"""The sandbox as a CrewAI tool."""

from collections import OrderedDict
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from crewai.execution import get_execution_uuid
from crewai.flow.flow_context import current_flow_id
from crewai.hooks.dispatch import InterceptionPoint, get_hooks, register
from crewai.tools import BaseTool
from pydantic import PrivateAttr

from ..agent_tool import SandboxTool
from .arguments import within_agent
from .asking import nobody
from .conversations import Conversation, Unnamed, check_sharing, trust_all
from .messages import text_only
from .script_model import Script

_NOBODY = nobody("a crew cannot wait for an answer and the sandbox has no on_ask")
_UNSEEN = "You cannot see attached files here, since this tool can return only text."
_SESSIONS_COUNTED = 10_000


class _Start(NamedTuple):
    """An execution that began in this process, and the conversation whose turn it is, if any."""

    execution: str | None
    session: str | None = None
    flow: Any = None
    # How many of the session's turns have begun here.
    turns: int = 0

    def user_messages(self) -> list[object]:
        listed = self.flow.conversation_messages if self.flow else ()
        return [message.get("content") for message in listed if message.get("role") == "user"]


_start: ContextVar[_Start | None] = ContextVar("amla_crewai_start", default=None)
_turns: OrderedDict[str, int] = OrderedDict()


def _note_start(start: Any) -> None:
    """CrewAI tells the session to its hooks, and not to its tools."""
    flow, execution = start.flow, get_execution_uuid()
    if getattr(flow, "conversational", False):
        session = str(start.inputs.get("id") or flow.flow_id)
        _turns[session] = turns = _turns.pop(session, 0) + 1
        if len(_turns) > _SESSIONS_COUNTED:
            _turns.popitem(last=False)
        _start.set(_Start(execution, session, flow, turns))
    elif not _present_start() and current_flow_id.get() in (None, flow and flow.flow_id):
        _start.set(_Start(execution))


def _present_start() -> _Start | None:
    start = _start.get()
    return start if start and start.execution == get_execution_uuid() else None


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
        with within_agent(None, None, _NOBODY):
            text = conversation.tool.call({"code": code, "language": language})
        return text_only(conversation.conclude(text), _UNSEEN)

    async def _arun(self, code: str, language: str | None = None) -> Any:
        conversation = self._enter()
        with within_agent(None, None, _NOBODY):
            text = await conversation.tool.acall({"code": code, "language": language})
        return text_only(conversation.conclude(text), _UNSEEN)


def _present_conversation(tool: SandboxTool) -> Conversation[SandboxTool]:
    execution, start, kept = get_execution_uuid(), _present_start(), tool.conversations
    if start and start.session:
        return kept.enter(start.session)
    # A turn that is resumed after a person's feedback does not start again, so no hook is called.
    if (flow := current_flow_id.get()) in kept:
        return kept.enter(flow)
    name = Unnamed(execution)
    is_known = start or name in kept
    conversation = kept.enter(name) if execution else Conversation(kept.copy_original())
    if not (execution and is_known):
        conversation.suspect_loss()
    return conversation


def crewai_tool(
    tool: SandboxTool,
    name: str,
    description: str,
    name_of: Callable[[], str] | None,
    shared: bool,
    trust_user: bool,
) -> CrewSandboxTool:
    check_sharing(shared, name_of)
    point = InterceptionPoint.EXECUTION_START
    if _note_start not in get_hooks(point):
        register(point, _note_start)

    def enter() -> Conversation[SandboxTool]:
        kept, start = tool.conversations, _present_start()
        if shared:
            conversation = kept.shared
        else:
            conversation = kept.enter_named(name_of()) if name_of else _present_conversation(tool)
        said = start.user_messages() if start else []
        # The other turns were before a restart, or in another process.
        if start and not shared:
            conversation.note_call(None, range(1, len(said) - start.turns + 1))
        if trust_user:
            trust_all(conversation.tool.sandbox, (text for text in said if isinstance(text, str)))
        return conversation

    return CrewSandboxTool(
        enter, name=name, description=description, args_schema=Script, cache_function=never_cache
    )
