"""CodeAct: the model writes scripts in its messages, and needs no tool calling."""

import re
from functools import partial
from typing import Any

from langchain_core.language_models import LanguageModelLike
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from .._abi import LANGUAGE_NAMES, LANGUAGES
from ..agent_tool import SandboxTool
from ..attachments import Attachment, Reply, attachments_of
from .arguments import reply
from .langgraph.messages import OUTPUT_HEADING
from .langgraph.scripts import Script, run_script
from .langgraph.waiting import BLOCKING, ON_LOOP, Blocking, finish
from .messages import langchain_content, text_only

_RULES = """
To run a script, put it in a fenced code block marked javascript, python or bash, and end your \
message. Its output comes back in the next one. When you have the answer, give it with no such \
block.
"""
_BLOCK = re.compile(r"^( {0,3})(`{3,})([^`\n]*)\n(.*?)(?:^ {0,3}\2`*\s*?$|(\Z))", re.M | re.S)
_UNCLOSED = "This block was not run: it has no closing fence, so it may have been cut short."


def _blocks(message: BaseMessage) -> list[tuple[str, str]]:
    """The scripts, each after its language or "unclosed". Other blocks are prose."""
    found = []
    for block in _BLOCK.finditer(message.text):
        indent, _, heading, code, unclosed = block.groups()
        tag = next(iter(heading.lower().split()), "")
        if tag in LANGUAGES:
            code = re.sub(f"(?m)^{indent}", "", code)
            found.append((LANGUAGE_NAMES[LANGUAGES[tag]] if unclosed is None else "unclosed", code))
    return found


class Evaluator:
    """An `eval_fn` for langgraph-codeact. Variables stay in the sandbox, so it returns none."""

    def __init__(self, tool: SandboxTool, shared: bool) -> None:
        self.tool = tool
        self._threads = tool.threads_for(shared=shared)
        self.prompt = tool.get_system_prompt() + _RULES

    def __call__(self, code: str, context: object = None) -> tuple[str, dict[str, Any]]:
        text, _ = finish(run_script(self._threads, Script(code, None), BLOCKING))
        return text_only(reply(text), "You cannot see attached files here."), {}


def codeact_graph(
    model: LanguageModelLike,
    tool: SandboxTool,
    prompt: str | None,
    checkpointer: BaseCheckpointSaver[Any] | None,
    shared: bool,
    trust_user: bool,
) -> CompiledStateGraph[Any, Any, Any, Any]:
    system = SystemMessage("\n\n".join(filter(None, [prompt, tool.get_system_prompt() + _RULES])))
    threads = tool.threads_for(shared=shared)

    async def think(io: Blocking, state: MessagesState) -> MessagesState:
        answer = await io.call(model, "invoke", [system, *state["messages"]])
        return {"messages": [AIMessage(answer) if isinstance(answer, str) else answer]}

    async def act(io: Blocking, state: MessagesState) -> MessagesState:
        files: list[Attachment] = []
        outputs, blocks = [], _blocks(state["messages"][-1])
        for number, (kind, code) in enumerate(blocks, 1):
            text, exit_code = _UNCLOSED, 1
            if kind != "unclosed":
                script = Script(code, kind, str(number), trusts_user=trust_user)
                text, exit_code = await run_script(threads, script, io)
            outputs.append(f"{OUTPUT_HEADING} {number}]\n{reply(text).rstrip()}")
            files += attachments_of(text)
            if exit_code and number < len(blocks):
                outputs.append("[the later blocks were not run]")
                break
        return {"messages": [HumanMessage(langchain_content(Reply.of("\n".join(outputs), files)))]}

    def node(work: Any) -> Runnable[Any, Any]:
        def blocking(state: MessagesState) -> Any:
            return finish(work(BLOCKING, state))

        return RunnableLambda(blocking, partial(work, ON_LOOP), work.__name__)

    def after_model(state: MessagesState) -> str:
        return "sandbox" if _blocks(state["messages"][-1]) else END

    graph = StateGraph(MessagesState)
    graph.add_node("call_model", node(think))
    graph.add_node("sandbox", node(act))
    graph.add_edge(START, "call_model")
    graph.add_conditional_edges("call_model", after_model, ["sandbox", END])
    graph.add_edge("sandbox", "call_model")
    return graph.compile(checkpointer)
