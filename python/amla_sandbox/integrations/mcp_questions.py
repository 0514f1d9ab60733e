"""A rule's question as an MCP elicitation."""

from __future__ import annotations

import secrets
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from .._run import default_asker
from ..agent_tool import SandboxTool
from ..result import STATUS_PAUSED, ExecutionResult, Request, Verdict
from .asking import decide_all, in_words, nobody, run_in_turn
from .conversations import Conversation

_NOBODY = nobody("this MCP client cannot put a question to its user")
# Submitting is not enough, since some clients accept a form with its defaults unasked.
_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {
        "allow": {"type": "boolean", "title": "Allow this call", "default": False},
        "reason": {"type": "string", "title": "If not, what to tell the agent"},
    },
    "required": ["allow"],
}


def _verdict(answer: object) -> Verdict:
    is_filled = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    form = (getattr(answer, "content", None) if is_filled else None) or {}
    return Verdict(form.get("allow") is True, reason=str(form.get("reason") or "") or None)


def _questions(result: ExecutionResult) -> list[Request]:
    """A script that was turned away lists the calls of the one that waits, and has none itself."""
    return [r for r in result.pending if r.reasons] if result.exit_code == STATUS_PAUSED else []


class Questions:
    """Takes one request's script through its questions.

    Before 2026-07-28 a server asks while the request is open. Since then it answers with the
    questions, and the client sends the request again with the answers and the `request_state`.
    """

    def __init__(
        self, context: ServerRequestContext[Any, Any], conversation: Conversation[SandboxTool]
    ) -> None:
        self._context = context
        self._notes = conversation.notes
        self._tool = conversation.tool
        self._asks_at_once = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS

    def _can_ask(self) -> bool:
        session = self._context.session
        modes = session.client_capabilities.elicitation if session.client_capabilities else None
        has_forms = modes is not None and (modes.form is not None or modes.url is None)
        return has_forms and (session.can_send_request or not self._asks_at_once)

    async def run(self, code: str, language: str | None) -> ExecutionResult:
        if self._notes.pop(Questions, None):
            # The client has gone on without an answer.
            self._tool.sandbox.cancel()
        outer = default_asker.set(None if self._can_ask() else _NOBODY)
        try:
            result = await run_in_turn(self._tool, code, language)
        finally:
            default_asker.reset(outer)
        return await self._ask_at_once(result) if self._asks_at_once else result

    async def _ask_at_once(self, result: ExecutionResult) -> ExecutionResult:
        sandbox = self._tool.sandbox
        try:
            while self._can_ask() and (asked := _questions(result)):
                verdict = await self._elicit(asked[0])
                if not (decided := await decide_all(sandbox, {asked[0].key: verdict})):
                    break
                result = decided
        except BaseException:
            sandbox.cancel()
            raise
        return result

    async def _elicit(self, request: Request) -> Verdict:
        session, id = self._context.session, self._context.request_id
        try:
            return _verdict(await session.elicit_form(in_words(request), _FORM, id))
        except MCPError:
            return _NOBODY(request)

    async def resume(self, state: str, answers: dict[str, Any]) -> ExecutionResult | None:
        """None if the script is gone. An answer that is missing refuses."""
        waiting = self._notes.get(Questions)
        if not waiting or waiting[0] != state:
            return None
        del self._notes[Questions]
        verdicts = {key: _verdict(answers.get(key)) for key in waiting[1]}
        return await decide_all(self._tool.sandbox, verdicts)

    def ask(self, result: ExecutionResult, session: str) -> types.InputRequiredResult | None:
        """If the script waits for any answer. The state begins with `session` and a colon."""
        if self._asks_at_once or not self._can_ask() or not (asked := _questions(result)):
            return None
        forms: dict[str, Any] = {
            request.key: types.ElicitRequest(
                params=types.ElicitRequestFormParams(
                    message=in_words(request), requested_schema=_FORM
                )
            )
            for request in asked
        }
        state = f"{session}:{secrets.token_hex(16)}"
        self._notes[Questions] = state, list(forms)
        return types.InputRequiredResult(input_requests=forms, request_state=state)
