"""The standard library's types that travel as a string or a number."""

from __future__ import annotations

import base64
import datetime
from decimal import Decimal, InvalidOperation
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .described import Described

_FORMATS = {datetime.datetime: "date-time", datetime.date: "date", datetime.time: "time"}


def _to_decimal(value: object) -> Decimal:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise ValueError(f"{value!r} is not a number") from None
    # The gate compares fractions as doubles, so it must be able to tell this one from any other.
    if not number.is_finite() or (
        Decimal(repr(float(number))) != number and type(value) is not int
    ):
        raise ValueError(f"{value!r} has more digits than can be checked")
    return number


def decode_base64(text: str) -> bytes:
    try:
        # The base64 command breaks its lines.
        return base64.b64decode(text.replace("\n", ""), validate=True)
    except ValueError as error:
        raise ValueError(f"must be bytes, or text in base 64 ({error})") from None


def describe_scalar(cls: Any) -> Described:
    """Any other class allows every value."""
    if cls in _FORMATS:
        return {"type": "string", "format": _FORMATS[cls]}, cls.fromisoformat
    if cls is datetime.timedelta:
        return {"type": "number", "format": "seconds"}, lambda seconds: cls(seconds=seconds)
    if cls is Decimal:
        return {"type": ["number", "string"]}, _to_decimal
    if cls is bytes:
        return {"type": "string", "format": "base64"}, decode_base64
    if issubclass(cls, Enum):
        return {"enum": [member.value for member in cls]}, cls
    if issubclass(cls, UUID | PurePath):
        return {"type": "string", "format": "uuid" if issubclass(cls, UUID) else "path"}, cls
    return {}, None
