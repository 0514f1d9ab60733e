"""The audit trail: its entries, the hash-chained log, and other sinks."""

from __future__ import annotations

import codecs
import hashlib
import inspect
import json
import logging
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ._locked_file import locked_file

_Path = str | os.PathLike[str]
_OPENING = b'{"version":1,'
_NO_HASH = b"0" * 64
_ENDING = re.compile(rb',"previous":"([0-9a-f]{64})","hash":"([0-9a-f]{64})"}\n')
_ENDING_SIZE = len(b',"previous":"","hash":""}\n') + 128
_NOT_ASYNC = "on_audit must be a plain function: a call cannot wait for it"
_HASHED_LESS = len(b',"hash":""}\n') + 64


@dataclass(frozen=True)
class AuditEntry:
    """One event. docs/audit.md lists the types and their data."""

    sequence: int
    timestamp: datetime
    type: str
    sandbox: int
    chain: list[str]
    data: dict[str, Any]

    @classmethod
    def from_json(cls, line: bytes) -> AuditEntry:
        # A script chooses its arguments, and Python refuses an integer of thousands of digits.
        entry = json.loads(
            line, parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits
        )
        when = datetime.fromtimestamp(entry["timestamp"], UTC)
        return cls(
            entry["sequence"], when, *(entry[k] for k in ("type", "sandbox", "chain", "data"))
        )


def _is_torn(rest: bytes) -> bool:
    """Whether these last bytes of a log could be an entry whose writer was killed."""
    return _OPENING.startswith(rest[: len(_OPENING)]) and not _ENDING.search(rest[:-1] + b"\n")


def _read_at(fd: int, size: int, offset: int) -> bytes:
    os.lseek(fd, offset, os.SEEK_SET)
    return os.read(fd, size)


def _last_hash(fd: int) -> bytes:
    """Also removes a torn last line, whose call was never made."""
    size = end = os.fstat(fd).st_size
    while end and _read_at(fd, 1, end - 1) != b"\n":
        start = max(0, end - (1 << 16))
        end = start + _read_at(fd, end - start, start).rfind(b"\n") + 1
    ending = _ENDING.fullmatch(_read_at(fd, _ENDING_SIZE, max(0, end - _ENDING_SIZE)))
    if (end and not ending) or not _is_torn(_read_at(fd, size - end, end)):
        raise ValueError("the file is not an audit log, or its end is damaged")
    if end < size:
        os.ftruncate(fd, end)
    return ending[2] if end and ending else _NO_HASH


def _append(path: str, entry: bytes) -> None:
    """The file is opened and locked each time, so any number of processes can share it."""
    with locked_file(path) as fd:
        previous = _last_hash(fd)
        if entry:
            body = b'%b%b,"previous":"%b"' % (_OPENING, entry[1:-1], previous)
            line = b'%b,"hash":"%b"}\n' % (body, hashlib.sha256(body).hexdigest().encode())
            while line:
                line = line[os.write(fd, line) :]


def make_sink(
    path: _Path | None, callback: Callable[[AuditEntry], object] | None
) -> Callable[[bytes], bool]:
    if inspect.iscoroutinefunction(callback):
        raise TypeError(_NOT_ASYNC)
    log = None if path is None else os.path.abspath(path)
    if log:
        try:
            _append(log, b"")
        except ValueError as error:
            raise ValueError(f"{log}: {error}") from None

    def sink(entry: bytes) -> bool:
        try:
            if log:
                _append(log, entry)
            if callback and hasattr(callback(AuditEntry.from_json(entry)), "__await__"):
                raise TypeError(_NOT_ASYNC)
        except Exception:
            logging.getLogger("amla_sandbox").exception("an audit entry could not be written")
            return False
        return True

    return sink


@dataclass(frozen=True)
class AuditLog:
    """A log that has been verified. Keep `head` elsewhere to notice lines cut from its end."""

    entries: list[AuditEntry]
    head: str
    torn: bool


def verify_audit_log(path: _Path, head: str | None = None) -> AuditLog:
    """Read a log, or raise ValueError with the first line that was changed, added or removed.

    `head` is from an earlier verification, and must still be in the log.
    """
    entries, previous, torn = [], _NO_HASH, False
    has_head = head in (None, _NO_HASH.decode())
    with open(path, "rb") as lines:
        for number, line in enumerate(lines, 1):
            if torn := not line.endswith(b"\n") and _is_torn(line):
                break
            ending = _ENDING.fullmatch(line[-_ENDING_SIZE:])
            digest = hashlib.sha256(line[:-_HASHED_LESS]).hexdigest().encode()
            if line.startswith(codecs.BOM_UTF8) or line.endswith(b"\r\n"):
                problem = "has been changed: something saved the log again, with a BOM or CRLF"
            elif not line.startswith(_OPENING):
                problem = "is not an entry of format 1, which is the one that this release reads"
            elif not ending or ending[2] != digest:
                problem = "has been changed"
            elif ending[1] != previous:
                problem = "does not follow the line before it"
            else:
                entries.append(AuditEntry.from_json(line))
                previous = digest
                has_head |= digest.decode() == head
                continue
            raise ValueError(f"{os.fspath(path)}: line {number} {problem}")
    if not has_head:
        raise ValueError(f"{os.fspath(path)}: no line has the hash {head}; it was cut or rewritten")
    return AuditLog(entries, previous.decode(), torn)
