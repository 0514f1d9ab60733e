"""Limits end a run, and never the sandbox."""

import asyncio
import threading
import time
from dataclasses import dataclass

import pytest

from amla_sandbox import Limits, Sandbox

SMALL = {"timeout": 5, "memory": 64 << 20, "output": 1 << 20, "tool_calls": 20, "files": 500}


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("while(true){}", "timeout"),
        ("for (;;) try { for (;;); } catch {} finally {}", "timeout"),
        ("while :; do :; done", "timeout"),
        ("trap 'echo caught' TERM EXIT INT; sleep 100", "timeout"),
        ("const f = () => 1 + f(); f()", "recursion"),
        ("f() { f; }; f", "recursion"),
        ("f() { echo $(f); }; f", "tasks"),
        ("const a = []; for (;;) a.push(new Array(1e5).fill(1))", "memory"),
        ("s=x; while :; do s=$s$s; done", "memory"),
        ("yes", "output"),
        ("truncate -s 33M big", "disk"),
        ("mkdir many; cd many; touch {1..600}", "files"),
        ("while :; do tool f >/dev/null; done", "tool_calls"),
        ("while :; do tool unknown 2>/dev/null; done", "tool_calls"),
    ],
)
def test_a_limit_is_named_and_the_sandbox_goes_on(script, limit):
    limits = SMALL | ({"timeout": 0.2} if limit == "timeout" else {})
    sandbox = Sandbox(tools={"f": lambda: 1}, limits=Limits(**limits))
    sandbox.fs.write("host.txt", "from the host\n")
    sandbox.shell("echo kept > shell.txt; name=value")
    sandbox.execute("const earlier = () => 42")
    result = sandbox.run(script)
    assert result.limit == limit and limit in result.stderr and not result.success
    assert "caught" not in result.stdout
    assert (
        sandbox.shell("cat /workspace/{host,shell}.txt; echo $name")
        == "from the host\nkept\nvalue\n"
    )
    assert sandbox.execute("return earlier()") == "42\n"


def test_a_stop_keeps_the_files_written_so_far():
    sandbox = Sandbox(limits=Limits(timeout=0.2))
    result = sandbox.run("echo a > partial; echo shown; while :; do :; done")
    assert (result.stdout, result.exit_code, result.rolled_back) == ("shown\n", 124, False)
    assert sandbox.fs.read("partial") == b"a\n"


BOMB = "fs.writeFileSync('lost', 'x'); const a = []; for (;;) a.push(new Array(1e5).fill(1))"


def test_a_roll_back_restores_clocks_randomness_and_stopped_runs():
    sandbox = Sandbox(tools={"now": time.time}, limits=Limits(output=1000, memory=64 << 20))
    state = "return [seen, count, fs.readdirSync('.'), fs.statSync('a').mtimeMs]"
    sandbox.execute("var seen = [Math.random(), Date.now(), await now()], count = 0")
    sandbox.shell("echo $RANDOM > a")
    for script in [
        "count++",
        "for (;;) if (++count % 1e4 == 0) console.log(count, '.'.repeat(50))",
        "count++",
    ]:
        sandbox.run(script, "js")
        before = sandbox.execute(state)
        result = sandbox.run(BOMB)
        assert result.rolled_back and "back as they were" in result.stderr
        assert sandbox.execute(state) == before


def test_a_run_too_large_for_its_journal_can_still_be_rolled_back_to():
    limits = Limits(memory=64 << 20, recording=1 << 20)
    sandbox = Sandbox(tools={"big": lambda: "x" * (2 << 20)}, limits=limits)
    sandbox.execute("const size = (await big()).length")
    assert sandbox.run(BOMB).rolled_back
    assert sandbox.execute("return size") == f"{2 << 20}\n"


def test_a_host_write_that_does_not_fit_loses_nothing():
    sandbox = Sandbox(limits=Limits(memory=32 << 20))
    sandbox.fs.write("a", "kept")
    for size in 17 << 20, 30 << 20, 40 << 20:
        with pytest.raises(OSError, match=r"space|memory"):
            sandbox.fs.write("a", bytes(size))
        assert sandbox.shell("cat a") == "kept"


def test_output_stops_exactly_at_its_limit():
    result = Sandbox(limits=Limits(output=1000)).run("seq 100000")
    assert len(result.stdout) == 1000 and "1000 bytes" in result.stderr


def test_waiting_for_a_tool_has_its_own_limit():
    async def wait(seconds: float):
        await asyncio.sleep(seconds)

    tools = {"wait": wait, "block": lambda: time.sleep(0.4)}
    assert (
        Sandbox(tools=tools, limits=Limits(timeout=0.3))
        .run("tool wait --seconds 0.4 && tool block")
        .success
    )
    result = Sandbox(tools=tools, limits=Limits(tool_timeout=0.05)).run("tool wait --seconds 100")
    assert result.limit == "tool_timeout"


@pytest.mark.parametrize("valid", [True, False])
def test_converting_arguments_counts_toward_the_timeout(valid):
    @dataclass
    class Slow:
        def __post_init__(self):
            time.sleep(0.05)
            if not valid:
                raise ValueError

    def f(value: Slow): ...

    sandbox = Sandbox(tools=[f], limits=Limits(timeout=0.2, tool_calls=20))
    assert sandbox.run("while :; do tool f --value {}; done").limit == "timeout"


def test_oversized_arguments_are_refused():
    sandbox = Sandbox(tools={"f": lambda text: 1}, limits=Limits(arguments=100))
    assert "arguments limit of 100 bytes" in sandbox.run("await f({text: 'x'.repeat(100)})").stderr


@pytest.mark.parametrize(
    ("line", "end"), [("n=$((n+1))\n", "echo $n"), ("globalThis.n = -~globalThis.n;\n", "return n")]
)
def test_a_5_mb_script(sandbox, line, end):
    count = 5_000_000 // len(line)
    assert sandbox.run(line * count + end).stdout == f"{count}\n"


def test_a_50_mb_tool_result():
    rows = [{"id": n, "text": "x" * 480} for n in range(100_000)]
    sandbox = Sandbox(tools={"rows": lambda: rows})
    assert sandbox.execute("return (await rows()).length") == "100000\n"
    assert sandbox.shell("tool rows > r; wc -c < r | cut -c1-2; jq '.[-1].id' r") == "50\n99999\n"


def test_deep_recursion_on_a_thread_with_a_small_stack():
    results = []
    script = "const f = n => n && 1 + f(n - 1); console.log(f(5000)); f(1e9)"
    before = threading.stack_size(128 << 10)
    thread = threading.Thread(target=lambda: results.append(Sandbox().run(script)))
    thread.start()
    thread.join()
    threading.stack_size(before)
    assert (results[0].stdout, results[0].limit) == ("5000\n", "recursion")


@pytest.mark.parametrize("bad", [{"timeout": 0}, {"timeout": None}, {"memory": 1}, {"output": -1}])
def test_senseless_limits(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Sandbox(limits=Limits(**bad))
