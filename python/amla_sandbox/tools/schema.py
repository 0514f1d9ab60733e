"""From type hints to JSON Schemas, and to converters from checked JSON to those types."""

from __future__ import annotations

import collections.abc as abc
import inspect
import math
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from .. import _native
from .._runtime import plain
from .described import Converter, Described, Schema, fitting
from .hints import MISSING, Field, is_record, is_typed_dict, parameter_field, record_fields, resolve

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
_SETS = {set: set, frozenset: frozenset, abc.Set: frozenset, abc.MutableSet: set}


def _keep(value: Any) -> Any:
    return value


def _is_json(value: object) -> bool:
    if type(value) is list:
        return all(map(_is_json, value))
    if type(value) is dict:
        return all(type(key) is str and _is_json(item) for key, item in value.items())
    return math.isfinite(value) if type(value) is float else type(value) in _SIMPLE


def _has_json_form(value: object) -> bool:
    try:
        return value is not MISSING and _native.dumps(value, plain) != b"null"
    except (TypeError, ValueError):
        return False


def _convert_fields(
    converters: Mapping[str, Converter], others: Converter, defaults: Iterable[Field]
) -> Converter:
    def convert(values: dict[str, object]) -> dict[str, object]:
        converted = {
            field.name: field.make_default() if field.make_default else field.default
            for field in defaults
            if field.name not in values
        }
        for name, value in values.items():
            try:
                converted[name] = converters.get(name, others)(value)
            except (ValueError, TypeError, OverflowError) as error:
                raise ValueError(f"'{name}': {error}") from None
        return converted

    return convert


class _Describer:
    """Describes the types of one schema, and collects the definitions that those refer to."""

    def __init__(self) -> None:
        self._definitions: Schema = {}
        # The types being described: each one's name, and a place for its converter.
        self._open: dict[object, tuple[str, list[Converter]]] = {}
        self._count = 0

    def root(self, schema: Schema) -> Schema:
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def describe(self, hint: Any) -> Described:
        while hasattr(hint, "__supertype__"):  # a NewType
            hint = hint.__supertype__
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if hint is None:
            return {"type": "null"}, None
        if type(origin).__name__ == "TypeAliasType":
            return self._named(origin, lambda: self.describe(origin.__value__))
        if origin is Annotated:
            from .annotated import annotate

            return annotate(self.describe(arguments[0]), arguments[1:])
        if origin in (typing.Required, typing.NotRequired):
            return self.describe(arguments[0])
        if origin is Literal:
            members = {value.value: value for value in arguments if isinstance(value, Enum)}
            values = [value.value if isinstance(value, Enum) else value for value in arguments]
            return {"enum": values}, (lambda value: members.get(value, value)) if members else None
        if origin in (Union, types.UnionType):
            return self._union([self.describe(argument) for argument in arguments])
        if origin is Any or not isinstance(origin, type):
            return {}, None
        return self._container(origin, arguments) or self._class(origin)

    def _union(self, choices: list[Described]) -> Described:
        schemas = [schema for schema, _ in choices]

        def convert(value: object) -> object:
            problem: Exception = ValueError("it fits none of the types")
            for index in fitting(schemas, self._definitions, value):
                try:
                    return (choices[index][1] or _keep)(value)
                except (ValueError, TypeError) as error:
                    problem = error
            raise problem

        converts = any(converter for _, converter in choices)
        return {"anyOf": schemas}, convert if converts else None

    def _container(self, origin: type, arguments: tuple[Any, ...]) -> Described | None:
        if origin is tuple and arguments and arguments[-1] is not ...:
            parts = [self.describe(argument) for argument in arguments]
            converters = [converter or _keep for _, converter in parts]
            size = {"minItems": len(parts), "maxItems": len(parts)}
            return (
                {"type": "array", "prefixItems": [schema for schema, _ in parts], **size},
                lambda items: tuple(to(item) for to, item in zip(converters, items, strict=True)),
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

    def _class(self, cls: Any) -> Described:
        if cls in _SIMPLE:
            return {"type": _SIMPLE[cls]}, None
        if hasattr(cls, "model_json_schema"):
            return self._model(cls)
        if is_record(cls):
            return self._named(cls, lambda: self._record(cls))
        from .scalars import describe_scalar

        return describe_scalar(cls)

    def _new_prefix(self) -> str:
        """Keeps the definitions of two types apart, whatever their names."""
        self._count += 1
        return f"{self._count}."

    def _model(self, cls: Any) -> Described:
        from .models import describe_model

        schema, converter = describe_model(cls, self._new_prefix())
        self._definitions.update(schema.pop("$defs"))
        return schema, converter

    def _named(self, hint: Any, describe: Callable[[], Described]) -> Described:
        """A type that may contain itself."""
        if hint in self._open:
            name, later = self._open[hint]
            self._definitions[name] = {}
            return {"$ref": f"#/$defs/{name}"}, lambda value: later[0](value)
        name, later = self._open[hint] = self._new_prefix() + hint.__name__, []
        schema, converter = describe()
        del self._open[hint]
        later.append(converter or _keep)
        if name in self._definitions:
            self._definitions[name] = schema
        return schema, converter

    def _record(self, cls: Any) -> Described:
        schema, converter = self.fields(record_fields(cls), {})
        by_name = converter or _keep
        return schema, converter if is_typed_dict(cls) else lambda values: cls(**by_name(values))

    def fields(
        self, fields: Iterable[Field], notes: Mapping[str, str], others: object = MISSING
    ) -> Described:
        """`others` is the hint for any further names, if those are allowed."""
        properties, required, converters = {}, [], {}
        # The defaults that the function would not fill in, and those that the gate must see and the
        # schema cannot hold.
        defaults = []
        for field in fields:
            schema, converter = self.describe(field.hint)
            properties[field.name] = schema = dict(schema)
            converters[field.name] = converter or _keep
            if field.name in notes:
                schema.setdefault("description", notes[field.name])
            if field.required:
                required.append(field.name)
                continue
            if is_json := _is_json(field.default):
                schema["default"] = field.default
            if field.make_default or (not is_json and _has_json_form(field.default)):
                defaults.append(field)
        rest, convert_rest = (False, None) if others is MISSING else self.describe(others)
        members = {"properties": properties, "required": required, "additionalProperties": rest}
        converts = defaults or convert_rest or any(c is not _keep for c in converters.values())
        convert = _convert_fields(converters, convert_rest or _keep, defaults) if converts else None
        return {"type": "object", **members}, convert


def describe_parameters(
    function: Callable[..., Any],
    parameters: Iterable[inspect.Parameter],
    notes: Mapping[str, str],
    reserved: Iterable[str],
) -> Described:
    """`reserved` names may not be passed, even to a function that takes any keyword."""
    fields, others = [], MISSING
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            others = resolve(parameter.annotation, function)
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            fields.append(parameter_field(parameter, function))
    describer = _Describer()
    schema, converter = describer.fields(fields, notes, others)
    if others is not MISSING:
        schema["properties"].update(dict.fromkeys(reserved, False))
    if not converter:
        return describer.root(schema), None
    from .._values import Arguments

    return describer.root(schema), lambda params: Arguments(converter(params))


def describe_result(function: Callable[..., Any], hint: object) -> Schema | None:
    if hint is MISSING:
        return None
    describer = _Describer()
    return describer.root(describer.describe(resolve(hint, function))[0])
