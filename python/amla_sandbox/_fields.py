"""The guest's replies, laid out as abi/fields.h says."""


class Fields:
    """True while any are left."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def _take(self, size: int) -> bytes:
        self._at += size
        return self._data[self._at - size : self._at]

    def u32(self) -> int:
        return int.from_bytes(self._take(4), "little")

    def i64(self) -> int:
        return int.from_bytes(self._take(8), "little", signed=True)

    def text(self) -> str:
        return self._take(self.u32()).decode(errors="surrogateescape")
