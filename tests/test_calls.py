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


def test_a_fork_describes_its_own_tools_after_its_original_is_gone():
    with Sandbox(tools={"mine": lambda: 1}) as original:
        fork = original.fork()
    others = [Sandbox(tools={"theirs": lambda: 2}) for _ in range(8)]
    assert fork.shell("ls /tools") == "mine.d.ts\n"
    assert others[0].shell("ls /tools") == "theirs.d.ts\n"


@pytest.mark.parametrize(("character", "fits"), [("\\t", True), ("\\1", False)])
def test_a_control_character_in_a_word_counts_at_its_size_in_json(character, fits):
    sandbox = Sandbox(tools={"f": lambda text: len(text)}, limits=Limits(arguments=1000))
    result = sandbox.run(f"tool f --text \"$(head -c 500 /dev/zero | tr '\\0' '{character}')x\"")
    assert (result.stdout, "arguments limit" in result.stderr) == ("501\n" * fits, not fits)


def test_the_cap_on_values_holds_for_all_of_a_calls_words_together():
    # Under less memory, they are refused for their weight before they are counted.
    sandbox = Sandbox(tools={"f": lambda a, b: 1}, limits=Limits(memory=2 << 30))
    result = sandbox.run('list=$(cat); tool f --a "$list" --b "$list"', stdin=str([0] * 4_100_000))
    assert result.exit_code == 2 and "more than 8000000 values" in result.stderr
