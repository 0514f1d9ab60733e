"""Keeping a run, rather than ending it, when a tool or `approve` calls `interrupt`.

LangGraph runs an interrupted node again from its start. Running the script again would repeat its
earlier calls, so it is saved where it stands, and only the call that asked is made again.
"""

from __future__ import annotations

from collections.abc import Callable, Sized
from typing import Literal

from langgraph.errors import GraphInterrupt


class InterruptHolder:
    """The `Sandbox.holder` for one run of one task of the graph.

    answers: LangGraph's list of the answers that the task has taken, which grows as it takes more.
    """

    def __init__(self, answers: Sized) -> None:
        self._answers = answers
        # The first interrupt that was raised, and the id of the call that raised it.
        self.interrupt: tuple[int, GraphInterrupt] | None = None
        # For each call, how many answers the task had taken when the call began.
        self.answers_before: dict[int, int] = {}
        # The call that is being made again. LangGraph gives the person's answer to the next code
        # that calls `interrupt`, so all other calls are postponed until this one has ended.
        self._resumed: int | None = None
        self._postponed: list[tuple[int, Callable[[], None]]] = []

    def resume(self, id: int, answers_before: int) -> None:
        """Lets the call that was interrupted go first."""
        self._resumed, self.answers_before[id] = id, answers_before

    def admit(self, id: int, action: Callable[[], None]) -> None:
        if self._resumed not in (None, id):
            self._postponed.append((id, action))
            return
        if self._resumed is None:
            self.answers_before[id] = len(self._answers)
        action()

    def holds(self, id: int, outcome: object) -> bool:
        if isinstance(outcome, GraphInterrupt):
            self.interrupt = self.interrupt or (id, outcome)
            return True
        if id == self._resumed:
            self._resumed = None
        return False

    def direct(self, is_idle: bool) -> Literal["advance", "wait", "stop", "cancel"]:
        if self.interrupt:
            # Tools that are running must end before the sandbox is saved.
            return "stop" if is_idle else "wait"
        if self._resumed is not None:
            # If nothing runs, the gate has refused the resumed call this time. The answer would
            # then go to another call, so the run must not go on.
            return "cancel" if is_idle else "wait"
        postponed, self._postponed = self._postponed, []
        for id, action in postponed:
            self.admit(id, action)
        return "advance" if postponed else "wait"
