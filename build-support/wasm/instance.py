"""Running a program during the build, with no kernel."""

import struct
import sys

import wasmtime

from . import encoding, image
from . import instructions as op
from .encoding import sized, unsigned
from .module import Module

# Linux's numbers, as abi/syscalls.h has them.
FCNTL, IOCTL, OPENAT, LLSEEK, WRITE, WRITEV, EXIT, STATX, CLOCK = (
    25,
    29,
    56,
    62,
    64,
    66,
    94,
    291,
    403,
)
EVENTS = 1002
ENOENT, EBADF, ENOTTY, ESPIPE, ENOSYS = 2, 9, 25, 29, 38
NUMBER_MASK = 0xFFFF
MEMORY_INIT = b"\xfc\x08"


def attach_data(module: Module, data: bytes) -> None:
    """Adds a passive segment, and makes program_data_size and program_data_read use it."""
    segment = module.append(encoding.DATA, b"\1" + sized(data))
    module.sections[encoding.DATA_COUNT] = unsigned(segment + 1)
    if size := module.find("program_data_size"):
        size.body = op.body(op.const(len(data)))
    if read := module.find("program_data_read"):
        read.body = op.body(*map(op.local_get, range(3)), MEMORY_INIT, unsigned(segment), b"\0")


class Instance:
    """What it writes is printed. It has no files, and its clock stands at 0."""

    def __init__(self, binary: bytes, data: bytes = b"") -> None:
        module = Module(binary)
        attach_data(module, data)
        self._store = image.quick_store()
        number = wasmtime.ValType.i32()
        call = wasmtime.Func(self._store, wasmtime.FuncType([number] * 7, [number]), self._sys)
        compiled = wasmtime.Module(self._store.engine, module.encode())
        self._exports = wasmtime.Instance(self._store, compiled, [call]).exports(self._store)
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        self._memory = memory
        self.call("initialize")

    def call(self, name: str, *arguments: int) -> int:
        function = self._exports[name]
        assert isinstance(function, wasmtime.Func)
        result = function(self._store, *arguments)
        return result if isinstance(result, int) else 0

    def read(self, address: int = 0, size: int | None = None) -> bytes:
        end = None if size is None else address + size
        return bytes(self._memory.read(self._store, address, end))

    def write(self, address: int, data: bytes) -> None:
        if data:
            self._memory.write(self._store, data, address)

    def _print(self, address: int, size: int) -> int:
        sys.stderr.buffer.write(self.read(address, size))
        sys.stderr.flush()
        return size

    def _sys(self, number: int, a: int, b: int, c: int, d: int, e: int, f: int) -> int:
        number &= NUMBER_MASK
        if number == EXIT:
            sys.exit(f"The program exited during the build, with the status {a}")
        if number == EVENTS:
            return 0
        if number == CLOCK:
            self.write(b, bytes(16))
            return 0
        if number == OPENAT or (number == STATX and self.read(b, 1) != b"\0"):
            return -ENOENT
        if number not in (FCNTL, IOCTL, LLSEEK, WRITE, WRITEV, STATX):
            return -ENOSYS
        if a not in range(3):
            return -EBADF
        if number == WRITE:
            return self._print(b, c)
        if number == WRITEV:
            return sum(
                self._print(*part) for part in struct.iter_unpack("<II", self.read(b, 8 * c))
            )
        if number == STATX:
            # The block size, then after the attributes the links, owner, group and a pipe's mode.
            self.write(e, struct.pack("<4xI8xIIIH", 4096, 1, 1000, 1000, 0o10600).ljust(256, b"\0"))
        return {IOCTL: -ENOTTY, LLSEEK: -ESPIPE}.get(number, 0)
