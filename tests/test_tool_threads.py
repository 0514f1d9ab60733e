"""The threads of `tool_threads`."""

import threading
import time

from amla_sandbox import Limits, Sandbox


def test_queueing_does_not_count_toward_the_tool_timeout():
    tools = {"nap": lambda: time.sleep(0.05)}
    sandbox = Sandbox(tools=tools, tool_threads=1, limits=Limits(tool_timeout=0.5))
    assert sandbox.run("await Promise.all(Array.from({length: 14}, () => nap()))").success


def test_a_call_behind_a_stuck_thread_does_not_wait_for_ever():
    release = threading.Event()
    tools = {"hang": lambda: release.wait(60), "quick": lambda: 1}
    sandbox = Sandbox(tools=tools, tool_threads=1, limits=Limits(tool_timeout=0.05))
    assert [sandbox.run(f"tool {name}").limit for name in tools] == ["tool_timeout"] * 2
    sandbox.close()
    release.set()


def test_a_stuck_call_times_out_while_others_go_on():
    release = threading.Event()
    tools = {"hang": lambda: release.wait(60), "nap": lambda: time.sleep(0.01)}
    sandbox = Sandbox(tools=tools, tool_threads=2, limits=Limits(tool_timeout=0.1))
    assert sandbox.run("hang(); for (;;) await nap()", "js").limit == "tool_timeout"
    release.set()


def test_closing_the_last_copy_ends_the_threads():
    seen = []
    tools = {"note": lambda: seen.append(threading.current_thread())}
    with Sandbox(tools=tools, tool_threads=2) as sandbox:
        fork = sandbox.fork()
        sandbox.shell("tool note")
    assert seen[0].is_alive()
    with fork:
        fork.shell("tool note")
    assert [thread.is_alive() for thread in seen] == [False, False]
