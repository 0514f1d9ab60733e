"""A closed sandbox's instance is wiped for the next one. These guests look for what is left."""

import os
import subprocess
import sys

import pytest
import wasmtime

START = """import sys
from amla_sandbox import Sandbox, _runtime
_runtime.MODULE_PATH = sys.argv[1]
"""


def run_with(guest, code, folder):
    module = folder / "guest.wasm"
    module.write_bytes(wasmtime.wat2wasm(guest))
    env = {**os.environ, "AMLA_CACHE_DIR": str(folder)}
    return subprocess.check_output([sys.executable, "-c", START + code, module], env=env, text=True)


# A step ends the run with 1 if a page that it looks at has a mark, and marks every `stride`th.
MARKING_GUEST = """(module (memory (export "memory") 80) (data (i32.const 0x410000) "image")
  (func (export "reserve") (param i32) (result i32) i32.const 64)
  (func (export "handle") (param $message i32) (result i32) (local $at i32) (local $seen i32)
    (if (i32.eq (local.get $message) (i32.const 3)) (then (loop $pages
      (local.set $seen (i32.or (local.get $seen) (i32.load offset=4000 (local.get $at))))
      (if (i32.eqz (i32.rem_u (local.get $at) (i32.const {stride})))
        (then (i32.store offset=4000 (local.get $at) (i32.const 1))))
      (local.set $at (i32.add (local.get $at) (i32.const {look})))
      (br_if $pages (i32.lt_u (local.get $at) (i32.mul (memory.size) (i32.const 65536)))))))
    (i32.store (i32.const 4) (i32.const 12))
    (i32.store (i32.const 8) (i32.const 16))
    (i32.store (i32.const 16) (local.get $seen))
    i32.const 0))"""


# As on Linux before 6.7: a seccomp filter fails the PAGEMAP_SCAN ioctl with ENOTTY.
WITHOUT_SCAN = """import ctypes, struct
steps = [(0x20, 0, 0, 24), (0x15, 0, 1, 0xC0606610), (6, 0, 0, 0x50019), (6, 0, 0, 0x7FFF0000)]
rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
program, prctl = struct.pack("HP", len(steps), ctypes.addressof(rules)), ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, program, 0, 0) == 0
"""


@pytest.mark.parametrize("has_scan", [True, False] if sys.platform == "linux" else [True])
@pytest.mark.parametrize("stride", [1, 13, 16, 1040])
def test_no_page_of_one_sandbox_reaches_a_later_one(stride, has_scan, tmp_path):
    # Without the scan a page that was only read counts too, and too many prevent reuse.
    guest = MARKING_GUEST.format(stride=4096 * stride, look=4096 * (has_scan or stride))
    code = """for _ in range(20):
    with Sandbox() as sandbox: print(sandbox.run('').exit_code, sandbox.run('').exit_code)"""
    assert run_with(guest, code if has_scan else WITHOUT_SCAN + code, tmp_path) == "0 1\n" * 20


# It marks the page that its script's size picks. The run ends with 1 if that had a mark, plus 2 if
# the instance has run before, since a global is not wiped.
PICKING_GUEST = """(module (memory (export "memory") 80)
  (global $size (mut i32) (i32.const 0)) (global $page (mut i32) (i32.const 0))
  (global $used (mut i32) (i32.const 0))
  (func (export "reserve") (param i32) (result i32) (global.set $size (local.get 0)) i32.const 64)
  (func (export "handle") (param $message i32) (result i32)
    (if (i32.eq (local.get $message) (i32.const 2))
      (then (global.set $page (i32.mul (global.get $size) (i32.const 4096)))))
    (if (i32.eq (local.get $message) (i32.const 3)) (then
      (i32.store (i32.const 16) (i32.add (global.get $used) (i32.load (global.get $page))))
      (i32.store (global.get $page) (i32.const 1))
      (global.set $used (i32.const 2))))
    (i32.store (i32.const 4) (i32.const 12))
    (i32.store (i32.const 8) (i32.const 16))
    i32.const 0))"""

# A wipe skips its search if the process has had no page fault since the last one.
SETTLED = """import ctypes, mmap, os, resource, threading
def faults():
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_minflt + usage.ru_majflt
def mark(page, before_closing=lambda: None):
    with Sandbox() as sandbox:
        code = sandbox.run(" " * page, "shell").exit_code
        before_closing()
    return code
def settle():
    for _ in range(1000):
        before = faults()
        if [mark(600) for _ in range(5)] == [2] * 5 and faults() == before: return before
    raise AssertionError("the process never stops faulting")
"""

FIRST_WRITES = {
    "here": "for page in range(601, 640): settle(); print(mark(page), mark(page))",
    "on a thread that has ended": """for page in range(601, 640):
    settle()
    with Sandbox() as sandbox:
        show = lambda: print(sandbox.run(" " * page, "shell").exit_code, end=" ")
        thread = threading.Thread(target=show)
        thread.start(); thread.join()
    print(mark(page))""",
    # Closing has some faults of its own before it counts them, so each child stops further short.
    "in a child that has had as many faults": """def fault_until(count):
    spare = mmap.mmap(-1, 4096 * count)
    for at in range(0, len(spare), 4096):
        if faults() >= count: return
        spare[at] = 1
for short in range(39):
    count = settle()
    if not os.fork():
        print(mark(601, lambda: fault_until(count - short)), mark(601), flush=True)
        os._exit(0)
    os.wait()""",
    "after the system has tried to merge pages": """MADV_COLLAPSE, HUGE = 25, 2 << 20
madvise = ctypes.CDLL(None).madvise
madvise.argtypes = ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int
settle()
spans = [[int(end, 16) for end in line.split()[0].split("-")] for line in open("/proc/self/maps")]
starts = [start + 600 * 4096 & -HUGE for start, end in spans if end - start == 80 << 16]
assert starts
madvise(0, 0, 0)  # so that its first call's faults are past
for page in range(601, 640):
    settle()
    for start in starts: madvise(start, HUGE, MADV_COLLAPSE)
    print(mark(page), mark(page))""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reuses instances")
@pytest.mark.parametrize("where", FIRST_WRITES)
def test_a_page_that_earlier_sandboxes_never_wrote_is_wiped_too(where, tmp_path):
    assert run_with(PICKING_GUEST, SETTLED + FIRST_WRITES[where], tmp_path) == "2 2\n" * 39
