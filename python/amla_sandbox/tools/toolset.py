"""From the `tools` argument, in any of its forms, to what the host needs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from types import FunctionType
from typing import Any

from .. import _native
from .._runtime import lasting, plain
from .declared import Handlers, attach, is_definition, read_definition
from .definition import ChangingTools, Interface, Tool, inspect_function, name_of
from .foreign import from_framework

Tools = Iterable[Any] | Mapping[str, Any]
_Entry = tuple[str, Callable[..., Any] | None, Interface]
# The lists that may change, each with the version that was read.
_Sources = list[tuple[ChangingTools, int]]


def _public_methods(name: str, owner: object) -> list[_Entry]:
    # Looked up statically, so that no property runs.
    members = ((n, inspect.getattr_static(owner, n, None)) for n in dir(owner) if n[0] != "_")
    names = [
        n for n, member in members if inspect.isroutine(member) and callable(getattr(owner, n))
    ]
    if isinstance(owner, type) and any(
        inspect.isfunction(inspect.getattr_static(owner, n)) for n in names
    ):
        raise TypeError(f"{owner.__name__} is a class whose methods need `self`: pass an instance")
    if inspect.ismodule(owner):
        # Not what it only imported.
        own = [n for n in names if getattr(owner, n).__module__ == owner.__name__]
        names = [n for n in names if n in getattr(owner, "__all__", own)]
    return [(f"{name}.{n}", *inspect_function(getattr(owner, n))) for n in names]


def _expand(name: str | None, thing: Any, sources: _Sources) -> Iterator[_Entry]:
    if isinstance(thing, Tool):
        yield name or thing.name, thing.function, thing.interface
    elif isinstance(thing, Mapping) and is_definition(thing):
        yield from _expand(name, read_definition(thing), sources)
    elif isinstance(thing, list | tuple | Mapping):
        for inner, function, interface in _entries(thing, sources):
            yield f"{name}.{inner}" if name else inner, function, interface
    elif (imported := from_framework(thing)) is not None:
        yield from _expand(name, imported, sources)
    elif callable(thing) and not isinstance(thing, type):
        yield name or name_of(thing), *inspect_function(thing)
    elif not isinstance(thing, str | bytes | int | float) and (
        methods := _public_methods(name or name_of(thing), thing)
    ):
        yield from methods
    else:
        raise TypeError(f"{thing!r} is not a function, and has no public methods to be tools")


def _entries(tools: Tools, sources: _Sources) -> list[_Entry]:
    if isinstance(tools, ChangingTools):
        sources.append((tools, tools.version))
        tools = list(tools)
    pairs = tools.items() if isinstance(tools, Mapping) else ((None, tool) for tool in tools)
    entries: list[_Entry] = []
    for name, thing in pairs:
        if type(thing) is FunctionType and thing.__name__ != "<lambda>":
            entries.append((name or thing.__name__, *inspect_function(thing)))
        else:
            entries += _expand(name, thing, sources)
    return entries


@lru_cache(maxsize=64)
def _register(
    names: tuple[str, ...], interfaces: tuple[Interface, ...]
) -> tuple[_native.Tools, list[Iterable[Any]]]:
    """The host's tools, and the policies that came with them."""
    definitions = (
        b'{"name":%b,%b' % (_native.dumps(name, plain), interface.encoded[1:])
        for name, interface in zip(names, interfaces, strict=True)
    )
    policies = dict.fromkeys(interface.policy for interface in interfaces)
    native = _native.new_tools(b"[%b]" % b",".join(definitions))
    return native, [policy(names, interfaces) for policy in policies if policy]


class Toolset:
    """Registered tools. The host knows each by its index in these tuples."""

    names: tuple[str, ...]
    functions: tuple[Callable[..., Any] | None, ...]
    interfaces: tuple[Interface, ...]
    native: _native.Tools | None

    def __init__(self, tools: Tools, handlers: Handlers | None = None) -> None:
        if callable(tools) or isinstance(tools, str | Tool):
            raise TypeError("tools must be a list or a mapping")
        self._given = lasting(tools), lasting(handlers)
        self.sources: _Sources = []
        entries = _entries(self._given[0], self.sources)
        self.names, self.functions, self.interfaces = (
            zip(*entries, strict=True) if entries else ((), (), ())
        )
        if handlers:
            self.functions = attach(self.names, self.functions, handlers)
        self.native, self.policies = (
            _register(self.names, self.interfaces) if entries else (None, [])
        )

    def newest(self) -> Toolset:
        """This one, unless a list that it was made from has changed."""
        if all(source.version == version for source, version in self.sources):
            return self
        try:
            return Toolset(*self._given)
        except ValueError as error:
            import logging

            logging.getLogger("amla_sandbox").warning("the tools stay as they were: %s", error)
            self.sources = [(source, source.version) for source, _ in self.sources]
            return self

    def __reduce__(self) -> tuple[object, ...]:
        return Toolset, self._given
