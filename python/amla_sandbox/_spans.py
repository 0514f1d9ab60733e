"""Runs and calls as OpenTelemetry spans. It is loaded only once the program has loaded that."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

from opentelemetry import trace

from ._options import Options
from .result import ExecutionResult, Request

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
# It stands for whichever provider the program sets, now or later.
_GLOBAL_TRACER = trace.get_tracer("amla_sandbox")


class Tracing(NamedTuple):
    tracer: trace.Tracer
    shows_arguments: bool


# An adapter sets this if its framework has settings of its own.
framework_tracing: ContextVar[Tracing | None] = ContextVar("amla_tracing", default=None)


def start_run_span(options: Options) -> RunSpan | None:
    """None unless it will be recorded."""
    chosen = framework_tracing.get()
    # Many libraries load the API and set no provider. Asking in public would take a microsecond.
    if not chosen and getattr(trace, "_TRACER_PROVIDER", True) is None:
        return None
    tracer = chosen.tracer if chosen else _GLOBAL_TRACER
    span = tracer.start_span("amla.run")
    # A tracer that does nothing hands back the caller's own span.
    if not span.is_recording() or span is trace.get_current_span():
        return None
    if account := options["account"]:
        span.set_attribute("amla.account", account)
    if isinstance(thread := (options["context"] or {}).get("thread"), str):
        span.set_attribute("gen_ai.conversation.id", thread)
    is_wanted = os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event")
    shows_arguments = (chosen.shows_arguments if chosen else is_wanted) and not options["redact"]
    return RunSpan(span, Tracing(tracer, shows_arguments))


def _fail(span: trace.Span, kind: str) -> None:
    """Never with a message, which could hold the data."""
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR, kind)


class RunSpan:
    """Lasts until the run ends or pauses, so that no span waits for a person."""

    def __init__(self, span: trace.Span, tracing: Tracing) -> None:
        self._span = span
        self._tracing = tracing
        self._calls: dict[int, trace.Span] = {}

    @contextlib.contextmanager
    def calling(self, request: Request) -> Iterator[None]:
        """The call's span is the current one meanwhile, so the tool's own go under it."""
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": request.method,
            "gen_ai.tool.call.id": request.key,
        }
        if self._tracing.shows_arguments:
            attributes["gen_ai.tool.call.arguments"] = json.dumps(request.params)
        span = self._calls[request.id] = self._tracing.tracer.start_span(
            f"execute_tool {request.method}",
            trace.set_span_in_context(self._span),
            attributes=attributes,
        )
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            yield

    def end_call(self, id: int, outcome: object) -> None:
        if span := self._calls.pop(id, None):
            if isinstance(outcome, BaseException):
                _fail(span, type(outcome).__name__)
            span.end()

    def end(self, result: ExecutionResult, labels: list[str]) -> None:
        for id in list(self._calls):
            self.end_call(id, InterruptedError())
        span = self._span
        span.set_attribute("amla.exit_code", result.exit_code)
        if labels:
            span.set_attribute("amla.labels", sorted(labels))
        if result.pending:
            span.set_attribute("amla.pending", [request.key for request in result.pending])
        elif not result.success:
            _fail(span, result.limit or ("denied" if result.denied else "exit_code"))
        span.end()
