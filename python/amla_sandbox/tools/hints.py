"""Reading the type hints and defaults of a function's parameters, or of a class's fields."""

from __future__ import annotations

import inspect
import sys
import types
import typing
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

MISSING: Any = inspect.Parameter.empty

if sys.version_info >= (3, 14):
    import annotationlib

    # Reading a hint would otherwise fail on a name that is imported only for type checkers.
    _LENIENT = annotationlib.Format.FORWARDREF
    signature_of = partial(inspect.signature, annotation_format=_LENIENT)
    _annotations_of = partial(annotationlib.get_annotations, format=_LENIENT)
else:
    signature_of, _annotations_of = inspect.signature, inspect.get_annotations


class Field:
    """`make_default` is for a default that the function itself would not fill in."""

    make_default: Callable[[], object] | None = None

    def __init__(self, name: str, hint: Any, required: bool, default: object = MISSING) -> None:
        self.name = name
        self.required = required
        self.default = default
        # For `limit: int = None`.
        is_optional = default is None and hint not in (None, Any) and hasattr(hint, "__or__")
        self.hint = hint | None if is_optional else hint


def resolve(hint: object, owner: Any) -> Any:
    """Evaluates a hint that is, or holds, a string. One that names something unknown allows all."""
    if hint is MISSING:
        return Any
    if type(hint) is type:
        return hint
    target = inspect.unwrap(owner)
    scope = getattr(target, "__globals__", None) or vars(sys.modules.get(target.__module__, typing))
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    own = {owner.__name__: owner} if isinstance(owner, type) else {}
    try:
        return typing.get_type_hints(holder, scope, own, include_extras=True)["hint"]
    except NameError:
        return Any


def parameter_field(parameter: inspect.Parameter, function: Callable[..., Any]) -> Field:
    name, hint, default = parameter.name, resolve(parameter.annotation, function), parameter.default
    if type(default).__name__ != "FieldInfo":
        return Field(name, hint, default is MISSING, default)
    # `limit: int = pydantic.Field(5, ge=1)`
    is_fixed = not default.is_required() and default.default_factory is None
    noted = Annotated[hint, default]  # type: ignore[valid-type]
    field = Field(name, noted, default.is_required(), default.default if is_fixed else MISSING)
    if not field.required:
        field.make_default = partial(default.get_default, call_default_factory=True)
    return field


def is_typed_dict(cls: type) -> bool:
    return hasattr(cls, "__required_keys__")


def is_record(cls: type) -> bool:
    """A dataclass, a TypedDict or a NamedTuple."""
    is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    return hasattr(cls, "__dataclass_fields__") or is_typed_dict(cls) or is_named_tuple


def _hint_of(cls: type, name: str) -> Any:
    """In the scope of the class that declares it, which may be a base from another module."""
    for base in cls.__mro__:
        if name in (hints := _annotations_of(base)):
            return resolve(hints[name], base)
    return Any


def record_fields(cls: Any) -> Iterator[Field]:
    if is_typed_dict(cls):
        for name in _annotations_of(cls):
            hint = _hint_of(cls, name)
            # Where hints are strings, the class has not seen these marks.
            mark = typing.get_origin(hint)
            is_required = name in cls.__required_keys__ and mark is not typing.NotRequired
            yield Field(name, hint, is_required or mark is typing.Required)
    elif issubclass(cls, tuple):
        for name, parameter in signature_of(cls).parameters.items():
            yield Field(name, _hint_of(cls, name), parameter.default is MISSING, parameter.default)
    else:
        import dataclasses

        for field in dataclasses.fields(cls):
            default = MISSING if field.default is dataclasses.MISSING else field.default
            is_required = default is MISSING and field.default_factory is dataclasses.MISSING
            if field.init:
                yield Field(field.name, _hint_of(cls, field.name), is_required, default)
