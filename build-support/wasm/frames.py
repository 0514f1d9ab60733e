"""The globals and helpers through which paused frames are written and read.

A frame is a 32-bit mark and then its values. The mark is the function's number and the site's.
"""

from collections.abc import Iterable

from . import encoding
from . import instructions as op
from .instructions import I32, I64, VALUE_TYPES, const, global_get, global_set, local_get
from .module import Function, Module, Signature

MARK_SIZE = 4
SITE_BITS = 14


class Frames:
    def __init__(self, module: Module, on_overflow: Function) -> None:
        self._module = module
        self._on_overflow = on_overflow
        self._savers: dict[bytes, Function] = {}
        # 0 while running. While pausing it is 1, and while resuming it is the site to go to.
        self.state = self.add_global(I32)
        # The frame being written or read, and where writing must stop.
        self.cursor = self.add_global(I32)
        self.limit = self.add_global(I32)
        # The frame that follows the one that was resumed last.
        self.next = self.add_global(I32)
        # What that one returned, for the call in this next one.
        self.result = self.add_global(I64)
        # How many barriers are on the stack.
        self.barriers = self.add_global(I32)
        # (frame's size) -> site: ends the resuming of a frame.
        self.arrive = module.add_function(
            Signature(bytes([I32]), bytes([I32])),
            op.body(
                global_get(self.cursor) + local_get(0) + op.ADD + global_set(self.next),
                global_get(self.state),
                const(0) + global_set(self.state),
            ),
        )

    def add_global(self, kind: int) -> int:
        return self._module.append(encoding.GLOBAL, bytes([kind, 1]) + op.zeroes([kind]) + op.END)

    @staticmethod
    def layout(kinds: bytes) -> tuple[list[int], int]:
        """The offset of each value, and the frame's size."""
        offsets = [MARK_SIZE]
        for kind in kinds:
            offsets.append(offsets[-1] + VALUE_TYPES[kind].size)
        return offsets[:-1], offsets[-1]

    def append(self, kinds: bytes, mark: bytes, values: Iterable[bytes]) -> bytes:
        """Code that appends a frame. The mark and each value are the code that gives it."""
        offsets, size = self.layout(kinds)
        cursor = global_get(self.cursor)
        code = [
            global_get(self.limit) + cursor + op.SUB + const(size) + op.LT_U,
            op.IF + op.call(self._on_overflow) + op.UNREACHABLE + op.END,
            cursor + mark + op.store(I32),
        ]
        for kind, value, offset in zip(kinds, values, offsets, strict=True):
            code.append(cursor + value + op.store(kind, offset))
        return b"".join(code) + cursor + const(size) + op.ADD + global_set(self.cursor)

    def saver(self, kinds: bytes) -> Function:
        """(mark, values...): appends a frame."""
        if kinds not in self._savers:
            code = self.append(kinds, local_get(0), map(local_get, range(1, len(kinds) + 1)))
            signature = Signature(bytes([I32]) + kinds, b"")
            self._savers[kinds] = self._module.add_function(signature, op.body(code))
        return self._savers[kinds]
