"""The policy of an MCP configuration, which goes with its tools into any sandbox."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..capabilities import MethodCapability
from ..policy import Policy
from ..sandbox import Sandbox
from .definition import Interface, Tool


def _matching(pattern: str, names: Iterable[str]) -> set[str]:
    capabilities = [MethodCapability(pattern)]
    with Sandbox(capabilities=capabilities, tool_handler=lambda method, params: None) as sandbox:
        return {name for name in names if sandbox.can_call(name)}


class FilePolicy:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._names_in_file: dict[Interface, str] = {}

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
        listed, data["capabilities"] = data["capabilities"], []
        for capability in listed:
            capability["method"] = f"{prefix}{capability['method']}"
            # The sandbox may have been given only some of the file's tools.
            if matched := _matching(capability["method"], names):
                data["capabilities"].append(capability)
                others -= matched
        data["capabilities"] += [{"method": name} for name in sorted(others)]
        return Policy.from_data(data)
