"""The numbers, vectors and sections of WebAssembly's binary format."""

from collections.abc import Iterator, Sequence

HEADER = b"\0asm\1\0\0\0"
CUSTOM, TYPE, IMPORT, FUNCTION, _, MEMORY, GLOBAL, EXPORT, _, ELEMENT, CODE, DATA = range(12)
DATA_COUNT = 12


def unsigned(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + unsigned(value >> 7)


def signed(value: int) -> bytes:
    """For a value that is not negative."""
    return bytes([value]) if value < 0x40 else bytes([value & 0x7F | 0x80]) + signed(value >> 7)


def sized(data: bytes) -> bytes:
    return unsigned(len(data)) + data


def vector(items: Sequence[bytes]) -> bytes:
    return unsigned(len(items)) + b"".join(items)


class Reader:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data = data
        self.at = at

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def unsigned(self) -> int:
        value = shift = 0
        while (byte := self.byte()) >= 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def sized(self) -> bytes:
        return self.take(self.unsigned())

    def items(self) -> range:
        """Reads a vector's length. The caller reads an item for each step."""
        return range(self.unsigned())

    def sections(self) -> Iterator[tuple[int, bytes]]:
        while self.at < len(self.data):
            yield self.byte(), self.sized()
