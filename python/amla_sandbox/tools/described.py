"""A type as the gate knows it: its JSON Schema, and a converter from JSON that has passed that."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _native
from .._runtime import plain

Schema = dict[str, Any]
Converter = Callable[[Any], Any]
# With no converter, the JSON value is right as it is.
Described = tuple[Schema, Converter | None]

_TYPES = {str: "string", list: "array", dict: "object", bool: "boolean", type(None): "null"}


def has_type(schema: Schema, value: Any) -> bool:
    types = schema.get("type")
    names = [types] if isinstance(types, str) else types
    if not names:
        return True
    if type(value) in _TYPES:
        return _TYPES[type(value)] in names
    return "number" in names or ("integer" in names and value % 1 == 0)


def fitting(choices: list[Schema], definitions: Schema, value: object) -> list[int]:
    """The indexes of the choices that a value fits. The gate has found one, but not said which."""
    likely = [index for index, choice in enumerate(choices) if has_type(choice, value)]
    if len(likely) < 2:
        return likely
    text = _native.dumps(value, plain)

    def fits(index: int) -> bool:
        try:
            schema = {"allOf": [choices[index]], "$defs": definitions}
            _native.check_schema(_native.dumps(schema, plain), text)
        except ValueError:
            return False
        return True

    return list(filter(fits, likely))
