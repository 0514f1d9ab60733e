"""Where in a graph the present code runs.

This file alone reads LangGraph's private settings. Its public `Runtime` has a task's ids, but not
the checkpointer, the root graph's step, the durability, the answers that a task has taken
or the state.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from langchain_core.runnables.config import ensure_config
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER


@dataclasses.dataclass
class Place:
    thread_id: str | None = None
    saver: BaseCheckpointSaver[Any] | None = None
    step: str = ""
    step_is_stored: bool = True
    task: str = ""
    answered_by_id: bool = False
    # An object that one run of a graph shares with its subgraphs alone; None outside a graph.
    run: object = None
    # LangGraph's own list, which grows as the task takes answers.
    answers: list[object] = dataclasses.field(default_factory=list)

    # In a subgraph or a subagent, whose "user" may be a model.
    is_nested: bool = False
    _read: Callable[[str], object] | None = None

    def messages(self) -> list[object]:
        """Those of the graph's state, if it has any."""
        try:
            found = self._read("messages") if self._read else None
        except KeyError:
            return []
        return found if isinstance(found, list) else []

    @classmethod
    def current(cls) -> Place:
        settings = ensure_config()["configurable"]
        thread_id = settings.get("thread_id")
        place = cls(None if thread_id is None else str(thread_id))
        place.step = next(iter(settings.get("checkpoint_map", {}).values()), "")
        place.run = getattr(settings.get("__pregel_runtime"), "control", None)
        place.is_nested = "|" in settings.get("checkpoint_ns", "")
        place._read = settings.get("__pregel_read")
        saver = settings.get(CONFIG_KEY_CHECKPOINTER)
        if isinstance(saver, BaseCheckpointSaver) and thread_id is not None:
            place.saver, place.task = saver, settings["checkpoint_ns"]
            place.step_is_stored = settings.get("__pregel_durability") != "exit"
            place.answered_by_id = "__pregel_resume_map" in settings
            place.answers = settings["__pregel_scratchpad"].resume
        return place
