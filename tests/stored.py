"""The container of docs/formats.md, written from that page, to take stored data apart."""

import struct

MASK = (1 << 64) - 1


def checksum(data):
    value = len(data)
    for (word,) in struct.iter_unpack("<Q", data + bytes(8 - len(data) % 8)):
        value = ((value ^ word) * 0x9E3779B97F4A7C15 + 1) & MASK
        value ^= value >> 29
    return value


def sections(data):
    found, at = {}, 20
    while at < len(data) - 8:
        name, size = struct.unpack_from("<4sQ", data, at)
        found[name.decode()] = data[at + 12 : at + 12 + size]
        at += 12 + size
    return found


def rewritten(data, **changed):
    """With these sections replaced, or removed by None, and a checksum to match."""
    parts = {name: part for name, part in (sections(data) | changed).items() if part is not None}
    body = b"".join(struct.pack("<4sQ", n.encode(), len(part)) + part for n, part in parts.items())
    whole = data[:12] + struct.pack("<Q", len(body) + 28) + body
    return whole + struct.pack("<Q", checksum(whole))


def from_another_build(saved):
    image = sections(saved).get("IMAG")
    return rewritten(saved, IMAG=bytes(8) + image[8:]) if image else saved
