"""What `Annotated` adds to a hint: text, pydantic's Field, and the markers of annotated-types."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from .described import Converter, Described, Schema, has_type

# By a marker's attribute: the keyword, the test, and the words for it.
_BOUNDS = {
    "ge": ("minimum", operator.ge, "at least"),
    "le": ("maximum", operator.le, "at most"),
    "gt": ("exclusiveMinimum", operator.gt, "above"),
    "lt": ("exclusiveMaximum", operator.lt, "below"),
    "multiple_of": ("multipleOf", lambda value, step: not value % step, "a multiple of"),
}
_ATTRIBUTES = (*_BOUNDS, "min_length", "max_length", "pattern", "description")
# How a length's keyword ends, with a value of the type that it is for.
_LENGTHS: dict[str, object] = {"Length": "", "Items": [], "Properties": {}}


def _read_notes(notes: Iterable[object]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for note in notes:
        if isinstance(note, str):
            found["description"] = note
        for marker in (note, *getattr(note, "metadata", ())):
            values = ((name, getattr(marker, name, None)) for name in _ATTRIBUTES)
            found.update((name, value) for name, value in values if value is not None)
    return found


def _as_keywords(notes: dict[str, Any], schema: Schema) -> Schema:
    keywords = {}
    choices = schema.get("anyOf", [schema])
    for name, value in notes.items():
        if name in _BOUNDS:
            keywords[_BOUNDS[name][0]] = value
        elif name.endswith("_length"):
            for ending, sample in _LENGTHS.items():
                if any(has_type(choice, sample) for choice in choices):
                    keywords[name.removesuffix("_length") + ending] = value
        else:
            keywords[name] = value.pattern if isinstance(value, re.Pattern) else value
    return keywords


def _check_bounds(notes: dict[str, Any], value: object) -> None:
    """A schema's bounds hold only for numbers, and a decimal or a date comes as a string."""
    if value is None or type(value) in (int, float):
        return
    for name, (_, holds, words) in _BOUNDS.items():
        if (bound := notes.get(name)) is None:
            continue
        if not holds(value, Decimal(str(bound)) if isinstance(value, Decimal) else bound):
            raise ValueError(f"must be {words} {bound}, not {value}")


def _is_validator(note: object) -> bool:
    cls = type(note)
    return cls.__module__ == "pydantic.functional_validators" and cls.__name__.endswith("Validator")


def annotate(described: Described, metadata: Sequence[object]) -> Described:
    schema, converter = described
    notes = _read_notes(metadata)

    def convert_within_bounds(value: object) -> object:
        assert converter
        value = converter(value)
        _check_bounds(notes, value)
        return value

    convert: Converter | None = convert_within_bounds if converter else None
    if validators := list(filter(_is_validator, metadata)):
        from .models import with_validators

        convert = with_validators(convert, validators)
    return schema | _as_keywords(notes, schema), convert
