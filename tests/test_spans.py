"""Runs and calls as OpenTelemetry spans."""

import asyncio
import subprocess
import sys

import pytest

from amla_sandbox import Ask, Label, Limits, Sandbox, ToolError

pytest.importorskip("opentelemetry.sdk")

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


class Traces:
    def __init__(self):
        self.exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = provider.get_tracer("test")
        self.span = self.tracer.start_as_current_span

    def named(self, name):
        return [span for span in self.exporter.get_finished_spans() if span.name == name]

    def paths(self):
        spans = {span.context.span_id: span for span in self.exporter.get_finished_spans()}

        def path(span):
            return (path(spans[span.parent.span_id]) + " > " if span.parent else "") + span.name

        return sorted(map(path, spans.values()))


@pytest.fixture
def traces(monkeypatch):
    """A process's provider can be set only once, so that is left to one test's subprocess."""
    traces = Traces()
    monkeypatch.setattr("amla_sandbox._spans._GLOBAL_TRACER", traces.tracer)
    monkeypatch.setattr("opentelemetry.trace._TRACER_PROVIDER", TracerProvider())
    return traces


def pay(card: str = ""):
    if card == "stolen":
        raise ToolError("stolen is not a card")


@pytest.mark.parametrize("options", [{}, {"tool_threads": 2}])
@pytest.mark.parametrize("is_async", [False, True])
def test_calls_go_under_their_run_and_a_tools_own_under_them(traces, is_async, options):
    def read():
        with traces.span("query"):
            return 1

    async def fetch():
        await asyncio.sleep(0)
        with traces.span("request"):
            return 2

    sandbox, script = Sandbox(tools=[read, fetch], **options), "tool fetch & tool read; wait"
    with traces.span("caller"):
        assert (asyncio.run(sandbox.arun(script)) if is_async else sandbox.run(script)).success
    calls = ["fetch", "fetch > request", "read", "read > query"]
    inner = [f"caller > amla.run > execute_tool {call}" for call in calls]
    assert traces.paths() == ["caller", "caller > amla.run", *inner]


def test_no_data_is_shown_unless_it_is_asked_for(traces, monkeypatch):
    Sandbox(tools=[pay]).run("tool pay --card stolen")
    assert "stolen" not in "".join(span.to_json() for span in traces.exporter.get_finished_spans())
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    for redact in [], ["card"]:
        Sandbox(tools=[pay], redact=redact).run("tool pay --card 4242")
    failed, shown, redacted = (span.attributes for span in traces.named("execute_tool pay"))
    assert failed["error.type"] == "ToolError" and "gen_ai.tool.call.arguments" not in redacted
    assert shown["gen_ai.tool.call.arguments"] == '{"card": "4242"}'


def test_a_pause_ends_the_span_and_the_key_joins_the_next(traces):
    identity = {"account": "ada", "context": {"thread": "t-9"}}
    sandbox = Sandbox(tools=[pay], rules=[Ask("pay"), Label("pay", "paid")], **identity)
    [request] = sandbox.run("tool pay").pending
    [paused] = traces.named("amla.run")
    assert paused.status.is_ok and paused.attributes["amla.pending"] == (request.key,)
    sandbox.decide(request, True)
    assert traces.named("execute_tool pay")[0].attributes["gen_ai.tool.call.id"] == request.key
    assert dict(traces.named("amla.run")[1].attributes) == {
        "amla.account": "ada",
        "gen_ai.conversation.id": "t-9",
        "amla.exit_code": 0,
        "amla.labels": ("paid",),
    }


def test_a_run_that_fails_says_why_and_leaves_no_span_open(traces):
    async def hang():
        await asyncio.Event().wait()

    def interrupt():
        raise KeyboardInterrupt

    Sandbox(capabilities=[]).run("tool pay")
    Sandbox(tools=[hang], limits=Limits(timeout=0.05)).run("tool hang & while :; do :; done")
    with pytest.raises(KeyboardInterrupt):
        Sandbox(tools=[interrupt]).run("tool interrupt")
    kinds = [span.attributes["error.type"] for span in traces.named("amla.run")]
    assert kinds == ["denied", "timeout", "cancelled"]
    assert traces.named("execute_tool hang") and traces.named("execute_tool interrupt")


def test_it_is_loaded_only_by_the_program_and_follows_its_provider():
    code = """import sys, amla_sandbox
sandbox = amla_sandbox.Sandbox(tools={"f": lambda: 1})
sandbox.run("tool f")
assert "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
sandbox.run("tool f")
trace.set_tracer_provider(provider := TracerProvider())
exporter = export.ConsoleSpanExporter(formatter=lambda span: span.name + ";")
provider.add_span_processor(export.SimpleSpanProcessor(exporter))
sandbox.run("tool f")"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"execute_tool f;amla.run;"
