"""A tool, and how a function becomes one."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

from .. import _native
from .._runtime import plain
from .described import Converter, Schema
from .docstring import parse_docstring
from .hints import signature_of
from .schema import describe_parameters, describe_result


class Interface:
    """All of a tool but its name and its code.

    convert: from checked JSON to the keyword arguments of the function, where those differ.
    """

    # For a tool that came with a policy: from the names and interfaces of all of a sandbox's tools
    # to capabilities that its calls must pass too.
    policy: Callable[[Sequence[str], Sequence[Interface]], Iterable[Any]] | None = None
    # For a name that another chose: if its JavaScript form is taken, it is numbered, not refused.
    may_collide = False
    # For the http tool: the URLs and methods that the gate holds it to.
    http: dict[str, list[str]] | None = None

    def __init__(
        self,
        description: str = "",
        parameters: Schema | None = None,
        returns: Schema | None = None,
        convert: Converter | None = None,
    ) -> None:
        self.description = description
        self.parameters = parameters
        self.returns = returns
        self.convert = convert

    @cached_property
    def encoded(self) -> bytes:
        names = "description", "parameters", "returns", "http"
        fields = {name: getattr(self, name) for name in names}
        flags = {"converts": self.convert is not None, "may_collide": self.may_collide}
        return _native.dumps(fields | flags, plain)


class Tool:
    """A named function, sync or async, that is called with keyword arguments.

    `parameters` and `returns` are JSON Schemas. With no `function`, calls go to the sandbox's
    `tool_handler`.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any] | None = None,
        description: str = "",
        parameters: Mapping[str, Any] | None = None,
        returns: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(name, str) or not (function is None or callable(function)):
            raise TypeError("a Tool takes a name, and then a function; or use Tool.from_function")
        self.name = name
        self.function = function
        takes, gives = (
            None if schema is None else dict(schema) for schema in (parameters, returns)
        )
        self.interface = Interface(description, takes, gives)

    @classmethod
    def from_function(cls, function: Callable[..., Any], name: str | None = None) -> Tool:
        """Takes the schemas from the type hints, and the descriptions from the docstring."""
        tool = cls(name or name_of(function))
        tool.function, tool.interface = inspect_function(function)
        return tool

    @property
    def description(self) -> str:
        return self.interface.description

    @property
    def parameters(self) -> Schema | None:
        return self.interface.parameters

    def __repr__(self) -> str:
        return f"Tool({self.name!r})"


class ChangingTools(list[Tool]):
    """A list that the sandboxes which are given it follow, from their next run."""

    version = 0
    # What its tools' makers tell a model about them.
    instructions = ""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        super().__init__(tools)
        # Each is called after a change, on any thread.
        self.watchers: set[Callable[[], object]] = set()

    def replace(self, tools: Iterable[Tool]) -> None:
        self[:] = tools
        self.version += 1
        for watcher in list(self.watchers):
            watcher()


def name_of(thing: object) -> str:
    while isinstance(thing, partial) and not hasattr(thing, "__name__"):
        thing = thing.func
    for attribute in ("name", "__name__"):
        name = getattr(thing, attribute, None)
        if isinstance(name, str) and name != "<lambda>":
            return name
    raise ValueError(f"{thing!r} has no name; pass the tools as a mapping from names")


# By function, and for bound methods by theirs. An entry must not refer to its function.
_Inspected = tuple[Interface, dict[str, object]]
_functions: WeakKeyDictionary[Callable[..., Any], _Inspected] = WeakKeyDictionary()
_methods: WeakKeyDictionary[Callable[..., Any], _Inspected] = WeakKeyDictionary()


def _inspect(function: Callable[..., Any]) -> _Inspected:
    """The interface, and the positional-only parameters with their defaults."""
    inner = function.func if isinstance(function, partial) else function
    description, notes = parse_docstring(inspect.getdoc(inner) or "")
    try:
        signature = signature_of(function)
    except ValueError:  # some builtins
        return Interface(description), {}
    # What partial has fixed is the owner's choice, and not the script's to override.
    fixed = function.keywords if isinstance(function, partial) else {}
    offered = [p for name, p in signature.parameters.items() if name not in fixed]
    schema, convert = describe_parameters(inner, offered, notes, tuple(fixed))
    returns = describe_result(inner, signature.return_annotation)
    positional = {p.name: p.default for p in offered if p.kind is p.POSITIONAL_ONLY}
    return Interface(description, schema, returns, convert), positional


def _call_positionally(
    function: Callable[..., Any], positional: dict[str, object], /, **arguments: object
) -> object:
    return function(
        *[arguments.pop(name, default) for name, default in positional.items()], **arguments
    )


def inspect_function(function: Callable[..., Any]) -> tuple[Callable[..., Any], Interface]:
    """The function as one that takes keywords, and its interface."""
    cache, key = (
        (_methods, function.__func__) if inspect.ismethod(function) else (_functions, function)
    )
    try:
        interface, positional = cache[key]
    except (KeyError, TypeError):
        interface, positional = _inspect(function)
        with contextlib.suppress(TypeError):  # it has no hash, or no weak references
            cache[key] = interface, positional
    return partial(_call_positionally, function, positional) if positional else function, interface
