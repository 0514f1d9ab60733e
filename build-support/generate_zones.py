"""Pack the tzdata package's zones into the C tables that guest/lib/time/zone_data.h declares.

Usage: generate_zones.py TZDATA_PACKAGE_FOLDER OUTPUT.c
"""

import struct
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

HEADER = struct.Struct(">20x6L")
TYPE = struct.Struct(">lBB")
CHANGE_BIAS = 1 << 34
TYPE_BITS = 5


@dataclass(frozen=True)
class History:
    changes: tuple[tuple[int, int], ...]
    types: tuple[tuple[int, str, int], ...]
    rule: str


def read_history(data: bytes) -> History:
    """Read the 64-bit half of a TZif file (RFC 8536)."""
    universal, standard, leaps, changes, types, chars = HEADER.unpack_from(data)
    at = HEADER.size + changes * 5 + types * TYPE.size + chars + leaps * 8 + standard + universal
    _, _, _, changes, types, chars = HEADER.unpack_from(data, at)
    at += HEADER.size
    instants = struct.unpack_from(f">{changes}q", data, at)
    indexes = data[at + changes * 8 : at + changes * 9]
    at += changes * 9
    labels = data[at + types * TYPE.size :][:chars].decode()
    if types > 1 << TYPE_BITS:
        raise ValueError("a zone has more types than the layout holds")
    return History(
        changes=tuple(zip(instants, indexes, strict=True)),
        types=tuple(
            (offset, labels[label:].partition("\0")[0], is_dst)
            for offset, is_dst, label in TYPE.iter_unpack(data[at : at + types * TYPE.size])
        ),
        rule=data.split(b"\n")[-2].decode(),
    )


class TextPool:
    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, text: str) -> int:
        entry = text.encode() + b"\0"
        if entry not in self.data:
            self.data += entry
        return self.data.index(entry)


def table(declaration: str, rows: Iterable[object]) -> str:
    return f"const {declaration}[] = {{{','.join(map(str, rows))}}};\n"


def row(*fields: int) -> str:
    return "{" + ",".join(map(str, fields)) + "}"


def generate(package: Path) -> str:
    text = TextPool()
    changes = bytearray()
    types: list[str] = []
    histories: list[str] = []
    indexes: dict[History, int] = {}
    names: list[str] = []
    for name in sorted((package / "zones").read_text().split(), key=str.lower):
        history = read_history((package / "zoneinfo" / name).read_bytes())
        if history not in indexes:
            indexes[history] = len(histories)
            rule = text.add(history.rule)
            last = history.changes[-1][0] if history.changes else 0
            histories.append(row(len(changes) // 5, len(history.changes), len(types), rule, last))
            for instant, index in history.changes:
                changes += ((instant + CHANGE_BIAS) << TYPE_BITS | index).to_bytes(5, "big")
            types += [row(offset, text.add(label), dst) for offset, label, dst in history.types]
        names.append(row(text.add(name), indexes[history]))
    return (
        '#include "lib/time/zone_data.h"\n'
        + table("char zone_text", text.data)
        + table("uint8_t zone_changes", changes)
        + table("ZoneType zone_types", types)
        + table("ZoneHistory zone_histories", histories)
        + table("ZoneName zone_names", names)
        + f"const size_t zone_name_count = {len(names)};\n"
        + "const size_t zone_changes_size = sizeof zone_changes;\n"
        + "const size_t zone_types_size = sizeof zone_types;\n"
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(generate(Path(sys.argv[1])))
