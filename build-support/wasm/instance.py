"""Running a program during the build, with no kernel."""

import re
import struct
import sys
import time
from pathlib import Path

import wasmtime

from . import encoding, image
from . import instructions as op
from .encoding import sized, unsigned
from .module import Module

HEADER = (Path(__file__).parents[2] / "abi/syscalls.h").read_text("utf-8")
SYSCALLS = {int(number): name for number, name in re.findall(r"X\((\d+), (\w+)\)", HEADER)}
ENOENT, EIO, EBADF, ENOTTY, ESPIPE, ENOSYS = 2, 5, 9, 25, 29, 38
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
    """What it writes is printed. It has no files, its clock stands at 0, and most calls fail."""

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

    def _format_time(self, to: int, room: int, format_: bytes, civil: int) -> int:
        fields = struct.unpack("<9i", self.read(civil, 36))
        second, minute, hour, day, month, year, weekday, year_day, is_dst = fields
        parts = year + 1900, month + 1, day, hour, minute, second, (weekday - 1) % 7, year_day + 1
        moment = time.struct_time((*parts, is_dst, "UTC", 0))
        text = time.strftime(format_.decode(), moment).encode()
        self.write(to, text[:room])
        return len(text)

    def _on_pipe(self, name: str, b: int, c: int, e: int) -> int:
        if name == "write":
            return self._print(b, c)
        if name == "writev":
            parts = struct.iter_unpack("<II", self.read(b, 8 * c))
            return sum(self._print(*part) for part in parts)
        if name == "statx":
            # The block size, then after the attributes the links, owner, group and a pipe's mode.
            self.write(e, struct.pack("<4xI8xIIIH", 4096, 1, 1000, 1000, 0o10600).ljust(256, b"\0"))
        return {"ioctl": -ENOTTY, "_llseek": -ESPIPE}.get(name, 0)

    def _sys(self, number: int, a: int, b: int, c: int, d: int, e: int, f: int) -> int:
        name = SYSCALLS.get(number & NUMBER_MASK)
        if name == "exit_group":
            sys.exit(f"The program exited during the build, with the status {a}")
        if name == "events":
            return 0
        if name == "getrandom":
            return -EIO  # After ENOSYS, a program would never ask again.
        if name == "clock_gettime64":
            self.write(b, bytes(16))
            return 0
        if name == "format_time":
            return self._format_time(a, b, self.read(c, d), e)
        if name == "openat" or (name == "statx" and self.read(b, 1) != b"\0"):
            return -ENOENT
        if name in ("fcntl64", "ioctl", "_llseek", "write", "writev", "statx"):
            return self._on_pipe(name, b, c, e) if a in range(3) else -EBADF
        return -ENOSYS
