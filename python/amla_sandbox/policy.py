"""Policies as data: JSON and TOML."""

from __future__ import annotations

import json
import logging
import os
import tomllib
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _native
from ._runtime import bare_core, plain
from .capabilities import (
    Capabilities,
    MethodCapability,
    Rule,
    encode_parts,
    encode_policy,
    read_capabilities,
)
from .limits import Limits
from .result import Decision
from .rules import read_rule

_VERSION = 2


def _toml(value: object) -> str:
    if value is None:
        raise ValueError("TOML has no null; write this policy as JSON")
    if isinstance(value, dict):
        pairs = (
            f"{k if k.isascii() and k.isidentifier() else _toml(k)} = {_toml(v)}"
            for k, v in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} is given twice")
        members[key] = value
    return members


def _as_stored(capabilities: bytes) -> bytes:
    return b'{"version":1,"capabilities":%b}' % capabilities


def _no_constant(value: object) -> object:
    raise ValueError(f"a policy cannot hold {value}")


class _Omitted(Enum):
    OMITTED = 0


class Policy(tuple[MethodCapability | Rule, ...]):
    """Capabilities and rules that can be stored. Pass one wherever capabilities are wanted.

    With rules and no capabilities, or with None, it allows what would be allowed without it: the
    registered tools, or what the token or the parent does.
    """

    capabilities: tuple[MethodCapability, ...] | None
    rules: tuple[Rule, ...]

    def __new__(
        cls,
        capabilities: Capabilities | _Omitted | None = _Omitted.OMITTED,
        rules: Iterable[Rule] = (),
    ) -> Policy:
        rules = tuple(rules)
        if capabilities is _Omitted.OMITTED:
            capabilities = None if rules else ()
        if isinstance(capabilities, Policy):
            rules = capabilities.rules + rules
            capabilities = capabilities.capabilities
        if capabilities is None:
            policy = cls._of(None, rules)
        else:
            items = tuple(capabilities)
            granted = tuple(item for item in items if not isinstance(item, Rule))
            policy = cls._of(granted, (*(i for i in items if isinstance(i, Rule)), *rules))
        _native.new_grant(None, policy._written(), None, None)
        return policy

    @classmethod
    def _of(
        cls, capabilities: tuple[MethodCapability, ...] | None, rules: tuple[Rule, ...]
    ) -> Policy:
        policy = super().__new__(cls, (*(capabilities or ()), *rules))
        policy.capabilities, policy.rules = capabilities, rules
        return policy

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_checked, (self.to_data(),)

    def _written(self) -> bytes:
        return encode_parts(self.capabilities, self.rules)

    @cached_property
    def encoded(self) -> bytes:
        """For the host. One of version 1 opens even where a new one like it would be refused."""
        written = self._written()
        try:
            _native.new_grant(None, written, None, None)
        except ValueError as error:
            if not self.rules:
                logging.getLogger("amla_sandbox").warning("in a stored policy, %s", error)
                return _as_stored(written)
        return written

    @classmethod
    def from_data(cls, data: Any) -> Policy:
        """From what `to_data` gives, or just its list of capabilities."""
        if not isinstance(data, Mapping):
            data = {"capabilities": data}
        data = {"version": _VERSION if "rules" in data else 1, **data}
        if data["version"] not in range(1, _VERSION + 1):
            raise ValueError(
                f"the policy has format {data['version']!r}; this release reads 1 to {_VERSION}"
            )
        if len(data) == 1 or data.keys() - {"version", "capabilities", "rules"}:
            raise ValueError(f"a policy has `capabilities`, `rules` and `version`, not {[*data]}")
        # The host's reader is the one that says what a policy may hold.
        text = json.dumps(data, allow_nan=False, default=_no_constant)
        _native.new_grant(None, text.encode(), None, None)
        return cls.from_checked(data)

    @classmethod
    def from_checked(cls, data: Any) -> Policy:
        parts = data if isinstance(data, Mapping) else {"capabilities": data}
        listed = parts.get("capabilities")
        capabilities = None if listed is None else tuple(read_capabilities(listed))
        return cls._of(capabilities, tuple(map(read_rule, parts.get("rules", ()))))

    def to_data(self) -> dict[str, Any]:
        """It is of version 1, which every release reads, unless it needs version 2."""
        data = json.loads(self._written())
        return data if isinstance(data, dict) else {"version": 1, "capabilities": data}

    @classmethod
    def from_json(cls, text: str | bytes) -> Policy:
        text = text.removeprefix("\ufeff") if isinstance(text, str) else text
        return cls.from_data(json.loads(text, object_pairs_hook=without_repeats))

    def to_json(self) -> str:
        return json.dumps(self.to_data(), indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_toml(cls, text: str) -> Policy:
        return cls.from_data(tomllib.loads(text.removeprefix("\ufeff")))

    def to_toml(self) -> str:
        data = self.to_data()
        lines = [
            f"{key} = {_toml(value)}"
            for key, value in data.items()
            if key == "version" or not value
        ]
        for kind in "capabilities", "rules":
            for table in data.get(kind, ()):
                constraints = table.pop("constraints", None)
                lines += ["", f"[[{kind}]]", *(f"{k} = {_toml(v)}" for k, v in table.items())]
                if constraints:
                    lines += ["constraints = [", *(f"  {_toml(c)}," for c in constraints), "]"]
        return "\n".join(lines) + "\n"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Read a .toml or .json file."""
        readers = {".toml": cls.from_toml, ".json": cls.from_json}
        try:
            if Path(path).suffix.lower() not in readers:
                raise ValueError("a policy's file must end in .toml or .json")
            return readers[Path(path).suffix.lower()](Path(path).read_text("utf-8"))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    def can_call(self, method: str, params: Mapping[str, Any] | None = None) -> Decision:
        """What the gate of a new sandbox, with no schemas, would say to this call."""
        anything = _native.new_grant(None, b'[{"method":"**"}]', None, None)
        core = bare_core(Limits(), _native.new_grant(anything, encode_policy(self), None, None))
        return Decision.of(core.check(method, _native.dumps(params or {}, plain)))
