"""Policies as data: JSON and TOML."""

from __future__ import annotations

import json
import logging
import os
import tomllib
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _native
from ._runtime import bare_core, plain
from .capabilities import MethodCapability, encode_policy, read_capabilities
from .limits import Limits
from .result import Decision

_VERSION = 1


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


class Policy(tuple[MethodCapability, ...]):
    """Capabilities that can be stored. Pass one wherever a list of them is wanted."""

    def __new__(cls, capabilities: Iterable[MethodCapability] = ()) -> Policy:
        policy = super().__new__(cls, capabilities)
        _native.new_grant(None, policy._listed(), None, None)
        return policy

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_checked, (json.loads(self._listed()),)

    def _listed(self) -> bytes:
        return encode_policy(iter(self))

    @cached_property
    def encoded(self) -> bytes:
        """For the host. A stored policy opens even where a new one like it would be refused."""
        try:
            _native.new_grant(None, self._listed(), None, None)
        except ValueError as error:
            logging.getLogger("amla_sandbox").warning("in a stored policy, %s", error)
            return _as_stored(self._listed())
        return self._listed()

    @classmethod
    def from_data(cls, data: Any) -> Policy:
        """From what `to_data` gives, or just its list of capabilities."""
        if isinstance(data, Mapping):
            if data.get("version", _VERSION) != _VERSION:
                raise ValueError(f"the policy has format {data['version']!r}; this release reads 1")
            if set(data) - {"version"} != {"capabilities"}:
                raise ValueError(f"a policy has `capabilities` and `version`, not {list(data)}")
            data = data["capabilities"]
        # The host's reader is the one that says what a policy may hold.
        text = json.dumps(data, allow_nan=False, default=_no_constant)
        _native.new_grant(None, _as_stored(text.encode()), None, None)
        return cls.from_checked(data)

    @classmethod
    def from_checked(cls, data: Any) -> Policy:
        listed = data["capabilities"] if isinstance(data, Mapping) else data
        return super().__new__(cls, read_capabilities(listed))

    def to_data(self) -> dict[str, Any]:
        return {"version": _VERSION, "capabilities": json.loads(self._listed())}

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
        lines = [f"version = {_VERSION}", *([] if self else ["capabilities = []"])]
        for capability in self.to_data()["capabilities"]:
            constraints = capability.pop("constraints", None)
            lines += ["", "[[capabilities]]", *(f"{k} = {_toml(v)}" for k, v in capability.items())]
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
        core = bare_core(Limits(), _native.new_grant(None, encode_policy(self), None, None))
        return Decision.of(core.check(method, _native.dumps(params or {}, plain)))
