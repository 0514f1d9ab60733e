"""Writing a module that starts from the memory that booting left."""

import hashlib
import os
import platform
import re

import wasmtime

from . import encoding
from .encoding import signed, sized, unsigned, vector
from .module import Module

PAGE = 1 << 16
# Engines take only so many segments. A large memory keeps longer runs of zeroes inside them.
SEGMENTS_MAX = 99_000
GAPS = (12, 32, 256, PAGE)
KEEPS_NAMES = "AMLA_KEEP_NAMES" in os.environ  # for profilers


def quick_store() -> wasmtime.Store:
    """For code that runs once, so that compiling it is most of the cost."""
    config = wasmtime.Config()
    config.cranelift_opt_level = "none"
    if platform.machine() == "x86_64":
        # wasmtime's baseline compiler, which its Python binding has no name for, is far quicker.
        wasmtime._ffi.wasmtime_config_strategy_set(config.ptr(), 2)
    return wasmtime.Store(wasmtime.Engine(config))


def set_memory(module: Module, memory: bytes, stack_size: int) -> None:
    """Makes a segment of each run between long runs of zeroes, leaving out the stack."""
    for gap in GAPS:
        runs = list(re.compile(rb"[^\0]+(?:\0{1,%d}[^\0]+)*+" % gap).finditer(memory, stack_size))
        if len(runs) < SEGMENTS_MAX:
            break
    segments = [b"\0\x41%b\x0b%b" % (signed(run.start()), sized(run[0])) for run in runs]
    module.sections[encoding.MEMORY] = vector([b"\0" + unsigned(len(memory) // PAGE)])
    module.sections[encoding.DATA] = vector(segments)
    module.sections.pop(encoding.DATA_COUNT, None)


def finish(module: Module) -> bytes:
    if not KEEPS_NAMES:
        module.names = b""
    binary = module.encode()
    # The host reads the hash from the end, to name the compiled module in its cache.
    build = sized(b"amla-build") + hashlib.sha256(binary).digest()[:8]
    return binary + bytes([encoding.CUSTOM]) + sized(build)
