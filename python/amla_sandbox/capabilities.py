"""Policies: which tools may be called, with what, and how often. The C host evaluates them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, NoReturn

from . import _native
from ._runtime import plain


def _check_value(op: str, value: Any) -> None:
    is_fraction = isinstance(value, float) or type(value).__name__ == "Decimal"
    if is_fraction and not math.isfinite(value):
        raise ValueError(f"a constraint cannot hold {value}")
    if hasattr(value, "tzinfo") and op not in ("eq", "in"):
        raise TypeError(
            f"give {value} as ISO 8601 text, as the policy will store it, with its offset from "
            "UTC so that a time in another zone can be compared with it"
        )
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _check_value(op, item)


@dataclass(frozen=True)
class Constraint:
    """A condition on a call's arguments. Make one with Param, and join them with & and |."""

    data: Mapping[str, Any]

    def __and__(self, other: Constraint) -> Constraint:
        return self._join("all", other)

    def __or__(self, other: Constraint) -> Constraint:
        return self._join("any", other)

    def _join(self, kind: str, other: Constraint) -> Constraint:
        (other,) = ConstraintSet([other])
        return Constraint({kind: [*self.data.get(kind, [self.data]), other.data]})

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a constraint is neither true nor false, so a chained comparison, `and`, `or` or "
            '`in` would lose part of it. Write (Param("a") >= 1) & (Param("a") <= 5), or use is_in'
        )


class Param:
    """One of a call's arguments, by its name or by a path such as "address/country".

    In a path, "*" stands for every item of a list.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def _compare(self, op: str, value: object) -> Constraint:
        _check_value(op, value)
        return Constraint({"param": self.name, "op": op, "value": value})

    def _among(self, op: str, values: Iterable[object]) -> Constraint:
        if isinstance(values, str | bytes):
            raise TypeError(f"give a list of values, not the string {values!r}")
        # A set's order changes between processes, and budgets are kept by a policy's text.
        ordered = sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)
        return self._compare(op, ordered)

    def lt(self, value: object) -> Constraint:
        return self._compare("lt", value)

    def lte(self, value: object) -> Constraint:
        return self._compare("lte", value)

    def gt(self, value: object) -> Constraint:
        return self._compare("gt", value)

    def gte(self, value: object) -> Constraint:
        return self._compare("gte", value)

    def eq(self, value: object) -> Constraint:
        return self._compare("eq", value)

    def ne(self, value: object) -> Constraint:
        return self._compare("ne", value)

    __lt__, __le__, __gt__, __ge__ = lt, lte, gt, gte
    __eq__ = eq  # type: ignore[assignment]
    __ne__ = ne  # type: ignore[assignment]

    def is_in(self, values: Iterable[object]) -> Constraint:
        return self._among("in", values)

    def not_in(self, values: Iterable[object]) -> Constraint:
        return self._among("not_in", values)

    def starts_with(self, prefix: str) -> Constraint:
        """A value with a ".." segment after the prefix is denied too."""
        return self._compare("starts_with", prefix)

    def ends_with(self, suffix: str) -> Constraint:
        return self._compare("ends_with", suffix)

    def contains(self, part: object) -> Constraint:
        """A string holds this substring, or a list this item."""
        return self._compare("contains", part)

    def between(self, low: object, high: object) -> Constraint:
        """A number, with both ends included."""
        return self._compare("between", [low, high])

    def email_at(self, *domains: str) -> Constraint:
        """Exactly one plain address, at one of these domains and not at a subdomain."""
        return self._compare("email_at", list(domains))

    def url_under(self, *prefixes: str) -> Constraint:
        """A URL with a prefix's scheme, host and port, whose resolved path lies under its path."""
        return self._compare("url_under", list(prefixes))

    def path_under(self, *folders: str | PathLike[str]) -> Constraint:
        """A path that lies in one of these, after "." and "..", with either separator."""
        return self._compare("path_under", list(folders))

    def matches(self, pattern: str) -> Constraint:
        """All of a string matches this regular expression, which may have no back-reference."""
        return self._compare("matches", pattern)

    def max_length(self, length: int) -> Constraint:
        """A string of at most this many characters, or a list of at most this many items."""
        return self._compare("max_length", length)

    def exists(self) -> Constraint:
        """The argument is there, and is not null."""
        return Constraint({"param": self.name, "op": "exists"})

    def not_exists(self) -> Constraint:
        return Constraint({"param": self.name, "op": "not_exists"})

    def came_from(self, method_pattern: str, path: str = "") -> Constraint:
        """Such a tool has returned this value to the sandbox, at a path such as "*/id"."""
        return Constraint({"param": self.name, "op": "came_from", "value": [method_pattern, path]})

    def stated(self) -> Constraint:
        """The value stands whole in a text that was given to `Sandbox.trust`."""
        return Constraint({"param": self.name, "op": "stated"})

    def __repr__(self) -> str:
        return f"Param({self.name!r})"


@dataclass(frozen=True, init=False)
class ConstraintSet:
    """Constraints that must all hold."""

    constraints: tuple[Constraint, ...]

    def __init__(self, constraints: Iterable[Constraint] = ()) -> None:
        object.__setattr__(self, "constraints", tuple(constraints))
        for constraint in self.constraints:
            if not isinstance(constraint, Constraint):
                raise TypeError(f"{constraint!r} is not a constraint; make one with Param")

    def __iter__(self) -> Iterator[Constraint]:
        return iter(self.constraints)

    def __len__(self) -> int:
        return len(self.constraints)


@dataclass(frozen=True, init=False)
class MethodCapability:
    """Allows calls of the methods that match a pattern, within constraints and a budget."""

    method_pattern: str
    constraints: ConstraintSet
    max_calls: int | None

    def __init__(
        self,
        method_pattern: str,
        constraints: Iterable[Constraint] | Constraint | None = None,
        max_calls: int | None = None,
    ) -> None:
        if not isinstance(method_pattern, str):
            raise TypeError(
                f"a capability takes a tool's name or a pattern, not {method_pattern!r}"
            )
        listed = [constraints] if isinstance(constraints, Constraint) else constraints or ()
        vars(self).update(
            method_pattern=method_pattern, constraints=ConstraintSet(listed), max_calls=max_calls
        )
        encoded = vars(self)["_encoded"] = _native.dumps(self.to_dict(), plain)
        _native.new_grant(None, b"[%b]" % encoded, None, None)

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {"method": self.method_pattern}
        if self.constraints:
            data["constraints"] = [constraint.data for constraint in self.constraints]
        if self.max_calls is not None:
            data["max_calls"] = self.max_calls
        return data


class Rule:
    """The base of Deny, Ask, Budget and Label."""

    kind: ClassVar[str]

    def __init__(self, method_pattern: str, fields: Mapping[str, object]) -> None:
        if not isinstance(method_pattern, str):
            raise TypeError(f"a rule takes a tool's name or a pattern, not {method_pattern!r}")
        given = {name: value for name, value in fields.items() if value is not None}
        self._encoded = _native.dumps({self.kind: method_pattern, **given}, plain)
        _native.new_grant(None, encode_parts(None, [self]), None, None)

    @property
    def method_pattern(self) -> str:
        return str(self.to_dict()[self.kind])

    def to_dict(self) -> dict[str, Any]:
        import json

        return dict(json.loads(self._encoded))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.kind, self.method_pattern))

    def __repr__(self) -> str:
        pattern, *fields = self.to_dict().items()
        shown = "".join(f", {name}={value!r}" for name, value in fields)
        return f"{type(self).__name__}({pattern[1]!r}{shown})"


# A Policy has its rules among its items, so that nothing made from its items can lose them.
Capabilities = Iterable[MethodCapability | Rule]


def read_capabilities(data: Iterable[Mapping[str, Any]]) -> Iterator[MethodCapability]:
    """From a list that the host has checked."""
    for fields in data:
        constraints = map(Constraint, fields.get("constraints", ()))
        yield MethodCapability(fields["method"], constraints, fields.get("max_calls"))


def _with_lists_checked(rules: object) -> object:
    if not isinstance(rules, Mapping):
        return rules
    kinds = (list, tuple, set, frozenset)
    return {
        name: Param(name).is_in(rule).data["value"] if isinstance(rule, kinds) else rule
        for name, rule in rules.items()
    }


class Shorthand:
    """The capabilities that `constraints` and `max_calls` of `create_sandbox_tool` stand for."""

    def __init__(
        self,
        tools: _native.Tools | None,
        constraints: Mapping[str, Mapping[str, object]],
        max_calls: Mapping[str, int] | int | None,
    ) -> None:
        if not isinstance(constraints, Mapping):
            raise TypeError("constraints maps tools' names to rules; pass a list as capabilities=")
        listed = {name: _with_lists_checked(rules) for name, rules in constraints.items()}
        written = _native.dumps({"constraints": listed, "max_calls": max_calls}, plain)
        self.encoded = _native.shorthand(tools, written)

    def __iter__(self) -> Iterator[MethodCapability]:
        import json

        return read_capabilities(json.loads(self.encoded))


def _encode_list(items: Iterable[object], kind: type, wanted: str) -> bytes:
    parts = []
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(f"{item!r} is not {wanted}")
        parts.append(vars(item)["_encoded"])
    return b"[%b]" % b",".join(parts)


def encode_parts(capabilities: Iterable[object] | None, rules: Sequence[object]) -> bytes:
    listed = _encode_list(capabilities or (), MethodCapability, "a MethodCapability")
    if capabilities is not None and not rules:
        return listed
    member = b"" if capabilities is None else b'"capabilities":%b,' % listed
    restrictions = _encode_list(rules, Rule, "a rule: Deny, Ask, Budget or Label")
    return b'{"version":2,%b"rules":%b}' % (member, restrictions)


def encode_policy(capabilities: Capabilities) -> bytes:
    if encoded := getattr(capabilities, "encoded", None):
        return bytes(encoded)
    items = list(capabilities)
    rules = [item for item in items if isinstance(item, Rule)]
    return encode_parts([i for i in items if not isinstance(i, Rule)] if rules else items, rules)
