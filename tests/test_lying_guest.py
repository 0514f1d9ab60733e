"""The host against a guest that a script has taken over, and that sends whatever it likes."""

import json
import os
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import wasmtime
from runners import ROOT

DONE, WAITING, BUSY = range(3)
# After a trap, wasmtime lists the frames. ASan's realloc copies that list, and so holds it twice.
MEGABYTES_MOST = 600 if "ASAN_OPTIONS" in os.environ else 400

# Unless `step` returns first, the guest replies `times` times with `code` and the run's standard
# input as the fields, and then says that the run is done. Its count of steps is at $steps.
GUEST = """(module
  (import "amla" "output" (func $output (param i32 i32 i32) (result i32)))
  (import "amla" "random" (func $random (param i32 i32)))
  (import "amla" "clock" (func $clock (result i64)))
  (import "amla" "mount" (func $mount (param i32 i32 i32 i32) (result i32)))
  (import "amla" "abort" (func $abort (param i32)))
  (memory (export "memory") 512)
  (global $steps i32 (i32.const 0x400000))
  (global $size i32 (i32.const 0x400004))
  (global $fields i32 (i32.const 0x500000))
  (global $inbox i32 (i32.const 0x1200000))
  (func $reply (param i32 i32 i32) (result i32)
    (i32.store (i32.const 0) (local.get 0))
    (i32.store (i32.const 4) (local.get 1))
    (i32.store (i32.const 8) (local.get 2))
    (i32.const 0))
  (func $spin (param $microseconds i64)
    (local.set 0 (i64.add (local.get 0) (call $clock)))
    (loop $again (br_if $again (i64.lt_s (call $clock) (local.get 0)))))
  (func $recurse (call $recurse))
  (func (export "reserve") (param i32) (result i32)
    (i32.store (i32.const 16) (local.get 0))
    (if (i32.load (global.get $steps)) (then {reserve}))
    (global.get $inbox))
  (func (export "handle") (param $message i32) (result i32)
    (if (i32.eq (local.get $message) (i32.const 2)) (then
      (i32.store (global.get $size) (i32.sub (i32.load (i32.const 16)) (i32.const 8)))
      (memory.copy (global.get $fields) (i32.add (global.get $inbox) (i32.const 8))
                   (i32.load (global.get $size)))))
    (if (i32.eq (local.get $message) (i32.const 4)) (then {resume}))
    (if (i32.eq (local.get $message) (i32.const 3)) (then
      (i32.store (global.get $steps) (i32.add (i32.load (global.get $steps)) (i32.const 1)))
      {step}
      (if (i32.le_u (i32.load (global.get $steps)) (i32.const {times})) (then
        (return (call $reply (i32.const {code}) (i32.load (global.get $size))
                             (global.get $fields)))))))
    (call $reply (i32.const 0) (i32.const 12) (i32.const 32))))"""

FOR_EVER = "(loop $again (br $again))"


def face(fields=b"", *, timeout=5, runs=1, **parts):
    parts = dict(code=BUSY, times=1, reserve="", resume="", step="") | parts
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "guest.wasm")
        module.write_bytes(wasmtime.wat2wasm(GUEST.format(**parts)))
        command = [sys.executable, ROOT / "tests/lying_host.py", module, str(timeout), str(runs)]
        env = {**os.environ, "AMLA_CACHE_DIR": folder}
        report = json.loads(subprocess.check_output(command, input=fields, env=env, timeout=100))
    assert report["megabytes"] < MEGABYTES_MOST
    return report


def request(name=b"pay", params=b"", words=b"", id=1, kind=0):
    fields = (struct.pack("<I", len(part)) + part for part in (name, params, words))
    return struct.pack("<II", id, kind) + b"".join(fields)


def waiting(*requests, alarm=0):
    return struct.pack("<Q", alarm) + b"".join(requests)


def call(function, *numbers):
    return f"(call ${function} {' '.join(f'(i32.const {number})' for number in numbers)})"


PAY = request(params=b'{"amount": 1}')
END = 512 << 16

NONSENSE = {
    "header outside memory": dict(step=f"(return (i32.const {END - 11}))"),
    "fields outside memory": dict(step=f"(return {call('reply', 1, 8, END - 7)})"),
    "fields that wrap around": dict(step=f"(return {call('reply', 1, -8, 16)})"),
    "unknown code": dict(fields=waiting(PAY), code=3),
    "short ending": dict(fields=bytes(11), code=DONE),
    "no alarm": dict(fields=bytes(7)),
    "torn request": dict(fields=waiting(PAY[:-1])),
    "endless name": dict(fields=waiting(struct.pack("<III", 1, 0, 2**32 - 1), PAY)),
    "unknown kind": dict(fields=waiting(request(kind=99), PAY)),
    "inbox outside memory": dict(fields=waiting(request()), reserve="(return (i32.const -4))"),
    "output outside memory": dict(step=f"(drop {call('output', 1, END - 1, 2)})"),
    "output that wraps around": dict(step=f"(drop {call('output', 1, -1, 2)})"),
    "unknown stream": dict(step=f"(drop {call('output', 0, 0, 1)})"),
    "randomness outside memory": dict(step=call("random", END - 1, 2)),
    "too much randomness": dict(step=call("random", 0, END)),
    "question outside memory": dict(step=f"(drop {call('mount', END, 1, 0, 1)})"),
    "answer outside memory": dict(step=f"(drop {call('mount', 0, 1, END, 1)})"),
    "unknown reason": dict(step=call("abort", -1)),
    "trap": dict(resume="unreachable", fields=waiting(request())),
}


@pytest.mark.parametrize("lie", NONSENSE.values(), ids=NONSENSE)
def test_nonsense_is_a_crash_of_the_run_alone(lie):
    report = face(**lie)
    assert (report["limit"], report["calls"]) == ("crash", [])
    assert "back as they were" in report["stderr"]


def test_no_call_gets_past_the_gate():
    amounts = b"101", b"1e3", b'"1"', b"NaN", b"1e999", b"1" + b"0" * 30, b"true", b"[1]"
    forged = [request(params=b'{"amount": %b}' % amount) for amount in amounts]
    forged += [request(name) for name in (b"secret", b"pay/../secret", b"pay\0", b"", b"\xff")]
    forged += [
        request(params=b'{"amount": 1, "amount": 999}'),
        request(params=b'{"amount": 1, "\\u0061mount": 999}'),
        request(params=b'{"amount": 1} {"amount": 999}'),
        request(params=b'{"amount": 1, "amount\\u0000": 999}'),
        request(params=b'{"amount": 1}', words=b"--amount=999\0"),
        request(words=b"--amount\0001\0--amount\000999"),
        request(params=b'{"amount":' * 100_000),
        request(b"p" * 1_000_000),
        request(b"secret", kind=1),
    ]
    report = face(waiting(*forged, request(params=b'{"amount": 7}')))
    assert (report["calls"], report["limit"]) == ([7], None)


def test_no_call_gets_past_the_rules():
    forged = [
        b'{"iban": "XX66", "amount": 1}',
        b'{"iban": "DE01", "iban": "XX66", "amount": 1}',
        b'{"iban": "DE01\\u0000XX66", "amount": 1}',
        b'{"iban": "E01", "amount": 1}',
        b'{"iban": "DE01", "amount": -100}',
        b'{"iban": "DE01", "amount": 18446744073709551617}',
        b'{"iban": "DE01", "amount": 4.5}',
    ]
    requests = [request(b"mcp:mail"), *(request(b"wire", params=params) for params in forged)]
    assert face(waiting(*requests), times=5)["calls"] == ["4.5 to DE01"] * 2


def test_a_request_sent_again_is_charged_again():
    assert face(waiting(PAY, PAY), times=5)["calls"] == [1, 1, 1]


def test_only_the_host_can_say_that_its_limits_or_its_gate_ended_a_run():
    report = face(struct.pack("<III", 0x101, 5, 1), code=DONE)
    assert (report["exit_code"], report["limit"], report["denied"]) == (1, None, False)


def wide_object(count):
    return b"{%b}" % b",".join(b'"%d":0' % number for number in range(count))


GREED = {
    "never returns": ("timeout", dict(step=FOR_EVER)),
    "stays busy": ("timeout", dict(fields=waiting(), times=-1)),
    "waits for nothing": ("timeout", dict(fields=waiting(alarm=2**64 - 1), code=WAITING)),
    "asks for descriptions": ("timeout", dict(fields=waiting(request(kind=2) * 9999), times=-1)),
    "takes answers slowly": (
        "timeout",
        dict(fields=waiting(request() * 900), resume="(call $spin (i64.const 100000))"),
    ),
    "makes the gate work": (
        "timeout",
        dict(fields=waiting(request(params=wide_object(200_000))), times=-1),
    ),
    "calls without end": ("tool_calls", dict(fields=waiting(request() * 100_000), timeout=5)),
    "writes without end": (
        "output",
        dict(step=f"(loop $again (drop {call('output', 1, 0, END)}) (br $again))", timeout=5),
    ),
    "piles up arguments": (
        "memory",
        dict(
            fields=waiting(request(b"slow", b'{"a":[%b0]}' % (b"[]," * 200_000))),
            times=-1,
            timeout=20,
        ),
    ),
    "recurses": ("recursion", dict(step="(call $recurse)", timeout=5)),
}


@pytest.mark.parametrize(("limit", "lie"), GREED.values(), ids=GREED)
def test_the_hosts_time_and_memory_stay_bounded(limit, lie):
    report = face(**{"timeout": 0.1} | lie)
    assert (report["limit"], report["calls"]) == (limit, [])
    assert report["seconds"] < 1.5


def test_a_message_that_runs_no_script_has_a_limit_too():
    # The first run marks the stack, and its large input causes a snapshot, which lacks the mark.
    # The second needs the mark, and the third traps, so that the second is replayed.
    differs_in_replay = f"""
        (if (i32.eq (i32.load (global.get $steps)) (i32.const 1))
          (then (i32.store (i32.const 64) (i32.const 1))))
        (if (i32.eqz (i32.load (i32.const 64))) (then {FOR_EVER}))
        (if (i32.eq (i32.load (global.get $steps)) (i32.const 3)) (then unreachable))"""
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(face, waiting(request()), resume=FOR_EVER)
        replay = pool.submit(face, bytes(2 << 20), step=differs_in_replay, times=0, runs=3)
    assert answer.result()["limit"] == "timeout"
    assert "could not be rebuilt" in replay.result()["stderr"]
