"""One sandbox for each LangGraph thread."""

from __future__ import annotations

import contextlib
import dataclasses
import re
import threading
import uuid
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from langgraph.checkpoint.base import BaseCheckpointSaver

from ..._turns import Turns
from ...agent_tool import SandboxTool
from ...sandbox import Sandbox
from ..conversations import Conversation, Unnamed, with_thread
from .holding import InterruptHolder
from .messages import may_have_run_scripts
from .place import Place
from .records import Record, Records
from .waiting import BLOCKING, ON_LOOP, Blocking, finish


class _Lock(Turns):
    """Unlike Turns, it can be referred to weakly."""


_locks: WeakValueDictionary[object, _Lock] = WeakValueDictionary()
_locks_guard = threading.Lock()
_held: ContextVar[tuple[_Lock, ...]] = ContextVar("amla_thread_locks", default=())
_writers: WeakValueDictionary[str, Threads] = WeakValueDictionary()


class Threads:
    """A thread's sandbox begins as a copy of the tool's, as does that of a run with no thread."""

    def __init__(self, tool: SandboxTool, name: str) -> None:
        self.tool = tool
        self.name = name
        self.id = uuid.uuid4().hex
        self.share_budgets = True
        # Whether runs that have no thread use the tool's own sandbox.
        self.is_shared = False
        _writers[self.id] = self

    def set_budgets(self, budgets: str) -> None:
        if budgets not in ("shared", "thread"):
            raise ValueError(f'budgets must be "shared" or "thread", not {budgets!r}')
        if budgets == "thread" and self.tool.sandbox.is_delegate:
            raise ValueError("a delegate's threads must share its budgets, which are its parent's")
        self.share_budgets = budgets == "shared"

    def _host_place(self, thread_id: object, checkpointer: object) -> Place:
        saver = getattr(checkpointer, "checkpointer", checkpointer)
        if not isinstance(saver, BaseCheckpointSaver | None) or isinstance(thread_id, dict | None):
            raise TypeError("give a thread_id, and then the agent or its checkpointer")
        return Place(str(thread_id), saver)

    @contextlib.contextmanager
    def open(self, thread_id: object, checkpointer: object) -> Iterator[Sandbox]:
        visit = Visit(self, self._host_place(thread_id, checkpointer), BLOCKING)
        finish(visit.__aenter__())
        try:
            yield visit.sandbox
            finish(visit.store_changes())
        finally:
            finish(visit.__aexit__())

    @contextlib.asynccontextmanager
    async def aopen(self, thread_id: object, checkpointer: object) -> AsyncIterator[Sandbox]:
        async with Visit(self, self._host_place(thread_id, checkpointer), ON_LOOP) as visit:
            yield visit.sandbox
            await visit.store_changes()


def _agent_of(task: str) -> list[str]:
    return re.sub(r":[^|]*", "", task).split("|")[:-1]


class History(NamedTuple):
    """The ids of the model's message that has this call, and of an earlier turn's last such."""

    message: str | None = None
    earlier: str | None = None


_NO_HISTORY = History()


class Visit:
    """Has a thread's sandbox to itself for a while. What it does not store is forgotten."""

    sandbox: Sandbox

    def __init__(
        self, threads: Threads, place: Place, io: Blocking, history: History = _NO_HISTORY
    ) -> None:
        self.threads = threads
        self.place = place
        self.io = io
        self.history = history
        # Where no checkpointer keeps the sandbox.
        self.conversation: Conversation[SandboxTool] | None = None
        self.record = Record()
        self.holder = InterruptHolder(place.answers)
        self._saved = b""
        self.records: Records | None = None
        if place.saver is not None and place.thread_id is not None:
            self.records = Records(place.saver, place.thread_id, threads.name, io)
        self._run = place.run if place.thread_id is None and not threads.is_shared else None
        key = (threads.name if self.records else threads.id, place.thread_id, self._run)
        with _locks_guard:
            self._lock = _locks.setdefault(key, _Lock())

    async def __aenter__(self) -> Visit:
        if self._lock in _held.get():
            raise RuntimeError("a thread's sandbox cannot be used by code that it is waiting for")
        await self.io.call(self._lock, "take")
        self._outer = _held.set((*_held.get(), self._lock))
        try:
            self.sandbox = await self._find()
        except BaseException:
            self._leave()
            raise
        return self

    async def __aexit__(self, *raised: object) -> None:
        if self.records:
            self.sandbox.close()
        self._leave()

    def _leave(self) -> None:
        _held.reset(self._outer)
        self._lock.release()

    async def _find(self) -> Sandbox:
        place = self.place
        if place.thread_id is None and self._run is None:
            return self.threads.tool.sandbox
        if self.records is None:
            self.conversation = await self.io.compute(self._enter_conversation)
            return self.conversation.tool.sandbox
        place.step = place.step or await self.records.newest_step()
        self.record = await self.records.find(place.step, place.step_is_stored) or self.record
        self._refuse_another_tools()
        self._saved = await self.records.read_saved(self.record)
        return await self.io.compute(self._make)

    def _enter_conversation(self) -> Conversation[SandboxTool]:
        tool, name = self.threads.tool, self.threads.name
        message, earlier = (id and (name, id) for id in self.history)

        def begin() -> SandboxTool:
            return SandboxTool(self._make(), context_budget=tool.context_budget)

        if self._run is None:
            thread = tool.conversations.enter((name, self.place.thread_id), bool(earlier), begin)
            thread.note_call(message, [earlier])
            return thread
        return tool.conversations.enter_run(Unnamed((name, self._run)), message, earlier, begin)

    def _refuse_another_tools(self) -> None:
        writer, ours = _writers.get(self.record.writer), self.threads
        if (
            writer is not None
            and writer.tool.sandbox.tool_names != ours.tool.sandbox.tool_names
            and _agent_of(self.record.task) != _agent_of(self.place.task)
        ):
            raise ValueError(
                f"two agents in this graph have different sandboxes named {ours.name!r}, and a "
                "thread keeps its sandboxes by name; use as_langchain_tool(name=...)"
            )

    def _may_follow_scripts(self) -> bool:
        counts_blocks = self.history == _NO_HISTORY
        return may_have_run_scripts(self.place.messages(), self.threads.name, counts_blocks)

    def _make(self) -> Sandbox:
        template = self.threads.tool.sandbox
        context = with_thread(template, self.place.thread_id)
        if self._saved:
            sandbox = template.restore(self._saved, holder=self.holder, context=context)
        else:
            sandbox = template.fork(context=context)
            sandbox.cancel()
            if not self.threads.share_budgets:
                with sandbox as fork:
                    sandbox = template.restore(fork.save(), new_budgets=True, context=context)
        if not self._saved and self._may_follow_scripts():
            sandbox.assume_labels()
        # Outside a graph's task, nothing could answer an interrupt.
        sandbox.holder = self.holder if self.place.task else None
        return sandbox

    async def store(self, **changes: Any) -> None:
        """Saves the sandbox, and these fields of its record."""
        if self.records:
            await self._add(await self.io.compute(self.sandbox.save), changes)

    async def store_changes(self) -> None:
        if self.records and (saved := await self.io.compute(self.sandbox.save)) != self._saved:
            await self._add(saved, {})

    async def _add(self, saved: bytes, changes: dict[str, Any]) -> None:
        assert self.records
        record, place = self.record, self.place
        if not self.sandbox.is_running:
            record.waiting = None
        # A script that still waits stays with its own step and task, whoever else has come by.
        if changes or not record.waiting:
            if record.step != place.step:
                record.finished, record.updates = {}, {}
            record.step, record.task, record.writer = place.step, place.task, self.threads.id
        for name in ("finished", "updates"):
            changes[name] = getattr(record, name) | changes.get(name, {})
        await self.records.add(dataclasses.replace(record, **changes), saved)
