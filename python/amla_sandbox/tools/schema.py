"""From type hints to JSON Schemas, and to converters from checked JSON to those types."""

from __future__ import annotations

import base64
import collections.abc as abc
import dataclasses
import datetime
import inspect
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from enum import Enum
from pathlib import PurePath
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin
from uuid import UUID

from .._values import plain
from .keywords import checker_for

Schema = dict[str, Any]
Converter = Callable[[Any], Any]
_Described = tuple[Schema, Converter | None]
_NO_DEFAULT = inspect.Parameter.empty

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_FORMATS = {datetime.datetime: "date-time", datetime.date: "date", datetime.time: "time"}
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
_SETS = {set: set, frozenset: frozenset, abc.Set: frozenset, abc.MutableSet: set}
_JSON_TYPES = {"string": str, "array": list, "object": dict, "boolean": bool, "null": type(None)}
_BOUNDS = {
    **{"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"},
    **{"min_length": "minLength", "max_length": "maxLength", "description": "description"},
    **{"pattern": "pattern", "multiple_of": "multipleOf"},
}


class _Field(NamedTuple):
    name: str
    hint: Any
    required: bool
    default: object = _NO_DEFAULT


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


def _is_json(value: object) -> bool:
    if type(value) is list:
        return all(map(_is_json, value))
    if type(value) is dict:
        return all(type(key) is str and _is_json(item) for key, item in value.items())
    return type(value) in _SIMPLE and value == value and value not in (1e999, -1e999)


def _fits(schema: Schema, value: object) -> bool:
    if "enum" in schema:
        return value in schema["enum"]
    kind = schema.get("type")
    if kind in ("integer", "number"):
        return type(value) is int or (kind == "number" and type(value) is float)
    return not isinstance(kind, str) or type(value) is _JSON_TYPES[kind]


def _convert_union(choices: list[_Described]) -> Converter:
    def convert(value: object) -> object:
        problem: Exception = ValueError(f"{value!r} fits none of the types")
        for schema, converter in choices:
            try:
                if _fits(schema, value):
                    return converter(value) if converter else value
            except (ValueError, TypeError) as error:
                problem = error
        raise problem

    return convert


def _convert_fields(converters: Mapping[str, Converter], others: Converter | None) -> Converter:
    def convert(values: dict[str, object]) -> dict[str, object]:
        converted = dict(values)
        for name, value in values.items():
            try:
                converted[name] = converters.get(name, others or _keep)(value)
            except (ValueError, TypeError) as error:
                raise ValueError(f"'{name}': {error}") from None
        return converted

    return convert


def _keep(value: Any) -> Any:
    return value


class _Describer:
    """Describes the types of one schema, and collects the definitions that those refer to."""

    def __init__(self) -> None:
        self.definitions: Schema = {}
        self._open: dict[type, list[Converter]] = {}

    def root(self, schema: Schema) -> Schema:
        return {**schema, "$defs": self.definitions} if self.definitions else schema

    def describe(self, hint: Any) -> _Described:
        while hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType":
            hint = getattr(hint, "__supertype__", None) or hint.__value__
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if hint is None:
            return {"type": "null"}, None
        if origin is Annotated:
            return self._annotated(arguments[0], arguments[1:])
        if origin in (typing.Required, typing.NotRequired):
            return self.describe(arguments[0])
        if origin is Literal:
            members = {plain(value): value for value in arguments if isinstance(value, Enum)}
            values = [value.value if isinstance(value, Enum) else value for value in arguments]
            return {"enum": values}, (lambda value: members.get(value, value)) if members else None
        if origin in (Union, types.UnionType):
            choices = [self.describe(argument) for argument in arguments]
            converts = any(converter for _, converter in choices)
            return {"anyOf": [s for s, _ in choices]}, _convert_union(choices) if converts else None
        if not isinstance(origin, type):
            return {}, None
        return self._container(origin, arguments) or self._class(origin)

    def _annotated(self, hint: object, notes: Iterable[object]) -> _Described:
        schema, converter = self.describe(hint)
        schema = dict(schema)
        for note in notes:
            if isinstance(note, str):
                schema["description"] = note
                continue
            # pydantic's Field, and the markers of annotated-types.
            for marker in (note, *getattr(note, "metadata", ())):
                for attribute, keyword in _BOUNDS.items():
                    if (value := getattr(marker, attribute, None)) is not None:
                        is_list = schema.get("type") == "array"
                        schema[keyword.replace("Length", "Items") if is_list else keyword] = value
        if isinstance(pattern := schema.get("pattern"), re.Pattern):
            schema["pattern"] = pattern.pattern
        if check := checker_for({k: schema[k] for k in ("pattern", "multipleOf") if k in schema}):
            convert = converter or _keep
            return schema, lambda value: convert(check(value))
        return schema, converter

    def _container(self, origin: type, arguments: tuple[Any, ...]) -> _Described | None:
        if origin is tuple and arguments and arguments[-1] is not ...:
            parts = [self.describe(argument) for argument in arguments]
            size = {"minItems": len(parts), "maxItems": len(parts)}
            return (
                {"type": "array", "prefixItems": [schema for schema, _ in parts], **size},
                lambda items: tuple(
                    (c or _keep)(v) for (_, c), v in zip(parts, items, strict=True)
                ),
            )
        if origin in _LISTS or origin in _SETS or origin is tuple:
            schema, item = self.describe(arguments[0] if arguments else Any)
            build: Converter = list if origin in _LISTS else _SETS.get(origin, tuple)
            each = item or _keep
            converter = (lambda items: build(map(each, items))) if item else build
            return {"type": "array", "items": schema}, None if converter is list else converter
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            key_hint, value_hint = arguments or (str, Any)
            key = key_hint if key_hint in (int, float) else self.describe(key_hint)[1]
            schema, item = self.describe(value_hint)
            return (
                {"type": "object", "additionalProperties": schema},
                (lambda d: {(key or _keep)(k): (item or _keep)(v) for k, v in d.items()})
                if key or item
                else None,
            )
        return None

    def _class(self, cls: Any) -> _Described:
        if cls in _SIMPLE:
            return {"type": _SIMPLE[cls]}, None
        if cls in _FORMATS:
            return {"type": "string", "format": _FORMATS[cls]}, cls.fromisoformat
        if cls is Decimal:
            return {"type": ["number", "string"]}, _to_decimal
        if cls is bytes:
            return {"type": "string", "format": "base64"}, lambda s: base64.b64decode(s, None, True)
        if issubclass(cls, Enum):
            return {"enum": [member.value for member in cls]}, cls
        if issubclass(cls, UUID | PurePath):
            return {"type": "string"}, cls
        if hasattr(cls, "model_json_schema"):
            schema = cls.model_json_schema()
            self.definitions.update(schema.pop("$defs", {}))
            return schema, cls.model_validate
        if dataclasses.is_dataclass(cls) or hasattr(cls, "__required_keys__"):
            return self._record(typing.cast(type, cls))
        return {}, None

    def _record(self, cls: Any) -> _Described:
        """A dataclass or a TypedDict, which may contain itself."""
        if cls in self._open:
            later = self._open[cls]
            self.definitions.setdefault(cls.__qualname__, {})
            return {"$ref": f"#/$defs/{cls.__qualname__}"}, lambda value: later[0](value)
        self._open[cls] = later = []
        is_dict = hasattr(cls, "__required_keys__")
        schema, convert = self.fields(_record_fields(cls, is_dict), {})
        del self._open[cls]
        if cls.__qualname__ in self.definitions:
            self.definitions[cls.__qualname__] = schema
        by_name = convert or _keep
        later.append(by_name if is_dict else lambda values: cls(**by_name(values)))
        return schema, convert if is_dict else later[0]

    def fields(
        self, fields: Iterable[_Field], notes: Mapping[str, str], others: object = _NO_DEFAULT
    ) -> _Described:
        properties, required, converters, defaults = {}, [], {}, {}
        for name, hint, is_required, default in fields:
            schema, converter = self.describe(hint | None if _needs_none(hint, default) else hint)
            properties[name] = schema = dict(schema)
            converters[name] = converter or _keep
            if name in notes:
                schema.setdefault("description", notes[name])
            if is_required:
                required.append(name)
            elif _is_json(default):
                schema["default"] = default
            elif default is not _NO_DEFAULT and _has_json_form(default):
                defaults[name] = default
        rest, convert_rest = (False, None) if others is _NO_DEFAULT else self.describe(others)
        whole = {"properties": properties, "required": required, "additionalProperties": rest}
        if not (defaults or convert_rest or any(c is not _keep for c in converters.values())):
            return {"type": "object", **whole}, None
        convert = _convert_fields(converters, convert_rest)
        # The gate must see these defaults too, which the schema cannot hold.
        return {"type": "object", **whole}, lambda values: defaults | convert(values)


def _needs_none(hint: Any, default: object) -> bool:
    """For `limit: int = None`."""
    return default is None and hint not in (None, Any, _NO_DEFAULT) and hasattr(hint, "__or__")


def _has_json_form(value: object) -> bool:
    from .. import _native

    try:
        return _native.dumps(value, plain) != b"null"
    except (TypeError, ValueError):
        return False


def _resolve(hint: object, owner: Any) -> object:
    """Evaluates a hint that is, or holds, a string. One that names something unknown allows all."""
    target = inspect.unwrap(owner)
    scope = getattr(target, "__globals__", None) or vars(sys.modules.get(target.__module__, typing))
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    own = {owner.__name__: owner} if isinstance(owner, type) else {}
    try:
        return typing.get_type_hints(holder, scope, own, include_extras=True)["hint"]
    except NameError:
        return Any


def _record_fields(cls: Any, is_dict: bool) -> list[_Field]:
    if is_dict:
        hints = {name: _resolve(hint, cls) for name, hint in cls.__annotations__.items()}
        optional = {name for name, hint in hints.items() if get_origin(hint) is typing.NotRequired}
        return [_Field(n, h, n in cls.__required_keys__ - optional) for n, h in hints.items()]
    missing = dataclasses.MISSING
    return [
        _Field(
            field.name,
            _resolve(field.type, cls),
            field.default is missing and field.default_factory is missing,
            _NO_DEFAULT if field.default is missing else field.default,
        )
        for field in dataclasses.fields(cls)
        if field.init
    ]


def describe_parameters(
    function: Callable[..., Any],
    parameters: Iterable[inspect.Parameter],
    notes: Mapping[str, str],
    reserved: Iterable[str],
) -> _Described:
    """`reserved` names may not be passed, even to a function that takes any keyword."""
    fields = []
    others: object = _NO_DEFAULT
    for parameter in parameters:
        hint = (
            Any if parameter.annotation is _NO_DEFAULT else _resolve(parameter.annotation, function)
        )
        if parameter.kind is parameter.VAR_KEYWORD:
            others = hint
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            fields.append(
                _Field(parameter.name, hint, parameter.default is _NO_DEFAULT, parameter.default)
            )
    describer = _Describer()
    schema, converter = describer.fields(fields, notes, others)
    if others is not _NO_DEFAULT:
        schema["properties"].update(dict.fromkeys(reserved, False))
    return describer.root(schema), converter


def describe_result(function: Callable[..., Any], hint: object) -> Schema | None:
    if hint is _NO_DEFAULT:
        return None
    describer = _Describer()
    return describer.root(describer.describe(_resolve(hint, function))[0])
