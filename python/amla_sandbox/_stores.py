"""What the stores of mounts share."""

import struct


def encode_entry(mode: int, size: int, mtime: int, name: bytes, target: bytes) -> bytes:
    """For a store's answers: see AmlaMountQuestion in abi.h."""
    fields = (struct.pack("<I", len(field)) + field for field in (name, target))
    return struct.pack("<IQQ", mode, size, mtime) + b"".join(fields)
