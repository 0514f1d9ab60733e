"""The keywords of JSON Schema that the host's validator leaves to Python."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .schema import Converter, Schema

_KEYWORDS = frozenset(
    {"pattern", "patternProperties", "propertyNames", "multipleOf", "uniqueItems"}
    | {"minProperties", "maxProperties", "dependentRequired"}
)
_TYPES = {str: "string", list: "array", dict: "object", bool: "boolean", type(None): "null"}
# For one call. Each match has a limit of its own, but there can be any number of them.
SECONDS = 5.0


class _Mismatch(ValueError):
    """Unlike a value that cannot be checked, this one may still fit another choice."""


def checker_for(schema: Schema | None) -> Converter | None:
    """A function that returns the arguments or raises ValueError, if the schema needs one."""
    return partial(_check_arguments, schema) if schema and _has_keywords(schema) else None


def null_by_default(schema: Schema) -> set[str]:
    """The gate fills in defaults, but `limit: int = None` declares one that pydantic refuses."""
    rules = (schema.get("properties") or {}).items()
    names = {
        key for key, rule in rules if isinstance(rule, dict) and rule.get("default", 0) is None
    }
    return names.difference(schema.get("required") or ())


def _has_keywords(node: object) -> bool:
    if isinstance(node, dict):
        return not _KEYWORDS.isdisjoint(node) or any(map(_has_keywords, node.values()))
    return isinstance(node, list) and any(map(_has_keywords, node))


def _check_arguments(schema: Schema, arguments: object) -> object:
    check_value(schema, schema, arguments)
    return arguments


def check_value(schema: Schema, root: Schema, value: object) -> None:
    """Raises ValueError. It also checks types and names, but leaves bounds to the host."""
    _Checker(root).check(schema, value, "")


def _comparable(value: object) -> object:
    """Equal for values that JSON Schema calls equal: 1 and 1.0 are, 1 and true are not."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return isinstance(value, bool), value


def has_type(node: Schema, value: Any) -> bool:
    types = node.get("type")
    names = [types] if isinstance(types, str) else types
    if not names or (value is None and node.get("nullable")):
        return True
    if type(value) in _TYPES:
        return _TYPES[type(value)] in names
    return "number" in names or ("integer" in names and value % 1 == 0)


def _is_listed(node: Schema, value: object) -> bool:
    allowed = [node["const"]] if "const" in node else node.get("enum")
    return allowed is None or _comparable(value) in map(_comparable, allowed)


class _Checker:
    def __init__(self, root: Schema) -> None:
        self.root = root
        self.deadline = time.monotonic() + SECONDS
        self.matched: dict[tuple[str, str], bool] = {}

    def check(self, node: Any, value: Any, path: str) -> None:
        if time.monotonic() > self.deadline:
            raise ValueError(f"the arguments take over {SECONDS:g} seconds to check")
        if not isinstance(node, dict):
            node = {"enum": []} if node is False else {}
        # A default is the schema's own, and need not obey it.
        if "default" in node and _comparable(node["default"]) == _comparable(value):
            return
        subject = f"'{path}'" if path else "the value"
        try:
            problem = next(self._problems(node, value), None)
        except ValueError as error:
            raise ValueError(f"{subject} {error}") from None
        if problem:
            from json import dumps

            shown = dumps(value, ensure_ascii=False)
            raise _Mismatch(f"{subject} {problem}, not {shown[:80]}{'...' * (len(shown) > 80)}")
        for part in (self._follow(node.get("$ref")), *node.get("allOf", ())):
            if part is not None:
                self.check(part, value, path)
        for keyword in ("anyOf", "oneOf"):
            self._check_choices(node.get(keyword, []), value, path)
        for rule, child, name in self._children(node, value):
            self.check(rule, child, f"{path}{name}".removeprefix("."))

    def _follow(self, reference: object) -> object:
        if not isinstance(reference, str) or not reference.startswith("#"):
            return None
        node: Any = self.root
        for step in reference.split("/")[1:]:
            members = dict(enumerate(node)) if isinstance(node, list) else node or {}
            key = step.replace("~1", "/").replace("~0", "~")
            node = members.get(int(key) if isinstance(node, list) else key)
        return node

    def _check_choices(self, choices: list[Any], value: object, path: str) -> None:
        mismatches = []
        for choice in choices:
            try:
                self.check(choice, value, path)
            except _Mismatch as mismatch:
                is_likely = isinstance(choice, dict) and has_type(choice, value)
                mismatches.append((not is_likely, str(mismatch)))
            else:
                return
        if mismatches:
            raise _Mismatch(min(mismatches)[1])

    def _matches(self, pattern: str, text: str) -> bool:
        from .patterns import matches

        if (pattern, text) not in self.matched:
            self.matched[pattern, text] = matches(pattern, text)
        return self.matched[pattern, text]

    def _problems(self, node: Schema, value: Any) -> Iterator[str]:
        # The host has checked types and names already, but they also tell the choices apart.
        if not has_type(node, value):
            yield f"must be of type {node['type']}"
        elif not _is_listed(node, value):
            yield "must be a value that its schema allows"
        elif isinstance(value, str):
            if "pattern" in node and not self._matches(node["pattern"], value):
                yield f"must match the pattern {node['pattern']}"
        elif isinstance(value, list):
            if node.get("uniqueItems") and len(set(map(_comparable, value))) < len(value):
                yield "must have no item twice"
        elif isinstance(value, dict):
            yield from _object_problems(node, value)
        elif type(value) in (int, float) and (step := node.get("multipleOf")):
            from fractions import Fraction

            # As written: in binary, 19.99 is no multiple of 0.01.
            remainder = Fraction(str(value)) % Fraction(str(step))
            if remainder:
                yield f"must be a multiple of {step}"

    def _children(self, node: Schema, value: object) -> Iterator[tuple[object, object, str]]:
        if isinstance(value, list):
            first = node.get("prefixItems", ())
            for index, item in enumerate(value if first or "items" in node else ()):
                yield first[index] if index < len(first) else node.get("items"), item, f"[{index}]"
        elif isinstance(value, dict):
            properties, patterns = node.get("properties", {}), node.get("patternProperties", {})
            for key, item in value.items():
                if "propertyNames" in node:
                    yield node["propertyNames"], key, f".{key}"
                rules = [properties[key]] if key in properties else []
                rules += [rule for pattern, rule in patterns.items() if self._matches(pattern, key)]
                for rule in rules or [node.get("additionalProperties")]:
                    yield rule, item, f".{key}"


def _object_problems(node: Schema, value: dict[str, object]) -> Iterator[str]:
    if len(value) < node.get("minProperties", 0):
        yield f"must have at least {node['minProperties']} members"
    if len(value) > node.get("maxProperties", len(value)):
        yield f"must have at most {node['maxProperties']} members"
    required = node.get("required")
    needed = list(required) if isinstance(required, list) else []
    for name, others in node.get("dependentRequired", {}).items():
        needed += others if name in value else []
    yield from (f"must have '{name}'" for name in needed if name not in value)
