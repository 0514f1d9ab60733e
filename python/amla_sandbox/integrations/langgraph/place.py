"""Where in a graph the present code runs.

This file alone reads LangGraph's private settings. Its public `Runtime` has a task's ids, but not
the checkpointer, the root graph's step, the durability or the answers that a task has taken.
"""

from __future__ import annotations

import dataclasses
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

    @classmethod
    def current(cls) -> Place:
        settings = ensure_config()["configurable"]
        thread_id = settings.get("thread_id")
        place = cls(None if thread_id is None else str(thread_id))
        place.step = next(iter(settings.get("checkpoint_map", {}).values()), "")
        place.run = getattr(settings.get("__pregel_runtime"), "control", None)
        saver = settings.get(CONFIG_KEY_CHECKPOINTER)
        if isinstance(saver, BaseCheckpointSaver) and thread_id is not None:
            place.saver, place.task = saver, settings["checkpoint_ns"]
            place.step_is_stored = settings.get("__pregel_durability") != "exit"
            place.answered_by_id = "__pregel_resume_map" in settings
            place.answers = settings["__pregel_scratchpad"].resume
        return place
