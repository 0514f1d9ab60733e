"""The ways that a call and its result travel: from C, through a loop, and as long text."""

import asyncio
import contextvars
import json

import pytest

from amla_sandbox import PAUSE, Limits, Replay, Sandbox

EVERY_KIND = "".join(map(chr, range(0x100))) + "\ufeff\u2028€😀 and a longer plain stretch"


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("piece", [EVERY_KIND, "\ufeffplain", "a line\n", "é", "\udc80 lone"])
def test_a_long_string_arrives_as_a_short_one_does(piece, record):
    sandbox = Sandbox(tools={"repeat": lambda n: piece * n}, record=record)
    short = sandbox.shell("tool repeat --n 1")[1:-2]
    count = 100_000 // len(piece)
    assert sandbox.shell(f"tool repeat --n {count}") == f'"{short * count}"\n'
    script = f"return await repeat({{n: {count}}}) === (await repeat({{n: 1}})).repeat({count})"
    assert sandbox.execute(script) == "true\n"


def test_a_recording_shows_a_long_string_as_json():
    sandbox = Sandbox(tools={"text": lambda: EVERY_KIND * 500}, record=True)
    sandbox.shell("tool text > /dev/null")
    (answer,) = [event for event in Replay(sandbox.recording()).events if event.kind == "answer"]
    assert (answer.detail, json.loads(answer.data)) == ("json", EVERY_KIND * 500)


@pytest.mark.parametrize("piece", ["x", b"x", ["x"]])
def test_one_past_the_memory_limit_fails_only_the_call(piece):
    sandbox = Sandbox(tools={"huge": lambda: piece * (16 << 20)}, limits=Limits(memory=16 << 20))
    result = sandbox.run("tool huge; echo $?")
    assert result.stdout == "1\n" and "past the memory limit" in result.stderr


@pytest.mark.parametrize("is_async", [False, True])
def test_a_context_variable_that_a_tool_sets_lasts_through_a_wait(is_async):
    who = contextvars.ContextVar("who")
    tools = {"put": lambda: who.set("me") and None, "get": lambda: who.get()}
    sandbox, script = Sandbox(tools=tools), "tool put; sleep 0.02; tool get"
    result = asyncio.run(sandbox.arun(script)) if is_async else sandbox.run(script)
    assert result.stdout == 'null\n"me"\n'


def test_async_tools_can_run_other_sandboxes_to_any_depth():
    async def nest(depth: int):
        inner = Sandbox(tools=[nest])
        return depth and 1 + int(inner.shell(f"tool nest --depth {depth - 1}"))

    assert Sandbox(tools=[nest]).shell("tool nest --depth 3") == "3\n"


def test_adecide_leaves_the_call_to_a_caller_that_steps():
    sandbox = Sandbox(tools={"f": lambda: 1}, approve=lambda request: PAUSE)
    sandbox.start("tool f")
    asyncio.run(sandbox.adecide(sandbox.result.pending[0], True))
    assert sandbox.step().method == "f"
    sandbox.resume(2)
    assert sandbox.result.stdout == "2\n"
