"""Tools as functions. None exists until a script names it: the interpreter asks find_global."""

import builtins
import re
import sys
from types import FrameType
from typing import Any

import _amla_native

from _amla import arguments, call_sites, calls, results, sources

# AmlaToolMatch
IS_TOOL, IS_NAMESPACE, BY_PATTERN, BY_WILDCARD = 1, 2, 4, 8


def caller() -> FrameType | None:
    """The frame that called our caller. A thread that starts in a tool has none."""
    return sys._getframe(1).f_back


class Namespace:
    """What tools such as `stripe.charges.create` are within."""

    def __init__(self, path: str, is_open: bool) -> None:
        self._path = path
        # Any member is then taken for a tool, and the host says why if it is not one.
        self._is_open = is_open
        self.__name__ = self.__qualname__ = path.replace("/", ".")

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self.__name__}>"

    def __getattr__(self, name: str) -> "Namespace":
        member = None if name[:1] == "_" else find(f"{self._path}/{name}", self._is_open)[0]
        if member is None:
            raise AttributeError(f"there is no tool called {self.__name__}.{name}")
        setattr(self, name, member)
        return member


class Tool(Namespace):
    def __init__(self, path: str, is_open: bool, method: str) -> None:
        super().__init__(path, is_open)
        self._method = method

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        json = arguments.to_json(self._method, values, named)
        return calls.request(calls.Kind.CALL, self._method, json, caller())

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        return str(calls.ask(calls.Kind.DESCRIBE, self._method))


def find(path: str, is_open: bool) -> tuple[Namespace | None, int]:
    flags, method = _amla_native.match_tool(path)
    is_open = is_open or bool(flags & BY_PATTERN)
    if flags & IS_TOOL or (is_open and not flags & IS_NAMESPACE):
        return Tool(path, is_open, method or path), flags
    return Namespace(path, is_open) if flags & IS_NAMESPACE else None, flags


def method_of(tool: object) -> str:
    if isinstance(tool, Tool):
        return tool._method
    if not isinstance(tool, str):
        raise TypeError(f"a tool's name is needed, not {type(tool).__name__}")
    return _amla_native.match_tool(tool)[1] or tool


def call_tool(name: str, /, *values: Any, **named: Any) -> Any:
    """Call the tool of that name."""
    method = method_of(name)
    return calls.request(
        calls.Kind.CALL, method, arguments.to_json(method, values, named), caller()
    )


def list_tools() -> Any:
    """A text that lists the tools."""
    return calls.request(calls.Kind.DESCRIBE, "", "", caller())


def describe_tool(name: str) -> Any:
    """A text that describes one tool in full."""
    return calls.request(calls.Kind.DESCRIBE, method_of(name), "", caller())


def search_tools(words: str) -> Any:
    """A text that lists the tools that match the words best."""
    return calls.request(calls.Kind.SEARCH, words, "", caller())


GLOBALS: dict[str, object] = {
    "call_tool": call_tool,
    "list_tools": list_tools,
    "describe_tool": describe_tool,
    "search_tools": search_tools,
    "ToolError": calls.ToolError,
    "CapabilityError": calls.CapabilityError,
}

# What has been put among the built-in names, and the tools that there were then.
installed: set[str] = set()
installed_for = b""


def script_calls(frame: FrameType | None, name: str) -> bool:
    """Under a pattern such as "**", taking every unknown name for a tool would hide mistakes."""
    call = rf"(?<![\w.]){re.escape(name)}(\.\w+)*\("
    return frame is not None and re.search(call, sources.text_of(frame)) is not None


def find_global(name: str) -> object:
    global installed_for
    if name in GLOBALS:
        setattr(builtins, name, GLOBALS[name])
        return GLOBALS[name]
    found, flags = find(name, False)
    if name == "show" and (found is None or flags & BY_WILDCARD):
        from _amla.attachments import show

        return show
    if flags & BY_WILDCARD:
        return found if script_calls(caller(), name) else None
    if found is not None:
        if not installed:
            installed_for = _amla_native.read_tools()
        installed.add(name)
        setattr(builtins, name, found)
    return found


def begin_run() -> None:
    """A sandbox that was loaded or forked may have other tools than before."""
    if results.any_was_plain or call_sites.findings:
        call_sites.forget()
        arguments.parameters_of.cache_clear()
    if installed and installed_for != _amla_native.read_tools():
        while installed:
            vars(builtins).pop(installed.pop(), None)
