"""A thread's saved sandboxes, in a namespace of their own in the graph's checkpointer.

There they outlast trimmed messages, never reach the graph's output, and go when the thread is
deleted. docs/formats.md has the format.
"""

from __future__ import annotations

import dataclasses
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, empty_checkpoint
from langgraph.checkpoint.serde.types import RESUME

from . import blocks
from .waiting import Blocking, patience

VERSION = 2
_CHANNEL = "sandbox"
_NO_TASK = "00000000-0000-0000-0000-000000000000"


@dataclasses.dataclass
class Record:
    # What `save` gave, as bytes and the ids of blocks.
    parts: list[bytes | str] = dataclasses.field(default_factory=list)
    # The graph's checkpoint whose step made this record, and the task that did; "" for the host.
    step: str = ""
    task: str = ""
    # The Threads that wrote it.
    writer: str = ""
    # The call whose script waits, how many of its task's answers were for earlier questions, and
    # the inner call that raised an interrupt of its own, if one did.
    waiting: str | None = None
    answers: int = 0
    interrupted: int | None = None
    # The output, exit code and attachments of the step's finished calls, should their node rerun.
    finished: dict[str, tuple[Any, ...]] = dataclasses.field(default_factory=dict)
    # For each of the step's calls, what its script's tools asked to change in the state.
    updates: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)


def _read(stored: CheckpointTuple) -> Record:
    fields = dict(stored.checkpoint["channel_values"][_CHANNEL])
    # Version 2 only added fields, which have defaults.
    if (version := fields.pop("version")) not in range(1, VERSION + 1):
        raise ValueError(
            f"this thread's sandbox has format {version}; this release reads up to {VERSION}"
        )
    return Record(**fields)


class Records:
    def __init__(
        self, saver: BaseCheckpointSaver[Any], thread_id: str, name: str, io: Blocking
    ) -> None:
        self._saver = saver
        self._thread_id = thread_id
        self._namespace = f"amla-sandbox/{name}"
        self._io = io
        self._newest: CheckpointTuple | None = None
        self._pieces: list[blocks.Piece] = []

    def _config(self, namespace: str, id: str | None = None) -> dict[str, Any]:
        address = {"thread_id": self._thread_id, "checkpoint_ns": namespace}
        return {"configurable": {**address, "checkpoint_id": id} if id else address}

    async def _get(self, config: object) -> CheckpointTuple | None:
        return await self._io.call(self._saver, "get_tuple", config) if config else None

    async def newest_step(self) -> str:
        head = await self._get(self._config(""))
        return head.checkpoint["id"] if head else ""

    async def find(self, step: str, step_is_stored: bool) -> Record | None:
        """The newest record that is not on a branch which the graph has left by going back."""
        stored = self._newest = await self._get(self._config(self._namespace))
        if stored is None or _read(stored).step == step:
            return _read(stored) if stored else None
        ancestor = await self._wait_for(step) if step_is_stored else None
        after = None
        while stored:
            record = _read(stored)
            while ancestor and ancestor.checkpoint["id"] > record.step:
                after, ancestor = ancestor, await self._get(ancestor.parent_config)
            if ancestor is None:
                return record
            if ancestor.checkpoint["id"] == record.step:
                is_replayed = after is not None and after.metadata.get("source") == "fork"
                if not is_replayed or record.waiting or not record.task:
                    return record
            elif not await self._get(self._config("", record.step)):
                return record  # A step that was never stored is on no branch.
            stored = await self._get(stored.parent_config)
        return None

    async def _wait_for(self, step: str) -> CheckpointTuple | None:
        """LangGraph writes a checkpoint while its step is already running."""
        for seconds in patience():
            if found := await self._get(self._config("", step)):
                return found
            await self._io.sleep(seconds)
        return None

    async def _put(self, namespace: str, value: object, parent: CheckpointTuple | None) -> None:
        checkpoint = empty_checkpoint()
        before: Any = parent and parent.checkpoint["channel_versions"][_CHANNEL]
        versions = {_CHANNEL: self._saver.get_next_version(before, None)}
        checkpoint["channel_values"], checkpoint["channel_versions"] = {_CHANNEL: value}, versions
        config = self._config(namespace, parent.checkpoint["id"] if parent else None)
        metadata = {"source": "update", "step": -1, "parents": {}}
        await self._io.call(self._saver, "put", config, checkpoint, metadata, versions)

    async def read_saved(self, record: Record) -> bytes:
        for part in record.parts:
            if isinstance(part, bytes):
                self._pieces.append(("", part))
            elif block := await self._get(self._config(f"{self._namespace}/{part}")):
                self._pieces.append((part, block.checkpoint["channel_values"][_CHANNEL]))
            else:
                raise ValueError(f"the checkpointer has lost block {part} of this thread's sandbox")
        return b"".join(piece for _, piece in self._pieces)

    async def add(self, record: Record, saved: bytes) -> None:
        pieces = await self._io.compute(lambda: blocks.cut(saved, self._pieces))
        stored = {id for id, _ in self._pieces}
        for id, piece in pieces:
            # A namespace each, which pruning a thread to its latest checkpoints leaves alone.
            if id and id not in stored:
                await self._put(f"{self._namespace}/{id}", piece, None)
        fields = {**vars(record), "parts": [id or piece for id, piece in pieces]}
        await self._put(self._namespace, {"version": VERSION, **fields}, self._newest)

    async def spend_answer(self, step: str) -> None:
        """LangGraph keeps a bare `Command(resume=...)` with the step even once it is taken, and
        `invoke(None)` would take it again, as the answer to a question that nobody has seen.
        """
        config = self._config("", step)
        # It must not be written after this is.
        for seconds in patience():
            stored = await self._get(config)
            writes = (stored and stored.pending_writes) or []
            if any(write[:2] == (_NO_TASK, RESUME) and write[2] is not None for write in writes):
                await self._io.call(self._saver, "put_writes", config, [(RESUME, None)], _NO_TASK)
                return
            await self._io.sleep(seconds)
