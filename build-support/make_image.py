"""Boot the guest, and write a module that starts from the memory it left: make_image.py IN OUT."""

import hashlib
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import wasmtime
from abi_header import STACK_SIZE

CUSTOM, MEMORY, EXPORT, DATA, DATA_COUNT = 0, 5, 7, 11, 12
PAGE = 1 << 16
BOOT_ONLY = {b"boot", b"_initialize"}


def unsigned(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + unsigned(value >> 7)


def signed(value: int) -> bytes:
    return bytes([value]) if value < 0x40 else bytes([value & 0x7F | 0x80]) + signed(value >> 7)


def read_unsigned(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def sections(module: bytes) -> Iterator[tuple[int, bytes]]:
    at = 8
    while at < len(module):
        size, start = read_unsigned(module, at + 1)
        yield module[at], module[start : start + size]
        at = start + size


def vector(items: list[bytes]) -> bytes:
    return unsigned(len(items)) + b"".join(items)


def boot(module_bytes: bytes) -> bytes:
    config = wasmtime.Config()
    config.cranelift_opt_level = "none"
    if platform.machine() == "x86_64":
        # wasmtime's baseline compiler, which its Python binding has no name for, is far quicker.
        wasmtime._ffi.wasmtime_config_strategy_set(config.ptr(), 2)
    store = wasmtime.Store(wasmtime.Engine(config))
    module = wasmtime.Module(store.engine, module_bytes)
    linker = wasmtime.Linker(store.engine)
    # Nothing that differs between sandboxes may get into the image.
    linker.define_unknown_imports_as_traps(module)
    exports = linker.instantiate(store, module).exports(store)
    for name in ("_initialize", "boot"):
        function = exports[name]
        assert isinstance(function, wasmtime.Func)
        function(store)
    memory = exports["memory"]
    assert isinstance(memory, wasmtime.Memory)
    return bytes(memory.read(store))


def data_segments(memory: bytes) -> list[bytes]:
    """The runs of memory between long runs of zeroes."""
    runs = re.compile(rb"[^\0]+(?:\0{1,12}[^\0]+)*+").finditer(memory, STACK_SIZE)
    return [b"\0\x41%b\x0b%b%b" % (signed(r.start()), unsigned(len(r[0])), r[0]) for r in runs]


def lasting_exports(section: bytes) -> list[bytes]:
    count, at = read_unsigned(section, 0)
    kept = []
    for _ in range(count):
        size, name = read_unsigned(section, at)
        _, end = read_unsigned(section, name + size + 1)
        if section[name : name + size] not in BOOT_ONLY:
            kept.append(section[at:end])
        at = end
    return kept


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    module = source.read_bytes()
    memory = boot(module)
    segments = data_segments(memory)
    keep_names = "AMLA_KEEP_NAMES" in os.environ  # for profilers
    out = [module[:8]]
    for kind, body in sections(module):
        if kind == CUSTOM and not (keep_names and body.startswith(b"\x04name")):
            continue
        if kind == MEMORY:
            body = vector([b"\0" + unsigned(len(memory) // PAGE)])
        elif kind == EXPORT:
            body = vector(lasting_exports(body))
        elif kind == DATA_COUNT:
            body = unsigned(len(segments))
        elif kind == DATA:
            body = vector(segments)
        out += [bytes([kind]), unsigned(len(body)), body]
    # The host reads the hash from the end, to name the compiled module in its cache.
    build = b"\x0aamla-build" + hashlib.sha256(b"".join(out)).digest()[:8]
    target.write_bytes(b"".join([*out, bytes([CUSTOM, len(build)]), build]))


if __name__ == "__main__":
    main()
