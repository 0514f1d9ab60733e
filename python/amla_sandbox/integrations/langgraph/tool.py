"""The sandbox as a LangChain tool."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command

from .. import script_model
from ..arguments import BadArguments, read_script, reply
from ..messages import langchain_content
from .scripts import Script, run_script
from .threads import History, Threads
from .waiting import BLOCKING, ON_LOOP, Blocking, finish

_Runtime = ToolRuntime[Any, Any]
# LangChain tells an injected parameter by its type, and does not look inside an optional one.
_OUTSIDE_A_GRAPH: Any = None


def _messages(runtime: _Runtime) -> list[object]:
    state = runtime.state
    holder = (
        state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    )
    return holder if isinstance(holder, list) else []


def _in_graph(script: Script, runtime: _Runtime, name: str) -> Script:
    """Adds what the graph's messages say about the call."""
    ids: list[str] = []
    current = earlier = None
    is_earlier_turn = False
    for message in reversed(_messages(runtime)):
        is_earlier_turn |= isinstance(message, HumanMessage)
        if not isinstance(message, AIMessage):
            continue
        calls = [call["id"] or "" for call in message.tool_calls if call["name"] == name]
        if current is None:
            current, ids = message, calls
        elif calls and is_earlier_turn:
            earlier = message.id
            break
    after = list(takewhile(lambda id: id != runtime.tool_call_id, ids))
    history = History(current.id if current else None, earlier)
    return Script(script.code, script.language, runtime.tool_call_id, after, history, {})


def langchain_tool(threads: Threads, description: str, trust_user: bool) -> BaseTool:
    async def answer(
        code: str, language: str | None, runtime: _Runtime | None, io: Blocking
    ) -> object:
        try:
            script = Script(*read_script({"code": code, "language": language}))
        except BadArguments as error:
            return str(error)
        if runtime:
            script = _in_graph(script, runtime, threads.name)._replace(trusts_user=trust_user)
        content = langchain_content(reply((await run_script(threads, script, io, runtime))[0]))
        if not script.updates:
            return content
        message = ToolMessage(content, tool_call_id=script.id, name=threads.name)
        return [Command(update=script.updates), message]

    def run(code: str, language: str | None = None, runtime: _Runtime = _OUTSIDE_A_GRAPH) -> object:
        return finish(answer(code, language, runtime, BLOCKING))

    async def arun(
        code: str, language: str | None = None, runtime: _Runtime = _OUTSIDE_A_GRAPH
    ) -> object:
        return await answer(code, language, runtime, ON_LOOP)

    return StructuredTool(
        name=threads.name,
        description=description,
        args_schema=script_model.Script,
        func=run,
        coroutine=arun,
    )
