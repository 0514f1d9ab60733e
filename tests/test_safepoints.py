"""A guest that never calls the host is still stopped. Each test has a process of its own."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
import wasmtime

from amla_sandbox import _native, _runtime

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="others use epochs"
)

PAGE = "(i32.const 0x7fff0000)"
STUCK = [
    "(loop (br 0))",
    "(loop (loop (br 0)) (br 0))",
    "(loop (memory.fill (i32.const 4096) (i32.const 0) (i32.const 4000000)) (br 0))",
    "(call $branch (i32.const 90))",
]
WILD = [f"(i32.store {PAGE} (i32.const 1))", f"(memory.fill {PAGE} (i32.const 1) (i32.const 9))"]
WAYS = STUCK + WILD

# A step does the one of those that the script's length picks.
GUEST = f"""(module (memory (export "memory") 65)
  (func $branch (param i32) (if (local.get 0) (then
    (call $branch (i32.sub (local.get 0) (i32.const 1)))
    (call $branch (i32.sub (local.get 0) (i32.const 1))))))
  (func (export "reserve") (param i32) (result i32) i32.const 64)
  (func (export "handle") (param $message i32) (result i32)
    (if (i32.eq (local.get $message) (i32.const 3)) (then
      {"(block " * len(WAYS)}
      (br_table {" ".join(map(str, range(len(WAYS))))} (i32.load (i32.const 68)))
      {"".join(f") {way} (return (i32.const 0))" for way in WAYS)}))
    i32.const 0)
  MORE)"""

PRELUDE = """import faulthandler, os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import amla_sandbox as a
a._runtime.MODULE_PATH = sys.argv[1]
def limit(way=0, timeout=0.01):
    return a.Sandbox(limits=a.Limits(timeout=timeout)).run("x" * way, "shell").limit
def later(seconds, function, *arguments):
    threading.Timer(seconds, function, arguments).start()
"""


def has_epochs(compiled):
    return b"new_epoch" in compiled.read_bytes()


@pytest.fixture
def python(tmp_path):
    def python(code, more="", **env):
        (tmp_path / "guest.wasm").write_bytes(wasmtime.wat2wasm(GUEST.replace("MORE", more)))
        env = {**os.environ, "AMLA_CACHE_DIR": str(tmp_path / "cache"), **env}
        command = [sys.executable, "-c", PRELUDE + code, tmp_path / "guest.wasm"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return python


def test_every_shipped_module_has_safepoints():
    names = {path.stem for path in Path(_runtime.MODULE_PATH).parent.glob("*.wasm")} - {"guest"}
    compiled = [Path(os.fsdecode(_native.precompile(name))) for name in [None, *names]]
    assert [path.name for path in compiled if has_epochs(path)] == []


@pytest.mark.parametrize(
    ("more", "env", "uses_epochs"),
    [
        ("", {}, False),
        ("", {"AMLA_SIGNALS": "0"}, True),
        ("(func (return_call 0 (i32.const 0)))", {}, True),
    ],
    ids=["safepoints", "no signals", "an unknown instruction"],
)
def test_any_loop_or_recursion_is_ended(python, tmp_path, more, env, uses_epochs):
    code = f"print(*ThreadPoolExecutor(9).map(limit, range({len(WAYS)})), sep='\\n')"
    for _ in "compiled", "cached":
        assert python(code, more, **env) == ["timeout"] * len(STUCK) + ["crash"] * len(WILD)
    assert list(map(has_epochs, (tmp_path / "cache").glob("*.cwasm"))) == [uses_epochs]


@pytest.mark.parametrize(
    "before",
    [
        "a.Sandbox(); later(0.225, faulthandler.enable)",
        "faulthandler.enable(); a.Sandbox(); later(0.225, faulthandler.disable)",
        "limit(); signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())",
        "limit()\nif os.fork(): sys.exit(os.wait()[1])",
    ],
)
def test_a_stuck_guest_is_ended_whatever_the_process_has_done(python, before):
    assert python(f"{before}\nprint(limit(timeout=0.4))") == ["timeout"]


def test_signal_handlers_run_while_a_guest_is_stuck(python):
    code = """
def busy(*_):
    for _ in range(100):
        signal.raise_signal(signal.SIGUSR2)
    print(limit())
    later(0.2, os.kill, os.getpid(), signal.SIGINT)
signal.signal(signal.SIGUSR1, busy)
signal.signal(signal.SIGUSR2, lambda *_: None)
a.Sandbox()
later(0.3, os.kill, os.getpid(), signal.SIGUSR1)
try:
    limit(timeout=1000)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(code) == ["timeout", "interrupted"]


def test_a_sandbox_at_rest_keeps_no_page_open(python):
    code = """
def count():
    lines = [line.split()[:2] for line in open("/proc/self/maps")]
    ends = [[int(end, 16) for end in span.split("-")] for span, mode in lines if mode == "r--p"]
    return sum(last - first == 1 << 16 for first, last in ends)
sandboxes = [a.Sandbox() for _ in range(50)]
before, end = count(), time.time() + 60
for sandbox in sandboxes:
    sandbox.run("x" * 4, "shell")
while count() > before and time.time() < end:
    time.sleep(0.01)
print(count() <= before)
"""
    assert python(code) == ["True"]
