"""No script may end the host's process or fill its memory. Each test has a process of its own."""

import os
import signal
import subprocess
import sys

import pytest
import wasmtime

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they rely on Linux")

# A step traps in the way that the script's length picks.
TRAPPING_GUEST = """(module (memory (export "memory") 65)
  (func $recurse (call $recurse))
  (func (export "reserve") (param i32) (result i32) i32.const 64)
  (func (export "handle") (param $message i32) (result i32)
    (if (i32.eq (local.get $message) (i32.const 3)) (then
      (block (block (block (block (br_table 0 1 2 3 (i32.load (i32.const 68))))
        (drop (i32.load (i32.const -16))))
        (drop (i32.div_u (i32.const 1) (i32.load (i32.const 32)))))
        (call $recurse))
      unreachable))
    i32.const 0))"""

PRELUDE = """import faulthandler, signal, sys, threading, time
import amla_sandbox as a
a._runtime.MODULE_PATH = sys.argv[1]
def traps():
    limits = [a.Sandbox().run("x" * size, "shell").limit for size in range(4)]
    assert limits == ["crash", "crash", "recursion", "crash"], limits
def set_all(handler):
    for number in signal.SIGSEGV, signal.SIGILL, signal.SIGFPE, signal.SIGBUS:
        signal.signal(number, handler)
def blocked():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    traps()
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "guest.wasm").write_bytes(wasmtime.wat2wasm(TRAPPING_GUEST))

    def python(code, **env):
        env = {**os.environ, "AMLA_CACHE_DIR": str(tmp_path / "cache"), **env}
        command = [sys.executable, "-c", PRELUDE + code, tmp_path / "guest.wasm"]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    return python


@pytest.mark.parametrize(
    "steps",
    [
        "traps(); faulthandler.enable(); traps(); faulthandler.disable(); traps()",
        "faulthandler.enable(); traps(); faulthandler.disable(); traps()",
        "traps(); set_all(signal.SIG_DFL); traps(); set_all(signal.SIG_IGN); traps()",
        "traps(); set_all(print); traps(); faulthandler.enable(); traps()",
        "for _ in range(6): traps(); faulthandler.enable(); traps(); set_all(signal.SIG_DFL)",
        "traps(); signal.signal(signal.SIGILL, signal.SIG_DFL); time.sleep(0.001); traps()",
        "import wasmtime; wasmtime.Store(); faulthandler.enable(); traps()",
        "traps(); t = threading.Thread(target=blocked); t.start(); t.join()",
    ],
)
def test_a_trap_ends_only_its_run_whoever_has_the_signals(python, steps):
    done = python(steps)
    assert (done.returncode, done.stderr) == (0, "")


def test_traps_work_without_signals_and_instances_without_reuse(python):
    code = "a.Sandbox(); print(open('/proc/self/status').read()); set_all(signal.SIG_DFL); traps()"
    done = python(code, AMLA_SIGNALS="0", AMLA_REUSE="0")
    assert (done.returncode, done.stderr) == (0, "")
    caught = int(done.stdout.split("SigCgt:")[1].split()[0], 16)
    assert not caught & 1 << signal.SIGSEGV - 1


@pytest.mark.parametrize("crash", ["import ctypes; ctypes.string_at(8)", "signal.raise_signal(11)"])
@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_hosts_own_crash_still_reaches_its_handler(python, crash, is_enabled):
    steps = "traps(); set_all(signal.SIG_DFL); traps(); faulthandler.enable(); traps();"
    done = python(steps + ("" if is_enabled else "faulthandler.disable(); traps();") + crash)
    assert done.returncode == -11
    assert done.stderr.count("Segmentation fault") == is_enabled


HOST = """import asyncio, resource, sys, time, pydantic
from amla_sandbox import Limits, Sandbox
class Row(pydantic.BaseModel):
    id: int
    name: str
    ok: bool
def take(rows): return len(rows)
def typed(rows: list[Row]): return len(rows)
def give(): return "x" * (30 << 20)
async def hold(rows): await asyncio.sleep(1)
def status(name):
    return int(open("/proc/self/status").read().split(name + ":")[1].split()[0]) << 10
def run(script, sandbox=None):
    result = (sandbox or main).run(script, "javascript")
    return result.limit or result.stdout.strip()
main = Sandbox(tools=[take, typed, give, hold])
ROWS = "Array.from({length: %d}, (_, id) => ({id, name: 'n' + id, ok: true}))"
CALL = "console.log(await %s({rows: %s}).catch(e => e.message))"
FILL = "const all = []; while (all.length < 48) all.push(Buffer.alloc(1e7, 1));"
"""

SCENARIOS = {
    "rows": """
assert run(CALL % ("take", ROWS % 3e5)) == "300000"
assert "several calls" in run(CALL % ("take", ROWS % 1e6))
assert "several calls" in run(CALL % ("typed", ROWS % 4e5))
assert "several calls" in run(CALL % ("take", "Array(79e5).fill([])"))""",
    "growing while a call waits": """
script = "const held = hold({rows: Array(4e6).fill(0)}); await new Promise(r => setTimeout(r, 9));"
assert run(script + FILL) == "memory"
assert run(FILL + "console.log(all.length)") == "48" """,
    "a full sandbox and its way back": """
run(FILL + "for (const began = Date.now(); Date.now() - began < 700; );")
assert run("all.length = 36; for (let i = 0; i < 12; i++) await give(); console.log(1)") == "1"
assert run("for (;;) all.push(Buffer.alloc(1e7, 2))") == "memory"
assert run("console.log(all.length, all[35][9e6])") == "36 1" """,
}


def run_host(code):
    done = subprocess.run([sys.executable, "-c", HOST + code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_no_script_takes_the_process_past_a_gigabyte(scenario):
    assert int(run_host(scenario + "\nprint(status('VmHWM'))")) < 1e9


def test_memory_that_the_system_refuses_fails_only_the_run():
    run_host("""
run("const rows = " + ROWS % 3e5)
resource.setrlimit(resource.RLIMIT_DATA, (status("VmData") + (90 << 20), -1))
assert run(CALL % ("take", "rows")) == "memory"
assert run(FILL) == "memory"
assert run("console.log(rows.length)") == "300000" """)


def test_the_audit_trail_makes_room_when_the_system_refuses_it_more():
    run_host("""
sandbox = Sandbox(tools=[take], limits=Limits(tool_calls=10**6))
run(CALL % ("take", "[]"), sandbox)
resource.setrlimit(resource.RLIMIT_DATA, (status("VmData") + (2 << 20), -1))
assert run("for (let i = 0; i < 4e4; i++) await take({rows: []}); return 1", sandbox) == "1"
resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))
assert sandbox.audit[-1].type == "run_end" """)


def test_converting_arguments_ends_with_the_run():
    # Each row counts as it is written, which takes a millisecond.
    run_host("""
written = []
class Slow(Row):
    @pydantic.computed_field
    def late(self) -> int: return written.append(time.sleep(0.001)) or 0
def slow(rows: list[Slow]): pass
sandbox = Sandbox(tools=[slow], limits=Limits(timeout=1))
assert run(CALL % ("slow", ROWS % 5000), sandbox) == "timeout"
assert 0 < len(written) <= 1000""")
