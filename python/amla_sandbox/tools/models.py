"""Where pydantic's schemas and validators differ from the gate's."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any

from .described import Converter, Described, Schema, fitting
from .scalars import decode_base64


def in_a_line(error: ValueError) -> ValueError:
    """pydantic's ValidationError without its links and its copy of the input."""
    if not hasattr(error, "errors"):
        return error
    problems = (f"'{'.'.join(map(str, e['loc']))}': {e['msg']}" for e in error.errors())
    return ValueError("; ".join(problem.removeprefix("'': ") for problem in problems))


def _decode_bytes(node: Any, definitions: Schema, value: Any) -> object:
    if not isinstance(node, dict):
        return value
    if "$ref" in node:
        return _decode_bytes(definitions.get(node["$ref"].rpartition("/")[2]), definitions, value)
    if choices := node.get("anyOf") or node.get("oneOf") or node.get("allOf"):
        for index in fitting(choices, definitions, value):
            return _decode_bytes(choices[index], definitions, value)
    if isinstance(value, dict):
        known, others = node.get("properties", {}), node.get("additionalProperties")
        return {k: _decode_bytes(known.get(k, others), definitions, v) for k, v in value.items()}
    if isinstance(value, list):
        own, others = dict(enumerate(node.get("prefixItems", ()))), node.get("items")
        return [_decode_bytes(own.get(i, others), definitions, v) for i, v in enumerate(value)]
    is_binary = isinstance(value, str) and node.get("format") == "binary"
    return decode_base64(value) if is_binary else value


def adapt_schema(schema: Schema, definitions: Schema) -> Described:
    """A schema that pydantic wrote, as the gate should have it, and what to do before validating.

    pydantic would take base 64 for the bytes themselves. Its "oneOf" may have choices that overlap,
    its patterns are in Rust's dialect, and its sets take an item twice.
    """
    has_bytes = False

    def adapt(node: Any) -> Any:
        nonlocal has_bytes
        if not isinstance(node, dict):
            return list(map(adapt, node)) if isinstance(node, list) else node
        adapted = {
            "anyOf" if key == "oneOf" and isinstance(part, list) else key: adapt(part)
            for key, part in node.items()
        }
        if isinstance(node.get("pattern"), str) or node.get("uniqueItems") is True:
            adapted["x-checked-by-tool"] = True
        if node.get("format") == "binary" and node.get("type") == "string":
            has_bytes, adapted["format"] = True, "base64"
        return adapted

    return adapt(schema), partial(_decode_bytes, schema, definitions) if has_bytes else None


def _validate(validator: Converter, prepare: Converter | None, value: object) -> object:
    try:
        return validator(prepare(value) if prepare else value)
    except ValueError as error:
        raise in_a_line(error) from None


def describe_model(cls: Any, prefix: str) -> Described:
    """The names in its "$defs" start with `prefix`."""
    written = cls.model_json_schema(ref_template=f"#/$defs/{prefix}{{model}}")
    definitions = {prefix + name: part for name, part in written.get("$defs", {}).items()}
    schema, prepare = adapt_schema(written | {"$defs": definitions}, definitions)
    return schema, partial(_validate, cls.model_validate, prepare)


def with_validators(converter: Converter | None, validators: Iterable[object]) -> Converter:
    """Runs the validators of an `Annotated` before, around or after the conversion."""
    import pydantic

    steps = (pydantic.AfterValidator(lambda v: converter(v) if converter else v), *validators)
    adapter: Any = pydantic.TypeAdapter(Annotated[Any, *steps])
    return partial(_validate, adapter.validate_python, None)
