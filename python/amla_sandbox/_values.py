"""Python objects as JSON: results as their owner would publish them, arguments as they are."""

import base64
import contextlib
import dataclasses
import datetime
import math
import os
import sys
import time
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from . import _native

# pydantic writes these in JSON otherwise than we do.
_WRITTEN_BY_US = (Decimal, bytes, datetime.datetime, datetime.time, datetime.timedelta, set)


class Arguments(dict[str, Any]):
    """A call's converted arguments. Their JSON is for the gate, so no serializer changes it."""


_deadline = ContextVar("amla_conversion_deadline", default=math.inf)


def write_arguments(arguments: object, deadline: float) -> bytes:
    """A script chose how many there are, so this gives up when its run's time has passed."""
    outer = _deadline.set(deadline)
    try:
        return _native.dumps(arguments, plain)
    finally:
        _deadline.reset(outer)


def plain(value: Any) -> object:
    """One step toward JSON for what is not JSON yet. Bytes that it returns are JSON text."""
    if type(value) is Arguments:
        return _native.dumps(dict(value), unserialized)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return str(value).encode() if value.is_finite() else None
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, UUID | os.PathLike):
        return str(value)
    if hasattr(value, "__pydantic_serializer__") and not isinstance(value, type):
        return _serialize(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _dataclass_fields(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True)
    if pandas and isinstance(value, pandas.Series):
        return _labelled(value, pandas)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    return _collection(value)


def _collection(value: Any) -> object:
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


def _dataclass_fields(value: Any) -> dict[str, object]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _labelled(series: Any, pandas: Any) -> object:
    """A list only if its labels are just its positions."""
    labels = series.index
    is_counted = isinstance(labels, pandas.RangeIndex) and labels.name is None
    if is_counted and (labels.start, labels.step) == (0, 1):
        return series.tolist()
    if not labels.is_unique:
        raise TypeError("a Series has a label twice; return .reset_index().to_dict('records')")
    return dict(zip(labels.tolist(), series.tolist(), strict=True))


def _serialize(model: Any) -> object:
    """In JSON mode, where all serializers run, but with our forms where none has had a say."""

    def dump(**mode: str) -> object:
        if hasattr(model, "model_dump"):
            return model.model_dump(by_alias=True, **mode)
        return model.__pydantic_serializer__.to_python(model, by_alias=False, **mode)

    typed = dump()
    try:
        return _merge(typed, dump(mode="json"))
    except (TypeError, ValueError):
        # That mode has no form for binary data or for an array, and we have.
        if _has_json_serializer(model):
            raise
        return typed


def _merge(typed: Any, written: Any) -> object:
    with contextlib.suppress(ValueError):  # it holds an array, which is neither equal nor unequal
        if type(typed) is type(written) and typed == written:
            return written
    if isinstance(typed, dict) and isinstance(written, dict) and len(typed) == len(written):
        return dict(zip(written, map(_merge, typed.values(), written.values()), strict=True))
    if isinstance(typed, list | tuple) and isinstance(written, list) and len(typed) == len(written):
        return list(map(_merge, typed, written))
    if isinstance(typed, _WRITTEN_BY_US):
        from pydantic_core import to_jsonable_python

        if isinstance(typed, bytes):
            is_untouched = isinstance(written, str) and typed == written.encode()
            if is_untouched or to_jsonable_python(typed, bytes_mode="base64") == written:
                return typed
        elif to_jsonable_python(typed) == written:
            return typed
    return written


def _has_json_serializer(value: Any) -> bool:
    """Whether a model in the value has a serializer of its owner's that runs only for JSON."""
    if hasattr(type(value), "__pydantic_core_schema__"):
        names = _dataclass_fields(value) if dataclasses.is_dataclass(value) else dict(value)
        return _has_json_serializer([type(value).__pydantic_core_schema__, names])
    if isinstance(value, dict):
        module = getattr(value.get("function"), "__module__", None) or ""
        is_for_json = str(value.get("when_used")).startswith("json")
        if is_for_json and not module.startswith("pydantic"):
            return True
        value = list(value.values())
    return isinstance(value, list | tuple) and any(map(_has_json_serializer, value))


def model_fields(model: Any) -> Any:
    """What a pydantic model holds, under the names that a script gives it."""
    cls = type(model)
    if cls.__pydantic_root_model__:
        return model.root
    fields = {}
    for name, field in cls.model_fields.items():
        aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
        key = next((alias for alias in aliases if isinstance(alias, str)), name)
        fields[key] = _Field(model, name)
    extra = (model.model_extra or {}).items()
    fields.update((name, value) for name, value in extra if name not in fields)
    return fields | {name: _Field(model, name) for name in cls.model_computed_fields}


@dataclasses.dataclass
class _Field:
    model: Any
    name: str


def unserialized(value: Any) -> object:
    """As `plain`, but a field that is masked, excluded or renamed in output shows as it is."""
    if time.monotonic() > _deadline.get():
        raise ValueError("converting them took all of the run's time")
    if type(value) is _Field:
        try:
            return _native.dumps(getattr(value.model, value.name), unserialized)
        except TypeError:  # a class of the owner's, which only its serializer can write
            dumped = value.model.model_dump(include={value.name})
            return _native.dumps(dumped.get(value.name), plain)
    if hasattr(type(value), "__pydantic_root_model__"):
        return _native.dumps(model_fields(value), unserialized)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _dataclass_fields(value)
    return plain(value)
