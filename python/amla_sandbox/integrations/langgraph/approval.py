"""Asking about paused calls, in the format of LangChain's HumanInTheLoopMiddleware."""

from collections.abc import Mapping
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from ...result import Request, Verdict
from ..asking import describe

_WORDS = {"approve": True, "reject": False}


def _question(pending: list[Request]) -> dict[str, Any]:
    methods = dict.fromkeys(request.method for request in pending)
    return {
        "action_requests": [describe(request) for request in pending],
        "review_configs": [{"action_name": m, "allowed_decisions": [*_WORDS]} for m in methods],
    }


def _decision(answer: object) -> Verdict | None:
    fields = answer if isinstance(answer, Mapping) else {"type": answer}
    word, by, message = (fields.get(name) for name in ("type", "by", "message"))
    allow = _WORDS.get(word) if isinstance(word, str) else word
    if isinstance(allow, bool) and isinstance(by, str | None) and isinstance(message, str | None):
        return Verdict(allow, by=by, reason=message)
    return None


def skip_answers(count: int) -> None:
    """LangGraph hands a task all of its answers again each time it runs, oldest first."""
    for _ in range(count):
        interrupt(None)


def take_decisions(pending: list[Request]) -> list[Verdict]:
    """One for each request. An answer that is not understood is asked for again."""
    question = _question(pending)
    while True:
        answer = interrupt(question)
        given = answer.get("decisions", answer) if isinstance(answer, Mapping) else answer
        listed = given if isinstance(given, list | tuple) else [given] * len(pending)
        decisions = [d for d in map(_decision, listed) if d is not None]
        if len(decisions) == len(listed) == len(pending):
            return decisions
        question["error"] = f"resume with True, False or a list of {len(pending)}, not {answer!r}"


def ask(pending: list[Request]) -> GraphInterrupt:
    """The question is new, so any answer that the task already has was meant for another."""
    try:
        while True:
            interrupt(_question(pending))
    except GraphInterrupt as asked:
        return asked
