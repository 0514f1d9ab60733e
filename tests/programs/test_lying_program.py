"""A program that a script has taken over, and that asks the kernel for whatever it likes."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys

import pytest
import wasmtime
from runners import ROOT

from amla_sandbox import _runtime

HEADER = (ROOT / "abi/syscalls.h").read_text()
NUMBERS = {name: int(number) for number, name in re.findall(r"X\((\d+), (\w+)\)", HEADER)}
END, DATA = 1 << 16, 1024
EFAULT, EBADF, EINVAL, ENOSYS, ESRCH, ECHILD, ENAMETOOLONG = 14, 9, 22, 38, 3, 10, 36

PROGRAM = """(module
  (import "amla" "sys" (func $sys (param i32 i32 i32 i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 1024) "{data}")
  (func $recurse (call $recurse))
  (func (export "step") (param i32) (result i32) {step} (i32.const 0)))"""


def sys_call(name, *arguments):
    numbers = [NUMBERS.get(name, name), *arguments, *[0] * (6 - len(arguments))]
    operands = (f"(i32.const {n})" if isinstance(n, int) else n for n in numbers)
    return f"(call $sys {' '.join(operands)})"


def exit_with_error_of(*call):
    return f"(drop {sys_call('exit_group', f'(i32.sub (i32.const 0) {sys_call(*call)})')})"


@pytest.fixture
def face(tmp_path):
    def run(step, data=b"", timeout=5, script="other"):
        kernel = shutil.copy(_runtime.MODULE_PATH, tmp_path)
        text = PROGRAM.format(step=step, data="".join(f"\\{byte:02x}" for byte in data))
        (tmp_path / "other.wasm").write_bytes(wasmtime.wat2wasm(text))
        host = [sys.executable, ROOT / "tests/lying_host.py", kernel, str(timeout), "1", script]
        report = json.loads(subprocess.check_output(host, input=b"", timeout=100))
        assert report["megabytes"] < 400
        return report

    return run


LIES = {
    "bytes past the end": (EFAULT, "write", 1, END - 1, 2),
    "bytes that wrap around": (EFAULT, "write", 1, -1, 2),
    "an endless write": (EFAULT, "write", 1, DATA, -1),
    "endless parts": (EINVAL, "writev", 1, DATA, -1),
    "a result past the end": (EFAULT, "statx", -100, DATA, 0, 0, END - 8),
    "a path past the end": (EFAULT, "openat", -100, END),
    "an endless path": (ENAMETOOLONG, "openat", -100, DATA + 2),
    "a descriptor below 0": (EBADF, "close", -1),
    "a descriptor past the table": (EBADF, "dup3", 1, 1 << 30),
    "an endless poll": (EINVAL, "poll", DATA, -1),
    "endless arguments": (EFAULT, "call_start", 0, DATA, 1, DATA, 0x7FFFFFFF),
    "an unknown kind of request": (EINVAL, "call_start", 99, DATA, 1),
    "a call that it never made": (ESRCH, "call_take", 1, DATA),
    "an endless request to spawn": (EFAULT, "spawn", DATA, -1),
    "a job that it does not have": (ECHILD, "job_next"),
    "an unknown call": (ENOSYS, 999),
}


@pytest.mark.parametrize("lie", LIES.values(), ids=LIES)
def test_a_lie_is_an_error(face, lie):
    report = face(exit_with_error_of(*lie[1:]), b".\0" + b"a" * 5000)
    assert (report["exit_code"], report["limit"]) == (lie[0], None)


def test_no_call_gets_past_the_gate(face):
    calls = [(b"secret", b""), (b"pay\0", b'{"amount": 1}'), (b"pay", b'{"amount": 101}')]
    calls += [(b"pay", b'{"amount": 1, "amount": 999}'), *[(b"pay", b'{"amount": 7}')] * 5]
    data = step = ""
    for name, arguments in calls:
        at = DATA + len(data)
        step += f"(drop {sys_call('call_start', 0, at, len(name), at + len(name), len(arguments))})"
        data += (name + arguments).decode()
    once = f"(if (i32.eqz (i32.load (i32.const 8))) (then {step}))"
    report = face(once + "(i32.store (i32.const 8) (i32.const 1))", data.encode())
    assert report["calls"] == [7, 7, 7]


RUNAWAYS = {
    "a loop with no calls": ("(loop $again (br $again))", "timeout"),
    "a loop of calls": (f"(loop $again (drop {sys_call('getpid')}) (br $again))", "timeout"),
    "yielding for ever": ("(return (i32.const 1))", "timeout"),
    "an alarm in the past": (f"(drop {sys_call('alarm', 1)})", "timeout"),
    "an alarm that never rings": (f"(drop {sys_call('alarm', -1, -1)})", "timeout"),
    "recursion": ("(call $recurse)", "recursion"),
    "a trap": ("unreachable", "crash"),
}


@pytest.mark.parametrize(("step", "limit"), RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_runaway_ends_its_run_alone(face, step, limit):
    assert face(step, timeout=0.3)["limit"] == limit


def test_a_program_is_interrupted_in_the_step_that_compiles_it(face):
    unseen = os.urandom(16)
    assert face("(loop $again (br $again))", unseen, timeout=0.3)["limit"] == "timeout"


def test_memory_is_limited_for_all_processes_together(face):
    fill = "(memory.fill (i32.const 0) (i32.const 1) (i32.const 0x1400000))"
    step = f"(drop (memory.grow (i32.const 320))) {fill}"
    assert face(step, script="other | other | other | other")["limit"] in ("memory", "crash")


def test_it_cannot_claim_one_of_the_hosts_limits(face):
    step = f"(drop {sys_call('note_end', 0, 5)}) (drop {sys_call('exit_group', 3)})"
    report = face(step)
    assert (report["exit_code"], report["limit"]) == (3, None)


def test_endless_spawning_is_stopped(face):
    fields = b"/usr/bin/sleep", b"", None, b"sleep\x0099\0", b""
    request = b"".join(bytes(4) if f is None else struct.pack("<I", len(f)) + f for f in fields)
    step = f"(loop $again (drop {sys_call('spawn', DATA, len(request))}) (br $again))"
    assert face(step, request)["limit"] == "tasks"
