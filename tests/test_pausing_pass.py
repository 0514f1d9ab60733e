"""The pausing pass on small modules. tests/programs runs it on a C program."""

import itertools
import sys

import pytest
import wasmtime
from runners import ROOT

sys.path.insert(0, str(ROOT / "build-support"))

from wasm import instructions as op
from wasm.encoding import unsigned
from wasm.interpreters import SITES_MIN
from wasm.module import Module, Signature, UnsupportedError
from wasm.pausing import make_pausable, read_barriers

ENGINE = wasmtime.Engine()
FRAMES, OVERFLOWED = 1024, -1

# `step` resumes one frame, or starts with 0. $pause writes frames between the addresses at 0 and 4,
# and $main's result goes to address 8.
MODULE = """(module
  (type $thunk (func (result i64)))
  (memory (export "memory") 1)
  (global $stack (mut i32) (i32.const 512))
  (table 3 funcref)
  (elem (i32.const 1) $pause $seven)
  (func $pause_unwind (param i32 i32) (call $pause_on_overflow))
  (func $pause_unwound (export "unwound") (result i32) unreachable)
  (func $pause_resume (param i32) (result i32) unreachable)
  (func $pause_barrier_count (result i32) unreachable)
  (func $pause_on_overflow (i64.store (i32.const 8) (i64.const -1)))
  (func $pause_on_start (i64.store (i32.const 8) (call $main)))
  (func $step (export "step") (param i32) (result i32) (call $pause_resume (local.get 0)))
  (func $seven (result i64) (i64.const 7))
  (func $pause (result i64)
    (block
      (br_if 0 (i32.or (call $pause_barrier_count) (i32.eqz (i32.load (i32.const 0)))))
      (call $pause_unwind (i32.load (i32.const 0)) (i32.load (i32.const 4))))
    (i64.const 7))
  {functions})"""


def rewritten(functions, barriers=("none",)):
    module = Module(bytes(wasmtime.wat2wasm(MODULE.format(functions=functions))))
    graph = make_pausable(module, read_barriers(barriers))
    return module, graph


def run(module, room=10_000):
    """Returns the result and each pause's size. Each pause moves the memory to a new instance."""
    compiled = wasmtime.Module(ENGINE, module.encode())
    saved = FRAMES.to_bytes(4, "little") + (FRAMES + room).to_bytes(4, "little") + bytes(8)
    frames, sizes = b"", []
    while True:
        store = wasmtime.Store(ENGINE)
        exports = wasmtime.Instance(store, compiled, []).exports(store)
        memory, start = exports["memory"], 30_000
        memory.write(store, saved, 0)
        memory.write(store, frames + b"\0", start)
        frame, end = (start if frames else 0), start + len(frames)
        try:
            while True:
                frame = exports["step"](store, frame)
                if (written := exports["unwound"](store)) or frame in (0, end):
                    break
        except wasmtime.Trap:
            written = 0
        saved = memory.read(store, 0, 16)
        if not written:
            return int.from_bytes(saved[8:], "little", signed=True), sizes
        outer = memory.read(store, frame, end) if frame else b""
        frames = memory.read(store, FRAMES, written) + outer
        sizes.append(written - FRAMES)


# Frames of 4 bytes for $pause, and of 8 for pause_on_start, which holds an address.
OTHER_FRAMES = 12


def test_only_live_locals_are_saved():
    module, _ = rewritten("""(func $main (result i64) (local i64 i64 f64)
      (local.set 0 (i64.const 100)) (local.set 1 (i64.const 200)) (local.set 2 (f64.const 1))
      (local.set 1 (call $pause))
      (i64.add (local.get 0) (local.get 1)))""")
    assert run(module) == (107, [OTHER_FRAMES + 4 + 8])


def test_values_under_a_call_survive():
    module, _ = rewritten("""(func $main (result i64)
      (i64.trunc_f64_s (f64.add (f64.const 1000) (f64.promote_f32 (f32.add (f32.const 200)
        (f32.convert_i64_s (i64x2.extract_lane 1 (i64x2.add (v128.const i64x2 0 30)
          (i64x2.splat (call $pause))))))))))""")
    assert run(module) == (1237, [OTHER_FRAMES + 4 + 8 + 4 + 16])


def test_a_local_that_the_next_round_of_an_outer_loop_reads_is_live():
    module, _ = rewritten("""(func $main (result i64) (local $sum i64) (local $step i64)
      (local $outer i32) (local $inner i32)
      (loop
        (local.set $sum (i64.add (local.get $sum) (local.get $step)))
        (local.set $step (i64.const 100))
        (local.set $inner (i32.const 2))
        (loop
          (local.set $sum (i64.add (call $pause) (local.get $sum)))
          (br_if 0 (local.tee $inner (i32.sub (local.get $inner) (i32.const 1)))))
        (br_if 0 (i32.ne (local.tee $outer (i32.add (local.get $outer) (i32.const 1)))
                         (i32.const 3))))
      (local.get $sum))""")
    result, sizes = run(module)
    assert (result, len(sizes)) == (2 * 100 + 6 * 7, 6)


def test_an_interpreters_loop_is_resumed_by_a_second_function():
    turn = "(local.set $sum (i64.add (local.get $sum) (call $pause)))" * SITES_MIN
    module, _ = rewritten(f"""(func $main (result i64) (local $sum i64) (local $outer i32)
      (local $inner i32)
      (local.set $sum (call $pause))
      (loop
        (local.set $inner (i32.const 2))
        (loop {turn} (br_if 0 (local.tee $inner (i32.sub (local.get $inner) (i32.const 1)))))
        (local.set $sum (i64.add (local.get $sum) (call $pause)))
        (br_if 0 (i32.ne (local.tee $outer (i32.add (local.get $outer) (i32.const 1)))
                         (i32.const 2))))
      (local.get $sum))""")
    assert op.call(module.function("main")) not in module.function("pause_resume").body
    result, sizes = run(module)
    assert (result, len(sizes)) == (7 * (4 * SITES_MIN + 3), 4 * SITES_MIN + 3)


CALLERS = """
  (func $main (result i64) (i64.add (call $guarded.12) (i64.add (call $plain) (call $pointer))))
  (func $guarded.12 (result i64) (call $pause))
  (func $plain (result i64) (call $seven))
  (func $pointer (result i64) (call_indirect (type $thunk) (i32.const 1)))"""


def test_only_what_may_pause_is_rewritten_and_a_barrier_does_not():
    module, graph = rewritten(CALLERS, ["# a comment", "", "guard.d  # another", "pla"])
    assert {f.name for f in graph.functions} == {"pause", "pointer", "main", "pause_on_start"}
    assert [f.name for f in graph.barriers] == ["guarded.12"]
    result, sizes = run(module)
    assert (result, len(sizes)) == (21, 1)
    assert len(run(rewritten(CALLERS)[0])[1]) == 2


def test_frames_that_do_not_fit_are_refused():
    module, _ = rewritten("(func $main (result i64) (call $pause))")
    assert run(module, room=OTHER_FRAMES + 4) == (7, [OTHER_FRAMES + 4])
    assert run(module, room=OTHER_FRAMES + 3) == (OVERFLOWED, [])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("(return_call $pause)", "main has the opcode 0x12"),
        ("(if (i32.const 1) (then)) (call $pause)", "main has the opcode 0x4"),
        ("(call $pause) (block)", "main keeps a value across a branch"),
    ],
)
def test_what_llvm_does_not_write_is_refused(code, reason):
    with pytest.raises(UnsupportedError, match=reason):
        rewritten(f"(func $main (result i64) {code})")


def every_instruction():
    for opcode in *range(0x45, 0xC5), *range(0x28, 0x3F):
        yield bytes([opcode]) + (b"\0\0" if opcode < 0x3F else b"")
    yield from (bytes([op.OP_MISC, opcode]) for opcode in range(8))
    yield from (b"\xfc\x0a\0\0", b"\xfc\x0b\0", b"\x3f\0", b"\x40\0")
    for opcode in range(256):
        zeroes = 2 * (opcode < 12 or 0x54 <= opcode <= 0x5D) + 16 * (opcode in (12, 13))
        zeroes += 0x15 <= opcode <= 0x22 or 0x54 <= opcode <= 0x5B
        yield bytes([op.OP_SIMD]) + unsigned(opcode) + bytes(zeroes)


def test_each_instruction_is_read_as_the_engine_reads_it():
    empty = bytes(wasmtime.wat2wasm("(module (memory 1))"))
    known = 0
    for instruction in every_instruction():
        pops, pushes = op.stack_effect(instruction)
        for first, rest in itertools.product(op.VALUE_TYPES, repeat=2):
            module = Module(empty)
            operands = op.zeroes([first, rest, rest][:pops])
            signature = Signature(b"", bytes([pushes] if pushes else []))
            function = module.add_function(signature, op.body(operands, instruction))
            try:
                wasmtime.Module.validate(ENGINE, module.encode())
            except wasmtime.WasmtimeError as error:
                refusal = str(error)
                continue
            assert op.decode(function).instructions[pops:] == [instruction]
            known += 1
            break
        else:
            assert "unknown 0xfd subopcode" in refusal, instruction
    assert known == 128 + 23 + 12 + 236
