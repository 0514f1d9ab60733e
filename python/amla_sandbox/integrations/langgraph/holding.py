"""A sandbox whose run is kept, not ended, when a tool or `approve` calls `interrupt`.

LangGraph runs an interrupted node again from its start. Running the script again would repeat its
earlier calls, so it is saved where it stands, and only the call that asked is made again.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from langgraph.errors import GraphInterrupt

from ..._run import Run
from ..._setup import Setup
from ..._state import note_lost, take_over_calls
from ...result import ExecutionResult, Request
from ...sandbox import Sandbox


class HoldingRun(Run):
    def __init__(self, sandbox: HoldingSandbox) -> None:
        super().__init__(sandbox, by_hand=False)
        self._count_answers = sandbox.count_answers or int
        # The first interrupt, with its call's id.
        self.interrupt: tuple[int, GraphInterrupt] | None = None
        # For each call, how many answers the task had had when it began.
        self.answers_before: dict[int, int] = {}
        self.were_approved: set[int] = set()
        # LangGraph gives an answer to whoever asks next, so other calls wait for this one.
        self.first: int | None = None
        self._postponed: list[Callable[[], None]] = []

    def advance(self) -> float | None:
        seconds = super().advance()
        is_idle = not (self.background and self.background.is_busy())
        if self.ended:
            return None
        if self.interrupt:
            return None if is_idle else seconds
        if self.first is not None and is_idle:
            self.cancel()  # The gate no longer allows the call that the answer is for.
            return super().advance()
        if self.first is None and self._postponed:
            postponed, self._postponed = self._postponed, []
            for action in postponed:
                action()
            return self.advance()
        return seconds

    def _in_turn(self, id: int, action: Callable[[], None]) -> None:
        if self.first not in (None, id):
            self._postponed.append(partial(self._in_turn, id, action))
            return
        if self.first is None:
            self.answers_before[id] = self._count_answers()
        action()

    def _is_held(self, id: int, outcome: object) -> bool:
        if isinstance(outcome, GraphInterrupt):
            self.interrupt = self.interrupt or (id, outcome)
        elif id == self.first:
            self.first = None
        return isinstance(outcome, GraphInterrupt)

    def _call(self, id: int, *call: Any) -> None:
        self._in_turn(id, partial(super()._call, id, *call))

    def answer(self, id: int, method: str, value: object) -> None:
        if not self._is_held(id, value):
            super().answer(id, method, value)
        elif end_span := self.traced.pop(id, None):
            end_span(value)

    def _ask(self, request: Request) -> None:
        if request.id in self.were_approved:
            self.core.decide(request.id, True)
        else:
            self._in_turn(request.id, partial(super()._ask, request))

    def _take_verdict(self, request: Request, verdict: object) -> None:
        if not self._is_held(request.id, verdict):
            super()._take_verdict(request, verdict)

    def ask_again(self) -> None:
        undecided, self.undecided = self.undecided, {}
        for request in undecided.values():
            self._ask(request)


class HoldingSandbox(Sandbox):
    # How many interrupts the graph's task has had answered. Where none can be, none is held.
    count_answers: Callable[[], int] | None = None

    def _new_run(self, by_hand: bool) -> Run:
        run = super()._new_run(by_hand)
        self._run = HoldingRun(self) if self.count_answers and not by_hand else run
        return self._run

    def fill(self, saved: bytes, keep_budgets: bool) -> None:
        """As `load`. Every call that was out when a HoldingRun was saved is still to be made."""
        setup = self._setup
        _, lost, has_result = self._core.load(saved, setup.grant if keep_budgets else None)
        note_lost(self, lost)
        waiting = self._core.waiting()
        if waiting is None:
            self._result = ExecutionResult(*self._core.result()) if has_result else None
            return
        self._run = run = HoldingRun(self)
        run.were_approved = set(take_over_calls(run, waiting, will_call=True))
        self._result = run.result()

    def _turn_for(self, first: int, answers: int) -> HoldingRun:
        self._take_turn()
        run = self._run
        assert isinstance(run, HoldingRun)
        run.first, run.answers_before[first] = first, answers
        return run

    def go_on(self, first: int, answers: int) -> ExecutionResult:
        """Continues a run that call `first` interrupted."""
        run = self._turn_for(first, answers)
        return self._drive(run, run.ask_again)

    async def ago_on(self, first: int, answers: int) -> ExecutionResult:
        run = self._turn_for(first, answers)
        return await self._adrive(run, run.ask_again)


def blank_like(template: Sandbox) -> HoldingSandbox:
    """With the template's options and audit trail. Its budgets are new, but for a token's."""
    setup: Setup = copy.copy(template._setup)
    options = setup.options
    setup.authorize(options["pca"], options["trusted_authorities"], options["capabilities"])
    for capabilities in setup.delegations:
        setup.narrow(capabilities)
    return object.__new__(HoldingSandbox)._open(setup)


def start_from(template: Sandbox, share_budgets: bool) -> HoldingSandbox:
    with template.fork() as fork:
        fork.cancel()
        if share_budgets:
            return object.__new__(HoldingSandbox)._open(template._setup, fork._core.fork())
        sandbox = blank_like(template)
        sandbox.fill(fork.save(), keep_budgets=False)
        return sandbox
