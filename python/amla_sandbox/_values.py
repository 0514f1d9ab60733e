"""Python objects as JSON."""

import base64
import dataclasses
import datetime
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID


def plain(value: Any) -> object:
    """One step toward JSON for what is not JSON yet. Bytes that it returns are JSON text."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return str(value).encode() if value.is_finite() else None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, UUID | os.PathLike):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (str(type(item)), _order(item)))
    # A data frame would give just its columns' names.
    if isinstance(value, Iterable) and not hasattr(value, "columns"):
        if not isinstance(value, list | tuple | range) and not hasattr(value, "__len__"):
            raise TypeError(f"a {type(value).__name__} may never end; return a list")
        return list(value)
    try:  # pydantic's own types, such as URLs
        return __import__("pydantic_core").to_jsonable_python(value)
    except (ImportError, ValueError):
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON") from None


def _order(item: object) -> Any:
    return item if isinstance(item, int | float | str) else repr(item)
