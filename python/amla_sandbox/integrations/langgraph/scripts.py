"""Running a script in the present thread's sandbox, through any interrupts."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from langgraph.errors import GraphInterrupt

from ...agent_tool import NOT_RUN, SandboxTool
from ...attachments import Attachment, Reply, attachments_of
from ...result import ExecutionResult
from ...tools.langchain import state_updates
from ..arguments import within_agent
from ..asking import nobody
from ..conversations import trust_all
from . import approval
from .messages import user_texts
from .place import Place
from .threads import History, Threads, Visit
from .tracing import trace_call
from .waiting import Blocking, patience

# The latest calls to have asked for their sandbox, by step and id.
_arrived: deque[tuple[str, str | None]] = deque(maxlen=4096)
_NOBODY = nobody("this run has no checkpointer and thread_id")


class Script(NamedTuple):
    code: str
    language: str | None
    # The tool call's id, and the ids of those before it in the model's message.
    id: str | None = None
    after: Sequence[str] = ()
    history: History = History()
    # Filled with what its tools ask to change in the graph's state, if the caller can apply that.
    updates: dict[str, Any] | None = None
    trusts_user: bool = False


async def run_script(
    threads: Threads, script: Script, io: Blocking, runtime: object = None
) -> tuple[str, int]:
    """The text for the model, and the exit code."""
    place = Place.current()
    # LangGraph starts a turn's calls at once, but a script may read an earlier one's files.
    for seconds in patience():
        if all((place.step, id) in _arrived for id in script.after):
            break
        await io.sleep(seconds)
    _arrived.append((place.step, script.id))
    outer = state_updates.set(script.updates)
    try:
        with within_agent(runtime, trace_call, None if place.saver else _NOBODY):
            async with Visit(threads, place, io, script.history) as visit:
                if script.trusts_user and not place.is_nested:
                    trust_all(visit.sandbox, user_texts(place.messages()))
                text, exit_code = await _Call(visit, script).answer()
                return visit.conversation.conclude(text) if visit.conversation else text, exit_code
    finally:
        state_updates.reset(outer)


class _Call:
    def __init__(self, visit: Visit, script: Script) -> None:
        self.visit = visit
        self.script = script
        self.tool = SandboxTool(visit.sandbox, context_budget=visit.threads.tool.context_budget)
        text = f"{script.id}\0{script.language}\0{script.code}".encode(errors="surrogatepass")
        self.key = hashlib.sha256(text).hexdigest()

    async def answer(self) -> tuple[str, int]:
        visit, record, place = self.visit, self.visit.record, self.visit.place
        key_in_task = f"{place.task}|{self.key}"
        goes_on = record.waiting == self.key and visit.sandbox.is_running
        if self.script.updates is not None and (goes_on or key_in_task in record.finished):
            self.script.updates.update(record.updates.get(self.key, {}))
        if key_in_task in record.finished:
            text, exit_code, *files = record.finished[key_in_task]
            return Reply.of(text, (Attachment(*fields) for fields in files)), exit_code
        if goes_on:
            result = await self._resume()
        elif refusal := self._refusal():
            return self.tool.render(refusal), refusal.exit_code
        else:
            result = await self._step("run", self.script.code, self.script.language, lenient=True)
        if visit.records and visit.sandbox.is_running:
            raise await self._suspend(result)
        text = await visit.io.compute(lambda: self.tool.render(result))
        outcome = str(text), result.exit_code, *map(list, attachments_of(text))
        await self._store(finished={key_in_task: outcome} if self.script.id else {})
        return text, result.exit_code

    async def _store(self, **changes: Any) -> None:
        updates = self.script.updates
        await self.visit.store(updates={self.key: updates} if updates else {}, **changes)

    def _refusal(self) -> ExecutionResult | None:
        record = self.visit.record
        if not record.waiting:
            return self.tool.refusal()
        if record.step == self.visit.place.step:
            return ExecutionResult(b"", NOT_RUN, 1)
        # The conversation has gone on without an answer.
        self.visit.sandbox.cancel()
        return None

    async def _step(self, method: str, *arguments: Any, **named: Any) -> ExecutionResult:
        try:
            result: ExecutionResult = await self.visit.io.call(
                self.visit.sandbox, method, *arguments, **named
            )
        except Exception:
            await self.visit.store()
            raise
        return result

    async def _resume(self) -> ExecutionResult:
        record, result = self.visit.record, self.visit.sandbox.result
        assert result
        # After `update_state` or a replay, it is a new task that has had no answers.
        earlier = record.answers if record.task == self.visit.place.task else 0
        approval.skip_answers(earlier)
        if record.interrupted is not None:
            self.visit.holder.resume(record.interrupted, earlier)
            return await self._step("proceed")
        asked = result.pending
        for request, verdict in zip(asked, approval.take_decisions(asked), strict=True):
            if request in result.pending:
                result = await self._step(
                    "decide", request, verdict.allow, by=verdict.by, reason=verdict.reason
                )
        return result

    async def _suspend(self, result: ExecutionResult) -> GraphInterrupt:
        holder = self.visit.holder
        if holder.interrupt:
            id, question = holder.interrupt
            answers = holder.answers_before[id]
            await self._store(waiting=self.key, answers=answers, interrupted=id)
        else:
            question = approval.ask(result.pending)
            answers = len(self.visit.place.answers)
            await self._store(waiting=self.key, answers=answers, interrupted=None)
        records, place = self.visit.records, self.visit.place
        if records and place.answers and place.step_is_stored and not place.answered_by_id:
            await records.spend_answer(place.step)
        return question
