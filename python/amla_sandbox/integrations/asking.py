"""What the adapters share in putting a rule's question to a person."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ..agent_tool import SandboxTool
from ..result import ExecutionResult, Request, Verdict
from ..sandbox import Sandbox

GONE = "The script that waited for approval is no longer in the sandbox, and was not run again."


def describe(request: Request) -> dict[str, Any]:
    call = {"name": request.method, "args": request.params}
    return call | {"description": "\n".join(request.reasons)} if request.reasons else call


def in_words(request: Request) -> str:
    """For a person. A script chose the arguments, so they must not break a line or hide one."""
    call = f"{request.method} {json.dumps(request.params, ensure_ascii=False)}"
    lines = [f"The script wants to call {call}", *request.reasons]
    return "\n".join(line if line.isprintable() else ascii(line)[1:-1] for line in lines)


async def run_in_turn(tool: SandboxTool, code: str, language: str | None) -> ExecutionResult:
    """Or the refusal, if an earlier script has paused, as it may have while this one waited."""
    try:
        return await tool.sandbox.arun(code, language, lenient=True)
    except RuntimeError:
        if refusal := tool.refusal():
            return refusal
        raise


async def decide_all(sandbox: Sandbox, verdicts: Mapping[str, Verdict]) -> ExecutionResult | None:
    """The verdicts are by their requests' keys. None if no such request waits."""
    result = None
    for key, verdict in verdicts.items():
        if request := next((r for r in sandbox.pending if r.key == key), None):
            allow, by, reason = verdict.allow, verdict.by, verdict.reason
            result = await sandbox.adecide(request, allow, by=by, reason=reason)
    return result


def nobody(why: str) -> Callable[[Request], Verdict]:
    """An `on_ask` that refuses, and tells the model what would pass without a question."""

    def refuse(request: Request) -> Verdict:
        # The reason goes to the audit trail, so the values are cut off: they may be redacted.
        rules = "; ".join(reason.partition(", but ")[0] for reason in request.reasons)
        return Verdict(False, reason=f"nobody can be asked, since {why}, and {rules}")

    return refuse
