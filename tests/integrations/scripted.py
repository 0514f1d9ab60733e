"""A LangChain model that does as its user says."""

import json
import uuid

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class Obedient(BaseChatModel):
    """Makes the calls that `order` put in the last message."""

    default: str | None = None

    @property
    def _llm_type(self):
        return "obedient"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        answer = AIMessage("done")
        if not isinstance(messages[-1], ToolMessage):
            wanted = json.loads(self.default or messages[-1].text)
            calls = [{"name": n, "args": a, "id": uuid.uuid4().hex} for n, a in wanted]
            answer = AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=answer)])


def calls(*wanted):
    """Each is a script, or a tool's name and arguments."""
    return json.dumps([("sandbox", {"code": w}) if isinstance(w, str) else w for w in wanted])


def order(*wanted):
    return {"messages": [("user", calls(*wanted))]}


def thread(name):
    return {"configurable": {"thread_id": name}}


def outputs(state):
    """Of the latest turn's calls."""
    messages = state["messages"]
    start = max(at for at, message in enumerate(messages) if getattr(message, "tool_calls", None))
    by_id = {m.tool_call_id: m.text for m in messages[start:] if isinstance(m, ToolMessage)}
    return [by_id[call["id"]] for call in messages[start].tool_calls]


def asked(state):
    (question,) = state["__interrupt__"]
    return [request["args"] for request in question.value["action_requests"]]
