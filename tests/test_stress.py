"""The host under threads, cancellation, signals, forks and tools that misbehave."""

import asyncio
import multiprocessing
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from amla_sandbox import Limits, Sandbox, ToolError

ENDLESS = ["while :; do :; done", "sleep 1000", "while :; do tool f; done", "tool hang"]


async def hang():
    await asyncio.sleep(1000)


def endless_sandbox():
    return Sandbox(tools={"f": lambda: 1, "hang": hang}, limits=Limits(tool_calls=10**9))


def in_own_process(code, **env):
    prelude = "import os, signal, threading, time; from amla_sandbox import *\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + code]
    return subprocess.check_output(command, env=os.environ | env, text=True, timeout=120)


def test_many_threads_each_with_sandboxes_of_its_own():
    def work(number):
        with Sandbox(tools={"own": lambda: number}, limits=Limits(memory=16 << 20)) as sandbox:
            found = sandbox.shell("ls -A . /tmp | wc -l; echo ${left-none}; left=1; tool own > f")
            if number % 20 == 0:
                assert sandbox.run("s=x; while :; do s=$s$s; done").rolled_back
            return found + sandbox.execute("return +fs.readFileSync('f')")

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(work, range(100))) == [f"3\nnone\n{n}\n" for n in range(100)]


def test_many_threads_on_one_sandbox():
    sandbox = Sandbox(tools={"f": lambda: 1})

    def work(number):
        sandbox.fs.write(f"f{number}", "x")
        assert sandbox.can_call("f") and sandbox.audit is not None
        return int(sandbox.shell("n=$((n + $(tool f))); echo $n"))

    with ThreadPoolExecutor(16) as pool:
        assert sorted(pool.map(work, range(100))) == list(range(1, 101))
    assert len(sandbox.fs.list()) == 100


@pytest.mark.parametrize("end", [Sandbox.cancel, Sandbox.close])
def test_an_end_that_comes_just_before_the_start_is_not_lost(end, monkeypatch):
    sandbox, begin = Sandbox(limits=Limits(timeout=2)), Sandbox._begin
    monkeypatch.setattr(Sandbox, "_begin", lambda *given: (end(sandbox), begin(*given)))
    assert sandbox.run("while :; do :; done").limit == "cancelled"


@pytest.mark.parametrize("script", ENDLESS)
def test_closing_at_any_moment_of_a_run(script):
    rng = random.Random(script)
    with ThreadPoolExecutor(1) as pool:
        for _ in range(40):
            sandbox = endless_sandbox()
            running = pool.submit(sandbox.run, script, "shell")
            time.sleep(rng.random() ** 4 * 0.005)
            sandbox.close()
            error = running.exception(20)
            assert "closed" in str(error) if error else running.result().limit == "cancelled"
            with pytest.raises(RuntimeError, match="closed"):
                sandbox.fs.list()


@pytest.mark.parametrize("script", ENDLESS)
def test_cancelling_arun_at_any_moment(script):
    async def main():
        sandbox, rng = endless_sandbox(), random.Random(script)
        for _ in range(30):
            tasks = [asyncio.create_task(sandbox.arun(script, "shell")) for _ in range(3)]
            await asyncio.sleep(rng.random() ** 4 * 0.005)
            for task in rng.sample(tasks, 3):
                task.cancel()
            await asyncio.wait(tasks)
            assert all(task.cancelled() for task in tasks)
            assert (await asyncio.wait_for(sandbox.arun("echo next"), 20)).stdout == "next\n"
        await asyncio.sleep(0.01)
        assert len(asyncio.all_tasks()) == 1

    asyncio.run(main())


def test_short_aruns_let_the_loop_turn_and_give_their_output_first(sandbox):
    async def main():
        for number in range(200):
            seen = []
            asyncio.get_running_loop().call_soon(seen.append, "turn")
            await sandbox.arun(f"echo {number}", on_output=lambda _, text, to=seen: to.append(text))
            assert seen == ["turn", f"{number}\n"]
            # About as long as a thread stands by for another run.
            time.sleep(0.0049 + number * 1e-6 if number % 2 else 0)

    asyncio.run(main())


def test_arun_in_a_forked_process_and_a_tool_that_outlasts_the_loop():
    code = """
import asyncio
began = threading.Event()
def slow(): began.set(); time.sleep(0.1); print("tool")
async def main():
    task = asyncio.create_task(Sandbox(tools=[slow]).arun("tool slow"))
    await asyncio.to_thread(began.wait)
asyncio.run(Sandbox().arun("true"))
if os.fork() == 0:
    signal.alarm(60)
    os._exit(asyncio.run(Sandbox().arun("exit 7")).exit_code)
print(os.wait()[1] >> 8)
asyncio.run(main())
"""
    assert in_own_process(code) == "7\ntool\n"


def test_a_cancellation_with_no_run_does_not_reach_the_next(sandbox):
    sandbox.shell("true")
    sandbox.cancel()
    assert sandbox.shell("echo next") == "next\n"


def test_ctrl_c_ends_the_run_and_not_the_sandbox():
    code = f"""
import asyncio
async def hang(): await asyncio.sleep(1000)
tools = dict(f=lambda: 1, hang=hang, block=lambda: time.sleep(1000))
sandbox = Sandbox(tools=tools, limits=Limits(timeout=1000, tool_calls=10**9, output=1 << 30))
signal.signal(signal.SIGINT, signal.default_int_handler)
for script in {[*ENDLESS, "tool block", "node -e 'for (;;);'", "while :; do tool --list; done"]}:
    interrupt = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    try:
        interrupt.start()
        sandbox.run(script, "shell")
    except KeyboardInterrupt:
        print(sandbox.shell("echo $((++n))"), end="")
"""
    assert in_own_process(code).split() == list("1234567")


def circular():
    value = {}
    value["a"] = value["b"] = [value]
    return value


def doubling():
    value = ["x" * 1000]
    for _ in range(60):
        value = [value, value]
    return value


class Unprintable(ToolError):
    def __str__(self):
        raise ValueError


class Shrinking:
    """Empties the list that it is in, while that is being written."""

    def __init__(self):
        self.home = [self, "a" * 100, "b" * 100]

    def tolist(self):
        self.home.clear()
        raise ValueError


def throw(error):
    raise error


async def cancel_itself():
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        (circular, "cannot be written as JSON"),
        (doubling, "past the memory limit"),
        (lambda: "x" * (40 << 20), "past the memory limit"),
        (lambda: bytes(40 << 20), "past the memory limit"),
        (lambda: iter(int, 1), "cannot be written as JSON"),
        (lambda: 10**5000, "cannot be written as JSON"),
        (lambda: Shrinking().home, "cannot be written as JSON"),
        (lambda: throw(MemoryError()), "raised MemoryError"),
        (lambda: throw(StopIteration()), "raised StopIteration"),
        (lambda: throw(ToolError("lone \ud800")), "lone"),
        (lambda: throw(Unprintable()), "raised Unprintable"),
        (cancel_itself, "raised InterruptedError"),
    ],
)
@pytest.mark.parametrize("threads", [0, 2])
def test_a_tool_that_misbehaves_fails_only_its_call(tool, message, threads):
    limits = Limits(memory=32 << 20, tool_timeout=10)
    sandbox = Sandbox(tools={"f": tool}, limits=limits, tool_threads=threads)
    result = sandbox.run("tool f || echo failed")
    assert (result.stdout, result.limit) == ("failed\n", None)
    assert message in result.stderr


def test_a_tool_that_hangs_on_a_thread_is_left_behind():
    release = threading.Event()
    limits = Limits(tool_timeout=0.05)
    sandbox = Sandbox(tools={"f": lambda: release.wait(60)}, limits=limits, tool_threads=2)
    assert sandbox.run("tool f").limit == "tool_timeout"
    release.set()
    assert sandbox.shell("sleep 0.01; echo next") == "next\n"


@pytest.mark.parametrize("threads", [0, 2])
def test_a_tool_that_calls_back_into_its_sandbox(threads):
    tools = {
        "write": lambda: sandbox.fs.write("note", "from the tool"),
        "nest": lambda: sandbox.run("true"),
        "other": lambda: Sandbox().shell("echo inner"),
        "close": lambda: sandbox.close(),
    }
    sandbox = Sandbox(tools=tools, tool_threads=threads)
    assert sandbox.shell("tool write > /dev/null; cat note") == "from the tool"
    assert "raised RuntimeError" in sandbox.run("tool nest").stderr
    assert sandbox.execute("return await other()").strip() == "inner"
    result = sandbox.run("tool close; echo after")
    assert (result.stdout, result.limit) == ("", "cancelled")


def test_a_forked_process_keeps_its_sandboxes_and_its_limits():
    code = """
async def double(n: int): return 2 * n
sandbox = Sandbox(tools=[double], limits=Limits(timeout=0.1))
sandbox.run("echo parent > f; tool double --n 1")
def churn():
    while True: Sandbox().run("seq 100")
threading.Thread(target=churn, daemon=True).start()
for _ in range(4):
    if os.fork() == 0:
        signal.alarm(60)
        seen = sandbox.shell("cat f; echo child > f; tool double --n 2").split()
        # Only the engine's timer, which no fork inherits, can stop this one.
        stuck = sandbox.run("new RegExp('a|'.repeat(1e6))", "js")
        seen.append(stuck.rolled_back and stuck.limit)
        Sandbox().run("echo left > /tmp/left")
        os._exit(seen + [Sandbox().shell("ls /tmp")] != ["parent", "4", "timeout", ""])
    print(os.wait()[1])
print(sandbox.shell("cat f"), flush=True)
os._exit(0)
"""
    assert in_own_process(code, PYTHONUNBUFFERED="1").split() == [*"0000", "parent"]


def add_one(sandbox):
    return sandbox.shell("echo $((n + 1))")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method, sandbox):
    sandbox.shell("n=41")
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(add_one, [sandbox] * 4).get(120) == ["42\n"] * 4


def test_a_process_can_end_while_its_threads_are_in_runs():
    code = """
for script in "while :; do :; done", "yes > /dev/null", "while :; do tool f; done":
    sandbox = Sandbox(tools=dict(f=lambda: 1), limits=Limits(tool_calls=10**9))
    threading.Thread(target=sandbox.run, args=[script], daemon=True).start()
time.sleep(0.1)
print("end")
"""
    assert in_own_process(code) == "end\n"


def test_arguments_that_wait_for_their_tools_count_as_memory():
    sandbox = Sandbox(tools={"hold": lambda text: hang()}, limits=Limits(memory=32 << 20))
    script = "const text = 'x'.repeat(1e6), wait = () => new Promise(r => setTimeout(r, 1));"
    result = sandbox.run(script + "for (;;) { hold({ text }); await wait() }")
    assert result.limit == "memory"
    assert sum(entry.type == "tool_call" for entry in sandbox.audit) < 20


def test_arguments_of_too_many_values_are_refused():
    decision = Sandbox(tool_handler=print).can_call("f", {"a": [0] * 8_000_000})
    assert "more than 8000000 values" in decision.reason
