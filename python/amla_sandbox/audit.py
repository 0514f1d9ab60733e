"""The audit trail."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any


@dataclass(frozen=True)
class AuditEntry:
    """One event. docs/audit.md lists the types and their data."""

    sequence: int
    timestamp: datetime
    type: str
    sandbox: Any
    data: dict[str, Any]

    @classmethod
    def from_json(cls, line: bytes) -> "AuditEntry":
        entry = json.loads(line)
        when = datetime.fromtimestamp(entry["timestamp"], UTC)
        return cls(entry["sequence"], when, entry["type"], entry["sandbox"], entry["data"])
