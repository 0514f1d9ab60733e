"""A tool's arguments, as the JSON that the host takes."""

import _json
import binascii
import dataclasses
import datetime
import decimal
import enum
import functools
import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from _amla import calls


def plain_table(value: Any) -> Any:
    """As docs/tools.md has it for a tool's result. Other values are given back."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "columns"):
        raise TypeError("JSON cannot hold a DataFrame; give its .to_dict('records')")
    if hasattr(value, "index") and hasattr(value, "notna"):
        items = value.astype(object).where(value.notna(), None).tolist()
        if value.index.name is None and value.index.tolist() == list(range(len(items))):
            return items
        if not value.index.is_unique:
            raise TypeError("a Series has a label twice; give .reset_index().to_dict('records')")
        return dict(zip(map(str, value.index), items, strict=True))
    if type(value).__module__ == "numpy" and hasattr(value, "dtype"):
        # Nanoseconds would otherwise be bare numbers.
        unit = {"M": "M8[us]", "m": "m8[us]"}.get(value.dtype.kind)
        return (value.astype(unit) if unit else value).tolist()
    return value


def plain_form(value: Any) -> Any:
    match value:
        case _ if type(value).__module__.partition(".")[0] in ("numpy", "pandas") and (
            (plain := plain_table(value)) is not value
        ):
            return plain
        case bytes() | bytearray() | memoryview():
            return {"$bytes": binascii.b2a_base64(value, newline=False).decode()}
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case decimal.Decimal():
            return str(value)
        case enum.Enum():
            return value.value
        case os.PathLike():
            return os.fsdecode(value)
        case Mapping():
            return dict(value)
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        case _ if "uuid" in sys.modules and isinstance(value, sys.modules["uuid"].UUID):
            return str(value)
        case Iterable() if not inspect.isawaitable(value) and not hasattr(value, "read"):
            return list(value)
    advice = "; await it first" if inspect.isawaitable(value) else ""
    raise TypeError(f"JSON cannot hold an object of type {type(value).__name__}{advice}")


def encode(value: object) -> str:
    """As json.dumps with `default=plain_form, allow_nan=False`, whose own steps take longer."""
    quote = _json.encode_basestring_ascii
    encoder = _json.make_encoder({}, plain_form, quote, None, ":", ",", False, False, False)
    return "".join(encoder(value, 0))


@functools.cache
def parameters_of(tool: str) -> dict[str, Any] | None:
    """Their schemas, in order, or None if the tool has not declared them."""
    schema = calls.ask(calls.Kind.SCHEMA, tool)
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else None


def holds_all_arguments(value: object, parameters: dict[str, Any] | None) -> bool:
    """Whether a lone dict is the arguments, as JavaScript would give them, and not the first."""
    if not isinstance(value, dict):
        return False
    if not parameters:
        return True
    first = next(iter(parameters.values()))
    is_scalar = isinstance(first, dict) and first.get("type", "object") in (
        ("string", "integer", "number", "boolean", "array")
    )
    return is_scalar and value.keys() <= parameters.keys()


def name_arguments(tool: str, values: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    parameters = parameters_of(tool)
    if len(values) == 1 and holds_all_arguments(values[0], parameters):
        given = values[0]
    elif parameters is None:
        raise TypeError(f"{tool}() has not declared its parameters, so give arguments by name")
    elif len(values) > len(parameters):
        takes = f"{len(parameters)} positional argument{'s' * (len(parameters) != 1)}"
        were = "was" if len(values) == 1 else "were"
        raise TypeError(f"{tool}() takes {takes} but {len(values)} {were} given")
    else:
        given = dict(zip(parameters, values, strict=False))
    if twice := given.keys() & named.keys():
        raise TypeError(f"{tool}() got multiple values for argument {min(twice)!r}")
    return {**given, **named}


def to_json(tool: str, values: tuple[Any, ...], named: dict[str, Any]) -> str:
    if values:
        named = name_arguments(tool, values, named)
    try:
        return encode(named)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{tool}(): {error}") from None
