"""One run in progress: takes the host's events, and calls the tools and the approver."""

from _contextvars import ContextVar

from . import _abi, _native
from ._abi import APPROVE, CALL, CONVERT, DONE, PAUSED, WAIT
from ._native import EVENT_OUTCOME, EVENT_UNWRITABLE
from ._runtime import plain
from .result import PAUSE, STATUS_PAUSED, ExecutionResult, Request, ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal, Protocol

    from ._background import Background
    from ._setup import Setup

    # Gets a call's method, params and function, and returns what to tell its outcome.
    Tracer = Callable[[str, dict[str, Any], object], Callable[[object], object]]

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

# An adapter sets these: what its framework gave the sandbox tool, and who is told of inner calls.
agent_context: "ContextVar[object]" = ContextVar("amla_agent_context", default=None)
call_tracer: "ContextVar[Tracer | None]" = ContextVar("amla_call_tracer", default=None)


def _log(message: str, name: str, error: BaseException) -> None:
    import logging

    logging.getLogger("amla_sandbox").error(message, name, exc_info=error)


def _text_of(error: ToolError, method: str) -> bytes | None:
    try:
        return str(error).encode(errors="replace")
    except Exception as unprintable:
        _log("the error from %s has no text", method, unprintable)
        return None


def _let_pass(error: BaseException) -> None:
    from .integrations.suspensions import is_suspension

    if isinstance(error, KeyboardInterrupt | SystemExit) or is_suspension(error):
        raise error


class Call:
    """What Python must remember of a call until it is answered. Most calls need nothing."""

    request: Request
    stage = UNDER_WAY
    # The objects that the tool takes in place of the JSON, if it converts its arguments.
    arguments: "dict[str, Any] | None" = None
    # Since a load, the tool's converter no longer gives the arguments that were approved.
    is_changed = False
    # It was handed out before a load or a fork, so it was approved and may have been made.
    is_inherited = False
    end_trace: "Callable[[object], object] | None" = None


class Run:
    """With `by_hand`, calls are not made, but wait for `Sandbox.step` to hand them out."""

    background: "Background | None" = None
    ended = False
    cancelled = False
    # Some of its calls may still be inherited.
    has_inherited = False
    # Why a decision could not be taken. It is raised once the run has paused again.
    obstacle: RuntimeError | None = None

    def __init__(
        self, core: _native.Core, setup: "Setup", by_hand: bool, holder: "Holder | None"
    ) -> None:
        self.core = core
        self.setup = setup
        self.by_hand = by_hand
        self.holder = None if by_hand else holder
        # By id, in the order in which they reached their stages.
        self.calls: dict[int, Call] = {}
        self.count_at = [0, 0, 0, 0]

    # The table of calls

    def enter(self, request: Request, stage: int) -> Call:
        """Adds a call, or moves it to another stage."""
        call = self._remove(request.id) or Call()
        call.request, call.stage = request, stage
        self.calls[request.id] = call
        self.count_at[stage] += 1
        return call

    def _remove(self, id: int) -> Call | None:
        if call := self.calls.pop(id, None):
            self.count_at[call.stage] -= 1
        return call

    def requests_at(self, stage: int, most: int | None = None) -> list[Request]:
        """The latest to have reached a stage, oldest first."""
        count = min(self.count_at[stage], most or len(self.calls))
        found: list[Request] = []
        for call in reversed(self.calls.values()):
            if len(found) == count:
                break
            if call.stage == stage:
                found.append(call.request)
        return found[::-1]

    def is_undecided(self, request: Request) -> bool:
        call = self.calls.get(request.id)
        return call is not None and call.stage == UNDECIDED and call.request == request

    def needs_caller(self) -> bool:
        return self.count_at[UNSENT] + self.count_at[UNANSWERED] > 0

    def claim(self, request: Request | None) -> Request | None:
        """Finds a request, by default the latest, that `resume` may answer."""
        inherited = self._inherited() if self.has_inherited else []
        if request is None:
            latest = self.requests_at(UNANSWERED, most=1)
            return latest[0] if latest else self.calls[inherited[-1]].request if inherited else None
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
            if seconds is None or (self.by_hand and self.needs_caller()):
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
            kind, id, index, method, payload, key = self.core.next(direct)
            if kind == CALL:
                if self.by_hand:
                    self.enter(Request(id, method, payload, key.hex()), UNSENT)
                    return 0
                function = functions[index] if index >= 0 else None
                if self.holder:
                    self._admit(id, self._call, id, method, function, payload)
                else:
                    self._call(id, method, function, payload)
            elif kind == EVENT_OUTCOME:
                self._take_outcome(id, names[index], payload)
            elif kind == EVENT_UNWRITABLE:
                self._fail_unwritable(id, names[index], payload)
            elif kind == WAIT:
                return min(payload, _LONGEST_WAIT)
            elif kind == CONVERT:
                self._convert(Request(id, method, payload), index)
            elif kind == APPROVE:
                self._seek_approval(Request(id, method, payload, key.hex()))
            elif kind == PAUSED and not self._is_idle():
                return _LONGEST_WAIT
            else:
                self.ended = kind == DONE
                return None

    def _calls_are_plain(self) -> bool:
        """Whether a call is only a call of its function, with nothing to do around it."""
        if self.holder or self.by_hand or self.calls or self.setup.pool:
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

    def abort(self) -> None:
        if self.background:
            self.background.cancel()
        for call in reversed(self.calls.values()):
            _end_trace(call, InterruptedError("the run ended before this call did"))
        self.core.watch(None)
        self.core.cancel()
        while not self.ended:
            self.ended = self.core.next(())[0] == DONE

    # Calling a tool

    def _convert(self, request: Request, index: int) -> None:
        convert = self.setup.converter(index)
        try:
            arguments = convert(request.params)
            checked = _native.dumps(arguments, plain)
        except Exception as error:
            is_about_value = isinstance(error, ValueError | TypeError | ToolError)
            if not is_about_value:
                _log("converting the arguments of %s failed", self.setup.names[index], error)
            text = str(error) if is_about_value else type(error).__name__
            self.core.refuse(request.id, _abi.OUTCOME_BAD_ARGUMENTS, text.encode(errors="replace"))
        else:
            self.enter(request, UNDER_WAY).arguments = arguments
            self.core.convert(request.id, checked)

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
                self._turn_down(id, _abi.FAILURE_CHANGED)
                return
            if call.arguments is not None:
                params = call.arguments
        if not (function or setup.handler):
            self._turn_down(id, _abi.FAILURE_NO_FUNCTION)
            return
        try:
            if setup.pool:
                value = self.waiter().in_thread(setup.pool, setup.call, function, method, params)
            else:
                value = setup.call(function, method, params)
        except Exception as error:
            value = error
        self._take_outcome(id, method, value)

    def _turn_down(self, id: int, failure: int) -> None:
        self._settle(id, ToolError("the tool was not called"))
        self.core.fail(id, failure)

    def _settle(self, id: int, outcome: object) -> bool:
        """Forgets a call that has ended. False if it is held, and so is not to be answered."""
        if call := self._remove(id):
            _end_trace(call, outcome)
        return not (self.holder and self.holder.holds(id, outcome))

    def _take_outcome(self, id: int, method: str, value: object) -> None:
        if hasattr(value, "__await__"):
            self.waiter().start(value, lambda outcome: self.answer(id, method, outcome))
        else:
            self.answer(id, method, value)

    def answer(self, id: int, method: str, value: object) -> None:
        """`value` is the tool's result, or what it raised."""
        if (self.calls or self.holder) and not self._settle(id, value):
            return
        if isinstance(value, BaseException):
            self._fail(id, method, value)
            return
        try:
            self.core.answer(
                id, bytes(value) if isinstance(value, (bytearray, memoryview)) else value
            )
        except Exception as error:
            self._fail_unwritable(id, method, error)

    def _fail_unwritable(self, id: int, method: str, error: Exception) -> None:
        if isinstance(error, MemoryError):
            self.core.fail(id, _abi.FAILURE_TOO_LARGE)
        else:
            _log("the result of %s is not JSON", method, error)
            self.core.fail(id, _abi.FAILURE_NOT_JSON)

    def _fail(self, id: int, method: str, error: BaseException) -> None:
        _let_pass(error)
        if not isinstance(error, ToolError):
            _log("the tool %s failed", method, error)
        elif (text := _text_of(error, method)) is not None:
            self.core.refuse(id, _abi.OUTCOME_FAILED, text)
            return
        self.core.fail(id, _abi.FAILURE_RAISED, type(error).__name__)

    # Approval

    def _seek_approval(self, request: Request) -> None:
        if not self.holder:
            self._ask(request)
        elif request.id in self.calls and self.calls[request.id].is_inherited:
            self.core.decide(request.id, True, None, None)
        else:
            self._admit(request.id, self._ask, request)

    def ask_again(self) -> None:
        for request in self.requests_at(UNDECIDED):
            self.enter(request, UNDER_WAY)
            self._seek_approval(request)

    def _ask(self, request: Request) -> None:
        assert self.setup.approve
        try:
            verdict = self.setup.approve(request)
        except Exception as error:
            verdict = error
        if hasattr(verdict, "__await__"):
            self.waiter().start(verdict, lambda outcome: self._take_verdict(request, outcome))
        else:
            self._take_verdict(request, verdict)

    def _take_verdict(self, request: Request, verdict: object) -> None:
        if self.holder and self.holder.holds(request.id, verdict):
            return
        if isinstance(verdict, BaseException):
            _let_pass(verdict)
            _log("approve failed for %s, so the call is refused", request.method, verdict)
        if verdict is PAUSE:
            self.enter(request, UNDECIDED)
        else:
            self.decide(request, verdict is True)

    def decide(
        self, request: Request, allow: bool, by: str | None = None, reason: str | None = None
    ) -> None:
        try:
            self.core.decide(request.id, allow, by, reason)
        except RuntimeError as error:
            self.obstacle = error
            if not self.is_undecided(request):
                self.enter(request, UNDECIDED)
            return
        if not allow:
            self._remove(request.id)
        elif request.id in self.calls:
            self.enter(request, UNDER_WAY)


def _end_trace(call: Call, outcome: object) -> None:
    end_trace, call.end_trace = call.end_trace, None
    if end_trace:
        end_trace(outcome)
