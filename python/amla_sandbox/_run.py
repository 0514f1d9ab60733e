"""One run in progress: takes the host's events, and calls the tools and the approver."""

from _contextvars import ContextVar
from sys import modules
from time import monotonic

from . import _native
from ._native import APPROVE, ASK, CALL, CONVERT, DONE, OUTCOME, PAUSED, UNWRITABLE, WAIT
from .result import PAUSE, STATUS_PAUSED, ExecutionResult, Request, ToolError, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal, Protocol

    from ._background import Background
    from ._options import Options
    from ._setup import Setup
    from ._spans import RunSpan

    # Gets a call's method, params and function, and returns what to tell its outcome.
    Tracer = Callable[[str, dict[str, Any], object], Callable[[object], object]]

    Asker = Callable[[Request], object]

    class Holder(Protocol):
        """Lets an adapter leave a call unanswered, and the run waiting, to make it again later."""

        def admit(self, id: int, action: Callable[[], None]) -> None:
            """Performs `action`, which makes a call or asks for its approval, now or later."""

        def holds(self, id: int, outcome: object) -> bool:
            """Whether this outcome of an action leaves the call unanswered."""

        def direct(self, is_idle: bool) -> Literal["advance", "wait", "stop", "cancel"]:
            """What a run that cannot compute does next. It is idle if it awaits no tool."""


_LONGEST_WAIT = 3600.0

# What a call waits for: the gate or its tool, `decide`, `step`, or `resume`.
UNDER_WAY, UNDECIDED, UNSENT, UNANSWERED = range(4)

# An adapter sets these: what its framework gave the sandbox tool, who is told of inner calls, and
# who answers a rule's question if the sandbox has no `on_ask`.
agent_context: "ContextVar[object]" = ContextVar("amla_agent_context", default=None)
call_tracer: "ContextVar[Tracer | None]" = ContextVar("amla_call_tracer", default=None)
default_asker: "ContextVar[Asker | None]" = ContextVar("amla_default_asker", default=None)

# An import statement would cost a microsecond in every run.
_span_starter: "Callable[[Options], RunSpan | None] | None" = None


def _load_spans() -> "Callable[[Options], RunSpan | None]":
    from ._spans import start_run_span

    global _span_starter
    _span_starter = start_run_span
    return start_run_span


class Call:
    """What Python must remember of a call until it is answered. Most calls need nothing."""

    __slots__ = (
        "arguments",
        "end_trace",
        "is_changed",
        "is_for_rules",
        "is_inherited",
        "request",
        "stage",
    )
    # Set once it has been past UNDER_WAY, or if it is inherited.
    request: Request

    def __init__(self) -> None:
        self.stage = UNDER_WAY
        # The objects that the tool takes in place of the JSON, if it converts its arguments.
        self.arguments: dict[str, Any] | None = None
        # Since a load, the tool's converter no longer gives the arguments that were approved.
        self.is_changed = False
        # It was handed out before a load or a fork, so it was approved and may have been made.
        self.is_inherited = False
        # It is paused at a rule's question, which comes after `approve`.
        self.is_for_rules = False
        self.end_trace: Callable[[object], object] | None = None


class Run:
    """With `by_hand`, calls are not made, but wait for `Sandbox.step` to hand them out."""

    span: "RunSpan | None" = None

    def __init__(
        self, core: _native.Core, setup: "Setup", by_hand: bool, holder: "Holder | None"
    ) -> None:
        self.core = core
        self.setup = setup
        self.by_hand = by_hand
        self.holder = None if by_hand else holder
        self.background: Background | None = None
        self.ended = self.cancelled = self.has_inherited = False
        # Why a decision could not be taken. It is raised once the run has paused again.
        self.obstacle: RuntimeError | None = None
        # By id, in the order in which they reached their stages.
        self.calls: dict[int, Call] = {}
        # How many are at each stage. Those UNDER_WAY are not counted.
        self.count_at = [0, 0, 0, 0]

    # The table of calls

    def enter(self, request: Request, stage: int) -> Call:
        """Adds a call, or moves it to another stage."""
        call = self.calls.pop(request.id, None) or Call()
        if call.stage:
            self.count_at[call.stage] -= 1
        if stage:
            self.count_at[stage] += 1
        call.request, call.stage = request, stage
        self.calls[request.id] = call
        return call

    def _settle(self, id: int, outcome: object) -> None:
        """Forgets a call that has ended."""
        if call := self.calls.pop(id, None):
            if call.stage:
                self.count_at[call.stage] -= 1
            if call.end_trace:
                call.end_trace(outcome)
            if self.span:
                self.span.end_call(id, outcome)

    def requests_at(self, stage: int) -> list[Request]:
        return [call.request for call in self.calls.values() if call.stage == stage]

    def latest_at(self, stage: int) -> Request | None:
        if self.count_at[stage]:
            for call in reversed(self.calls.values()):
                if call.stage == stage:
                    return call.request
        return None

    def hand_out(self) -> Request | None:
        """The oldest call that waits for `step`. There is seldom more than one."""
        is_alone = self.count_at[UNSENT] < 2
        request = self.latest_at(UNSENT) if is_alone else self.requests_at(UNSENT)[0]
        return request and self.enter(request, UNANSWERED).request

    def is_undecided(self, request: Request) -> bool:
        call = self.calls.get(request.id)
        return call is not None and call.stage == UNDECIDED and call.request == request

    def claim(self, request: Request | None) -> Request | None:
        """Finds a request, by default the latest, that `resume` may answer."""
        inherited = self._inherited() if self.has_inherited else ()
        if request is None:
            latest = self.latest_at(UNANSWERED)
            return self.calls[inherited[-1]].request if inherited and not latest else latest
        call = self.calls.get(request.id)
        is_open = call and (call.stage == UNANSWERED or request.id in inherited)
        return call.request if call and is_open else None

    def _inherited(self) -> list[int]:
        """The inherited calls that the gate has not refused since."""
        waiting = (event[1] for event, _ in self.core.waiting() or ())
        ids = [id for id in waiting if id in self.calls and self.calls[id].is_inherited]
        self.has_inherited = bool(ids)
        return ids

    # Going on

    def waiter(self) -> "Background":
        if self.background is None:
            from ._background import Background

            made = Background()
            # A thread that cancels may have made one meanwhile.
            self.background = self.background or made
        return self.background

    def _is_idle(self) -> bool:
        return not (self.background and self.background.is_busy())

    def cancel(self) -> None:
        self.cancelled = True
        self.core.cancel()

    def drive(self, patience: float = _LONGEST_WAIT) -> float | None:
        """Goes on until the caller is needed. If it has waited `patience` seconds for nothing, it
        returns how much longer it could.
        """
        if "opentelemetry.trace" in modules and not (self.span or self.by_hand):
            self.span = (_span_starter or _load_spans())(self.setup.options)
        while True:
            seconds = self._advance()
            if self.holder and not self.ended:
                direction = self.holder.direct(self._is_idle())
                if direction == "stop":
                    return None
                if direction == "cancel":
                    self.cancel()
                if direction != "wait":
                    continue
            if seconds is None or self.count_at[UNSENT] or self.count_at[UNANSWERED]:
                return None
            if not self.waiter().wait(min(seconds, patience)) and seconds > patience:
                return seconds - patience

    def _advance(self) -> float | None:
        """Goes on until it has ended or paused, or else returns how long it could wait."""
        functions, names = self.setup.functions, self.setup.names
        while True:
            if self.background:
                self.background.deliver()
                if stopwatch := self.background.stopwatch:
                    self.core.set_tool_time(stopwatch.longest())
            direct = functions if functions and self._calls_are_plain() else ()
            kind, id, index, method, payload, key, reasons = self.core.next(direct)
            if kind == CALL:
                if self.by_hand:
                    self.enter(Request(id, method, payload, key.hex()), UNSENT)
                    return 0
                function = functions[index] if index >= 0 else None
                call = self._call
                if self.span:
                    self.enter(Request(id, method, payload, key.hex()), UNDER_WAY)
                    call = self._call_in_span
                if self.holder:
                    self._admit(id, call, id, method, function, payload)
                else:
                    call(id, method, function, payload)
            elif kind == OUTCOME:
                self._take_outcome(id, names[index], payload)
            elif kind == UNWRITABLE:
                self._fail_unwritable(id, names[index], payload)
            elif kind == WAIT:
                return min(payload, _LONGEST_WAIT)
            elif kind == CONVERT:
                self._convert(id, index, *payload)
            elif kind in (APPROVE, ASK):
                self._seek_approval(Request(id, method, payload, key.hex(), reasons), kind == ASK)
            elif kind == PAUSED and not self._is_idle():
                return _LONGEST_WAIT
            else:
                self.ended = kind == DONE
                return None

    def _calls_are_plain(self) -> bool:
        """Whether a call is only a call of its function, with nothing to do around it."""
        if self.holder or self.by_hand or self.calls or self.setup.pool or self.span:
            return False
        return not (call_tracer.get() or (self.background and self.background.is_busy()))

    def _admit(self, id: int, action: "Callable[..., None]", *arguments: object) -> None:
        assert self.holder
        self.holder.admit(id, lambda: action(*arguments))

    def result(self) -> ExecutionResult:
        result = ExecutionResult(*self.core.result())
        if not self.ended:
            result.exit_code = STATUS_PAUSED
            if self.count_at[UNDECIDED]:
                result.pending = self.requests_at(UNDECIDED)
        return result

    def end_span(self, result: ExecutionResult) -> None:
        span, self.span = self.span, None
        if span:
            span.end(result, self.core.labels())

    def abort(self) -> None:
        if self.background:
            self.background.cancel()
        for call in reversed(self.calls.values()):
            end_trace, call.end_trace = call.end_trace, None
            if end_trace:
                end_trace(InterruptedError("the run ended before this call did"))
        self.core.watch(None)
        self.core.cancel()
        while not self.ended:
            self.ended = self.core.next(())[0] == DONE

    # Calling a tool

    def _convert(self, id: int, index: int, params: "dict[str, Any]", seconds: float) -> None:
        from ._values import write_arguments

        convert, deadline = self.setup.converter(index), monotonic() + seconds
        try:
            arguments = convert(params)
            checked = write_arguments(arguments, deadline)
        except Exception as error:
            from ._failures import converter_raised

            converter_raised(self.core, id, self.setup.names[index], error)
        else:
            self.calls[id] = call = Call()
            call.arguments = arguments
            self.core.convert(id, checked)

    def _call_in_span(
        self, id: int, method: str, function: "Callable[..., Any] | None", params: "dict[str, Any]"
    ) -> None:
        assert self.span
        with self.span.calling(self.calls[id].request):
            self._call(id, method, function, params)

    def _call(
        self, id: int, method: str, function: "Callable[..., Any] | None", params: "dict[str, Any]"
    ) -> None:
        setup = self.setup
        value: object
        if tracer := call_tracer.get():
            end_trace = tracer(method, params, function)
            self.enter(Request(id, method, params), UNDER_WAY).end_trace = end_trace
        if self.calls and (call := self.calls.get(id)):
            if call.is_changed:
                self._turn_down(id, is_changed=True)
                return
            if call.arguments is not None:
                params = call.arguments
        if not (function or setup.handler):
            self._turn_down(id, is_changed=False)
            return
        try:
            if setup.pool:
                value = self.waiter().in_thread(setup.pool, setup.call, function, method, params)
            else:
                value = setup.call(function, method, params)
        except Exception as error:
            value = error
        self._take_outcome(id, method, value)

    def _turn_down(self, id: int, is_changed: bool) -> None:
        from ._failures import not_called

        error = ToolError("the tool was not called")
        self._settle(id, error)
        if self.holder:
            self.holder.holds(id, error)
        not_called(self.core, id, is_changed)

    def _take_outcome(self, id: int, method: str, value: object) -> None:
        if hasattr(value, "__await__"):
            self.waiter().start(value, lambda outcome: self.answer(id, method, outcome))
        else:
            self.answer(id, method, value)

    def answer(self, id: int, method: str, value: object) -> None:
        """`value` is the tool's result, or what it raised."""
        if self.calls:
            self._settle(id, value)
        if self.holder and self.holder.holds(id, value):
            return
        if isinstance(value, BaseException):
            from ._failures import tool_raised

            tool_raised(self.core, id, method, value)
            return
        try:
            self.core.answer(
                id, bytes(value) if isinstance(value, (bytearray, memoryview)) else value
            )
        except Exception as error:
            self._fail_unwritable(id, method, error)

    def _fail_unwritable(self, id: int, method: str, error: Exception) -> None:
        from ._failures import result_unwritable

        result_unwritable(self.core, id, method, error)

    # Approval

    def _seek_approval(self, request: Request, is_for_rules: bool) -> None:
        if not self.holder:
            self._ask(request, is_for_rules)
        elif request.id in self.calls and self.calls[request.id].is_inherited:
            self.core.decide(request.id, True, None, None, True)
        else:
            self._admit(request.id, self._ask, request, is_for_rules)

    def ask_again(self) -> None:
        for request in self.requests_at(UNDECIDED):
            self._seek_approval(request, self.enter(request, UNDER_WAY).is_for_rules)

    def _ask(self, request: Request, is_for_rules: bool) -> None:
        def take(verdict: object) -> None:
            self._take_verdict(request, verdict, is_for_rules)

        approver = self.setup.approve
        if is_for_rules:
            approver = self.setup.options["on_ask"] or default_asker.get()
        try:
            verdict = approver(request) if approver else PAUSE
        except Exception as error:
            verdict = error
        if hasattr(verdict, "__await__"):
            self.waiter().start(verdict, take)
        else:
            take(verdict)

    def _take_verdict(self, request: Request, verdict: object, is_for_rules: bool) -> None:
        if self.holder and self.holder.holds(request.id, verdict):
            return
        if isinstance(verdict, BaseException):
            from ._failures import approver_raised

            approver_raised(request.method, verdict)
        if verdict is PAUSE:
            self.enter(request, UNDECIDED).is_for_rules = is_for_rules
        elif isinstance(verdict, Verdict):
            self.decide(request, verdict.allow, verdict.by, verdict.reason, answers_rules=False)
        else:
            self.decide(request, verdict is True, None, None, answers_rules=False)

    def decide(
        self, request: Request, allow: bool, by: str | None, reason: str | None, answers_rules: bool
    ) -> None:
        try:
            self.core.decide(request.id, allow, by, reason, answers_rules)
        except RuntimeError as error:
            self.obstacle = error
            if not self.is_undecided(request):
                self.enter(request, UNDECIDED)
            return
        if not allow:
            self._settle(request.id, None)
        elif request.id in self.calls:
            self.enter(request, UNDER_WAY)
