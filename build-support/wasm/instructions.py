"""The instructions that LLVM writes for our targets. Each is kept as its bytes."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from .encoding import Reader, signed, unsigned, vector
from .module import Function, UnsupportedError

I32, I64, F32, F64, V128 = 0x7F, 0x7E, 0x7D, 0x7C, 0x7B

# Opcodes, which are an instruction's first byte.
OP_UNREACHABLE, OP_NOP, OP_BLOCK, OP_LOOP = range(4)
OP_END, OP_BR, OP_BR_IF, OP_BR_TABLE, OP_RETURN, OP_CALL, OP_CALL_INDIRECT = range(0x0B, 0x12)
OP_SELECT = 0x1B
OP_LOCAL_GET, OP_LOCAL_SET, OP_LOCAL_TEE, OP_GLOBAL_GET, OP_GLOBAL_SET = range(0x20, 0x25)
OP_MISC, OP_SIMD = 0xFC, 0xFD

UNREACHABLE, END, RETURN, DROP, SELECT = b"\0", b"\x0b", b"\x0f", b"\x1a", b"\x1b"
BLOCK, BLOCK_OF_I32, LOOP, IF = b"\x02\x40", b"\x02\x7f", b"\x03\x40", b"\x04\x40"
EQZ, EQ, LT_U, ADD, SUB, AND, SHR_U = (bytes([op]) for op in b"\x45\x46\x49\x6a\x6b\x71\x76")


class ValueType(NamedTuple):
    size: int
    zero: bytes
    load: bytes
    store: bytes
    to_i64: bytes | None
    from_i64: bytes | None


VALUE_TYPES = {
    I32: ValueType(4, b"\x41\0", b"\x28", b"\x36", b"\xad", b"\xa7"),
    I64: ValueType(8, b"\x42\0", b"\x29", b"\x37", b"", b""),
    F32: ValueType(4, b"\x43" + bytes(4), b"\x2a", b"\x38", b"\xbc\xad", b"\xa7\xbe"),
    F64: ValueType(8, b"\x44" + bytes(8), b"\x2b", b"\x39", b"\xbd", b"\xbf"),
    V128: ValueType(16, b"\xfd\x0c" + bytes(16), b"\xfd\x00", b"\xfd\x0b", None, None),
}


@cache
def with_operand(opcode: int, value: int) -> bytes:
    return bytes([opcode]) + unsigned(value)


def local_get(index: int) -> bytes:
    return with_operand(OP_LOCAL_GET, index)


def local_set(index: int) -> bytes:
    return with_operand(OP_LOCAL_SET, index)


def global_get(index: int) -> bytes:
    return with_operand(OP_GLOBAL_GET, index)


def global_set(index: int) -> bytes:
    return with_operand(OP_GLOBAL_SET, index)


def call(function: Function) -> bytes:
    return with_operand(OP_CALL, function.index)


def const(value: int) -> bytes:
    return b"\x41" + signed(value)


def load(kind: int, offset: int = 0) -> bytes:
    return VALUE_TYPES[kind].load + b"\0" + unsigned(offset)


def store(kind: int, offset: int = 0) -> bytes:
    return VALUE_TYPES[kind].store + b"\0" + unsigned(offset)


def zeroes(kinds: Iterable[int]) -> bytes:
    return b"".join(VALUE_TYPES[kind].zero for kind in kinds)


def br_table(depths: list[int]) -> bytes:
    """The last depth is the default."""
    return bytes([OP_BR_TABLE]) + unsigned(len(depths) - 1) + b"".join(map(unsigned, depths))


def body(*code: bytes, locals_: Iterable[int] = ()) -> bytes:
    return vector([bytes([1, kind]) for kind in locals_]) + b"".join(code) + END


@cache
def operand(instruction: bytes) -> int:
    """The first: an index, a depth, or the second part of a long opcode."""
    return Reader(instruction, 1).unsigned()


def branch_depths(instruction: bytes) -> list[int]:
    if instruction[0] != OP_BR_TABLE:
        return [operand(instruction)]
    reader = Reader(instruction, 1)
    return [reader.unsigned() for _ in range(reader.unsigned() + 1)]


# Splitting code with a regular expression is several times quicker than a loop in Python. It cannot
# count, so it stops at each br_table.
_NUMBER = rb"[\x80-\xff]*[\x00-\x7f]"
_FORMS = [
    rb"[\x02\x03\x0c\x0d\x10\x20-\x24\x3f-\x42]N",
    rb"[\x00\x01\x0b\x0f\x1a\x1b\x45-\xc4]",
    rb"[\x11\x28-\x3e]NN",
    rb"\x43.{4}|\x44.{8}",
    rb"\xfc(?:[\x00-\x07]|\x0aNN|\x0bN)",
    rb"\xfd(?:[\x00-\x0b\x5c\x5d]NN|[\x0c\x0d].{16}|[\x15-\x22].|[\x54-\x5b]NN.|N)",
]
_INSTRUCTION = re.compile(b"|".join(_FORMS).replace(b"N", _NUMBER), re.DOTALL)
_RUN = re.compile(b"(?:%b)*+" % _INSTRUCTION.pattern, re.DOTALL)


class Code(NamedTuple):
    locals: bytes  # the type of each, after the parameters
    instructions: list[bytes]  # without the function's own `end`


def decode(function: Function) -> Code:
    reader = Reader(function.body[:-1])
    declared = b"".join(reader.unsigned() * reader.take(1) for _ in reader.items())
    instructions: list[bytes] = []
    while run := _RUN.match(reader.data, reader.at):
        instructions += _INSTRUCTION.findall(reader.data, reader.at, run.end())
        reader.at = run.end()
        if reader.at == len(reader.data):
            break
        if (opcode := reader.byte()) != OP_BR_TABLE:
            raise UnsupportedError(f"{function.name} has the opcode {opcode:#x}")
        for _ in range(reader.unsigned() + 1):
            reader.unsigned()
        instructions.append(reader.data[run.end() : reader.at])
    return Code(declared, instructions)


def _effects(*rows: tuple[str, int, int | None]) -> dict[int, tuple[int, int | None]]:
    """A row is opcodes and ranges of them in hex, how many values they pop, and what they push."""
    table = {}
    for opcodes, pops, pushes in rows:
        for word in opcodes.split():
            first, _, last = word.partition("-")
            for opcode in range(int(first, 16), int(last or first, 16) + 1):
                table[opcode] = pops, pushes
    return table


_EFFECTS = _effects(
    ("01 22", 0, None),
    ("1a 21 24", 1, None),
    ("1b 36-3e", 2, None),  # `select` leaves a value of its first operand's type
    ("23 3f 41", 0, I32),
    ("28 2c-2f 40 45 50 67-69 a7-ab bc c0-c1", 1, I32),
    ("46-4f 51-66 6a-78", 2, I32),
    ("42", 0, I64),
    ("29 30-35 79-7b ac-b1 bd c2-c4", 1, I64),
    ("7c-8a", 2, I64),
    ("43", 0, F32),
    ("2a 8b-91 b2-b6 be", 1, F32),
    ("92-98", 2, F32),
    ("44", 0, F64),
    ("2b 99-9f b7-bb bf", 1, F64),
    ("a0-a6", 2, F64),
)
_MISC_EFFECTS = _effects(("00-03", 1, I32), ("04-07", 1, I64), ("0a-0b", 3, None))
_SIMD_EFFECTS = _effects(
    ("00-ff", 2, V128),
    ("00-0a 0f-14 4d 5c-62 67-6a 74-75 7a 7c-81 87-8a 94 a0-a1 a7-aa c0-c1 c7-ca", 1, V128),
    ("e0-e1 e3 ec-ed ef f8-ff", 1, V128),
    ("0b 58-5b", 2, None),
    ("0c", 0, V128),
    ("52", 3, V128),
    ("15-16 18-19 1b 53 63-64 83-84 a3-a4 c3-c4", 1, I32),
    ("1d", 1, I64),
    ("1f", 1, F32),
    ("21", 1, F64),
)


@cache
def stack_effect(instruction: bytes) -> tuple[int, int | None]:
    """How many values it pops and the type that it pushes, unless that depends on its context."""
    opcode = instruction[0]
    if opcode in (OP_MISC, OP_SIMD):
        return (_MISC_EFFECTS if opcode == OP_MISC else _SIMD_EFFECTS)[operand(instruction)]
    return _EFFECTS[opcode]
