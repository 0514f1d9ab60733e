"""The audit trail: its entries, the hash-chained log, and other sinks."""

from __future__ import annotations

import inspect
import json
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from . import _native
from ._locked_file import locked_file

_Path = str | os.PathLike[str]
_NO_HASH = "0" * 64
_NOT_ASYNC = "on_audit must be a plain function: a call cannot wait for it"


@dataclass(frozen=True)
class AuditEntry:
    """One event. docs/audit.md lists the types and their data."""

    sequence: int
    timestamp: datetime
    type: str
    sandbox: int
    chain: list[str]
    data: dict[str, Any]
    account: str | None = None
    context: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, line: bytes) -> AuditEntry:
        # A script chooses its arguments, and Python refuses an integer of thousands of digits.
        entry = json.loads(
            line, parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits
        )
        entry["timestamp"] = datetime.fromtimestamp(entry["timestamp"], UTC)
        return cls(**{name: entry[name] for name in cls.__dataclass_fields__ if name in entry})


def _next_line(fd: int, entry: bytes) -> bytes:
    """Also removes a torn last line, whose call was never made."""
    size, wanted = os.fstat(fd).st_size, 256
    while True:
        start = os.lseek(fd, max(0, size - wanted), os.SEEK_SET)
        if found := _native.log_append(os.read(fd, size - start), start == 0, entry):
            break
        if wanted > 1 << 30:
            raise ValueError("the file is not an audit log, or its end is damaged")
        wanted *= 8
    torn, line = found
    if torn:
        os.ftruncate(fd, size - torn)
    return line


def _append(path: str, entry: bytes) -> None:
    """The file is opened and locked each time, so any number of processes can share it."""
    with locked_file(path) as fd:
        line = memoryview(_next_line(fd, entry))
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
    entries: list[AuditEntry] = []
    latest, torn, has_head = _NO_HASH, False, head in (None, _NO_HASH)
    with open(path, "rb") as lines:
        for line in lines:
            try:
                digest = _native.log_verify(len(entries), latest, line)
            except ValueError as error:
                raise ValueError(f"{os.fspath(path)}: {error}") from None
            if digest is None:
                torn = True
                break
            entries.append(AuditEntry.from_json(line))
            latest = digest
            has_head |= digest == head
    if not has_head:
        raise ValueError(f"{os.fspath(path)}: no line has the hash {head}; it was cut or rewritten")
    return AuditLog(entries, latest, torn)
