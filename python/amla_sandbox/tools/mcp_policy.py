"""Policies for the tools of MCP servers, which come and go."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from ..capabilities import MethodCapability
from ..policy import Policy
from ..sandbox import Sandbox
from .definition import Interface, Tool
from .mcp_listing import log


def _matching(pattern: str, names: Iterable[str]) -> set[str]:
    capabilities = [MethodCapability(pattern)]
    with Sandbox(capabilities=capabilities, tool_handler=lambda method, params: None) as sandbox:
        return {name for name in names if sandbox.can_call(name)}


def _pattern_places(entry: dict[str, Any]) -> Iterator[tuple[Any, str | int]]:
    """Where the data of a capability, a rule or a constraint holds a pattern of tools' names."""
    for key in entry.keys() & {"method", "deny", "ask", "budget", "label"}:
        yield entry, key
    if entry.get("op") == "came_from":
        yield entry["value"], 0
    parts = [part for key in ("constraints", "all", "any") for part in entry.get(key, ())]
    for part in [entry["unless"]] if entry.get("unless") else parts:
        yield from _pattern_places(part)


class OpenEndedPolicy(Policy):
    """A sandbox takes it though it names tools that are not there."""

    is_open_ended = True


def check_policy(
    policy: Policy, interfaces: Mapping[str, Interface], may_match_later: Callable[[str], bool]
) -> None:
    """Looks for misspelt names and parameters, as a sandbox with these tools would."""
    data = policy.to_data()
    for part in data.keys() & {"capabilities", "rules"}:
        checked = []
        for entry in data[part]:
            patterns = (holder[key] for holder, key in _pattern_places(entry))
            if absent := [
                p for p in patterns if may_match_later(p) and not _matching(p, interfaces)
            ]:
                log.warning("the policy names %s, which no tool matches now", absent[0])
            else:
                checked.append(entry)
        data[part] = checked
    tools = [Tool(name, None, "", each.parameters) for name, each in interfaces.items()]
    for tool in tools:
        tool.interface.may_collide = True
    Sandbox(tools=tools, capabilities=Policy.from_data(data)).close()


class FilePolicy:
    """The policy of a configuration, which goes with its tools into any sandbox."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._names_in_file: WeakKeyDictionary[Interface, str] = WeakKeyDictionary()

    def govern(self, tool: Tool, name_in_file: str) -> None:
        self._names_in_file[tool.interface] = name_in_file
        tool.interface.policy = self

    def __call__(self, names: Sequence[str], interfaces: Sequence[Interface]) -> Policy:
        """The policy in a sandbox's own names. It allows the other tools that it does not match."""
        others, prefixes = set(), set()
        for name, interface in zip(names, interfaces, strict=True):
            name_in_file = self._names_in_file.get(interface)
            if name_in_file is None:
                others.add(name)
            else:
                is_prefixed = f".{name}".endswith(f".{name_in_file}")
                prefixes.add(name.removesuffix(name_in_file) if is_prefixed else None)
        if None in prefixes or len(prefixes) > 1:
            raise ValueError(
                "the policy of an MCP configuration knows its tools by name, so they cannot be "
                "renamed; they can all be given one prefix"
            )
        (prefix,), data = prefixes, self._policy.to_data()
        for entry in (*data.get("capabilities", ()), *data.get("rules", ())):
            for holder, key in _pattern_places(entry):
                holder[key] = f"{prefix}{holder[key].removeprefix('mcp:')}"
        if "capabilities" in data:
            for capability in data["capabilities"]:
                others -= _matching(capability["method"], others)
            data["capabilities"] += [{"method": name} for name in sorted(others)]
        return OpenEndedPolicy.from_data(data)
