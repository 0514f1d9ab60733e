"""The sandbox as a LangChain tool."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.prebuilt import ToolRuntime

from .. import script_model
from ..arguments import BadArguments, read_script, reply
from .scripts import Script, run_script
from .threads import Threads
from .waiting import BLOCKING, ON_LOOP, Blocking, finish

_Runtime = ToolRuntime[Any, Any]
# LangChain tells an injected parameter by its type, and does not look inside an optional one.
_OUTSIDE_A_GRAPH: Any = None


def _earlier_calls(runtime: _Runtime, name: str) -> list[str]:
    state = runtime.state
    holder = (
        state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    )
    for message in reversed(holder if isinstance(holder, list) else []):
        if isinstance(message, AIMessage):
            ids = [call["id"] or "" for call in message.tool_calls if call["name"] == name]
            return list(takewhile(lambda id: id != runtime.tool_call_id, ids))
    return []


def langchain_tool(threads: Threads, description: str) -> BaseTool:
    async def answer(
        code: str, language: str | None, runtime: _Runtime | None, io: Blocking
    ) -> str:
        try:
            script = Script(*read_script({"code": code, "language": language}))
        except BadArguments as error:
            return str(error)
        if runtime:
            script = Script(
                code, language, runtime.tool_call_id, _earlier_calls(runtime, threads.name)
            )
        return reply((await run_script(threads, script, io, runtime))[0])

    def run(code: str, language: str | None = None, runtime: _Runtime = _OUTSIDE_A_GRAPH) -> str:
        return finish(answer(code, language, runtime, BLOCKING))

    async def arun(
        code: str, language: str | None = None, runtime: _Runtime = _OUTSIDE_A_GRAPH
    ) -> str:
        return await answer(code, language, runtime, ON_LOOP)

    return StructuredTool(
        name=threads.name,
        description=description,
        args_schema=script_model.Script,
        func=run,
        coroutine=arun,
    )
