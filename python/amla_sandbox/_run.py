"""One run in progress: takes the host's events, and calls the tools and the approver."""

from _contextvars import ContextVar

from . import _native
from .result import PAUSE, STATUS_PAUSED, ExecutionResult, Request, ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._background import Background
    from .sandbox import Sandbox

    # Gets a call's method, params and function, and returns what to tell its outcome.
    Tracer = Callable[[str, dict[str, Any], object], Callable[[object], object]]

DONE, CALL, CONVERT, APPROVE, WAIT, PAUSED, OUTCOME, UNWRITABLE = range(8)
FAILED, BAD_ARGUMENTS = 3, 4
_LONGEST_WAIT = 3600.0

# A framework's way of suspending its own work: these leave `run` instead of reaching the script.
# By name, so that they pass whether or not an adapter has been loaded.
passing_exceptions = {
    "langgraph.errors.GraphBubbleUp",
    "pydantic_ai.exceptions.ApprovalRequired",
    "pydantic_ai.exceptions.CallDeferred",
}
# An adapter sets these: what its framework gave the sandbox tool, and who is told of inner calls.
agent_context: "ContextVar[object]" = ContextVar("amla_agent_context", default=None)
call_tracer: "ContextVar[Tracer | None]" = ContextVar("amla_call_tracer", default=None)


def plain(value: object) -> object:
    from ._values import plain

    return plain(value)


def _log(message: str, name: str, error: BaseException) -> None:
    import logging

    logging.getLogger("amla_sandbox").error(message, name, exc_info=error)


def _let_pass(error: BaseException) -> None:
    bases = {f"{base.__module__}.{base.__name__}" for base in type(error).__mro__}
    if isinstance(error, KeyboardInterrupt | SystemExit) or bases & passing_exceptions:
        raise error


class Run:
    """With `by_hand`, calls are not made but queued in `unsent`, for `Sandbox.step`."""

    def __init__(self, sandbox: "Sandbox", by_hand: bool) -> None:
        self.core = sandbox._core
        self.setup = sandbox._setup
        self.by_hand = by_hand
        self.background: Background | None = None
        self.converted: dict[int, dict[str, Any] | None] = {}
        self.undecided: dict[int, Request] = {}
        self.unsent: list[Request] = []
        self.unanswered: dict[int, Request] = {}
        # Calls that had been handed out before a load, and that `resume` may answer at once.
        self.inherited: dict[int, Request] = {}
        self.traced: dict[int, Callable[[object], object]] = {}
        self.ended = False
        self.cancelled = False

    def waiter(self) -> "Background":
        if self.background is None:
            from ._background import Background

            made = Background()
            # A thread that cancels may have made one meanwhile.
            self.background = self.background or made
        return self.background

    def cancel(self) -> None:
        self.cancelled = True
        self.core.cancel()

    def drive(self, patience: float = _LONGEST_WAIT) -> float | None:
        """Goes on until the caller is needed. If it has waited `patience` seconds for nothing, it
        returns how much longer it could.
        """
        while (seconds := self.advance()) is not None and not (self.unsent or self.unanswered):
            if not self.waiter().wait(min(seconds, patience)) and seconds > patience:
                return seconds - patience
        return None

    def advance(self) -> float | None:
        """Goes on until it has ended or paused, or else returns how long it could wait."""
        functions, names = self.setup.functions, self.setup.names
        while True:
            if self.background:
                self.background.deliver()
            direct = functions if functions and self._calls_are_plain() else ()
            kind, id, index, method, payload = self.core.next(direct)
            if kind == CALL:
                if self.by_hand:
                    self.unsent.append(Request(id, method, payload))
                    return 0
                self._call(id, method, functions[index] if index >= 0 else None, payload)
            elif kind == OUTCOME:
                self._take_outcome(id, names[index], payload)
            elif kind == UNWRITABLE:
                self._fail_unwritable(id, names[index], payload)
            elif kind == WAIT:
                return min(payload, _LONGEST_WAIT)
            elif kind == CONVERT:
                self._convert(id, index, payload)
            elif kind == APPROVE:
                self._ask(Request(id, method, payload))
            elif kind == PAUSED and self.background and self.background.is_busy():
                return _LONGEST_WAIT
            else:
                self.ended = kind == DONE
                return None

    def _calls_are_plain(self) -> bool:
        """Whether a call is only a call of its function, with nothing to do around it."""
        if type(self) is not Run or self.by_hand or self.converted or self.setup.tool_threads:
            return False
        return not (call_tracer.get() or (self.background and self.background.is_busy()))

    def claim(self, request: Request | None) -> Request | None:
        """Takes a request, by default the latest, off those that wait for an answer."""
        if self.inherited:
            waiting = {event[1] for event, _ in self.core.waiting() or ()}
            self.inherited = {id: r for id, r in self.inherited.items() if id in waiting}
        request = request or next(reversed((self.unanswered or self.inherited).values()), None)
        if request is None:
            return None
        if inherited := self.inherited.pop(request.id, None):
            self.unsent = [other for other in self.unsent if other.id != request.id]
            self.undecided.pop(request.id, None)
        return self.unanswered.pop(request.id, inherited)

    def result(self) -> ExecutionResult:
        result = ExecutionResult(*self.core.result())
        if not self.ended:
            result.exit_code = STATUS_PAUSED
            result.pending = list(self.undecided.values())
        return result

    def abort(self) -> None:
        if self.background:
            self.background.cancel()
        while self.traced:
            self.traced.popitem()[1](InterruptedError("the run ended before this call did"))
        self.core.watch(None)
        self.core.cancel()
        while not self.ended:
            self.ended = self.core.next(())[0] == DONE

    def _convert(self, id: int, index: int, params: "dict[str, Any]") -> None:
        convert = self.setup.converter(index)
        try:
            arguments = convert(params)
            checked = _native.dumps(arguments, plain)
        except Exception as error:
            is_about_value = isinstance(error, ValueError | TypeError | ToolError)
            if not is_about_value:
                _log("converting the arguments of %s failed", self.setup.names[index], error)
            text = str(error) if is_about_value else type(error).__name__
            self.core.fail(id, BAD_ARGUMENTS, text.encode(errors="replace"))
        else:
            self.converted[id] = arguments
            self.core.convert(id, checked)

    def _call(
        self, id: int, method: str, function: "Callable[..., Any] | None", params: "dict[str, Any]"
    ) -> None:
        setup = self.setup
        value: object
        if tracer := call_tracer.get():
            self.traced[id] = tracer(method, params, function)
        if self.converted:
            arguments = self.converted.pop(id, params)
            if arguments is None:
                why = f"{method} was not called: it no longer takes the arguments as approved"
                self.core.fail(id, BAD_ARGUMENTS, why)
                return
            params = arguments
        try:
            if setup.tool_threads:
                value = self.waiter().in_thread(setup, function, method, params)
            else:
                value = setup.call(function, method, params)
        except Exception as error:
            value = error
        self._take_outcome(id, method, value)

    def _take_outcome(self, id: int, method: str, value: object) -> None:
        if hasattr(value, "__await__"):
            self.waiter().start(value, lambda outcome: self.answer(id, method, outcome))
        else:
            self.answer(id, method, value)

    def answer(self, id: int, method: str, value: object) -> None:
        """`value` is the tool's result, or what it raised."""
        if self.traced and id in self.traced:
            self.traced.pop(id)(value)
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
            self.core.fail(id, FAILED, f"{method} ran, but its result is past the memory limit")
        else:
            _log("the result of %s is not JSON", method, error)
            self.core.fail(id, FAILED, f"{method} ran, but its result cannot be written as JSON")

    def _fail(self, id: int, method: str, error: BaseException) -> None:
        _let_pass(error)
        if not isinstance(error, ToolError):
            _log("the tool %s failed", method, error)
        text = f"{method} raised {type(error).__name__}"
        try:
            text = str(error) if isinstance(error, ToolError) else text
        except Exception as unprintable:
            _log("the error from %s has no text", method, unprintable)
        self.core.fail(id, FAILED, text.encode(errors="replace"))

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
        if isinstance(verdict, BaseException):
            _let_pass(verdict)
            _log("approve failed for %s, so the call is refused", request.method, verdict)
        if verdict is PAUSE:
            self.undecided[request.id] = request
        else:
            self.core.decide(request.id, verdict is True)
