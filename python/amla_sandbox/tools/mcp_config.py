"""The `mcpServers` JSON that MCP clients share."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..policy import Policy, without_repeats

_PLACEHOLDER = re.compile(r"\$\{([^}]*)\}")
_VARIABLE = re.compile(r"(?:env:)?(\w+)(?::-(.*))?", re.DOTALL)
_POLICY_KEYS = ("policy", "capabilities")
_HTTP_TYPES = ("http", "streamable-http", "streamable_http", "streamableHttp")
_KEYS = {
    "command": {"command": str, "args": list, "env": dict, "cwd": str},
    "url": {"url": str, "headers": dict},
}
# Other keys are refused, because some clients have ones that hide tools.
_OTHER_KEYS = {"type", "transport", "disabled"}
_OTHER_KEYS |= {"description", "timeout", "autoApprove", "alwaysAllow"}
# The configurations that led to this process. One that starts itself would never stop.
_ANCESTORS = "AMLA_MCP_PARENTS"


@dataclass(frozen=True)
class ProcessServer:
    command: str
    args: list[str] = field(default_factory=list, repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None


@dataclass(frozen=True)
class HttpServer:
    url: str = field(repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    is_sse: bool = False


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        config = json.loads(Path(path).read_bytes(), object_pairs_hook=without_repeats)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)} cannot be read as JSON: {error}") from None
    if not isinstance(config, dict):
        raise ValueError(f"{os.fspath(path)} must hold an object, with `mcpServers`")
    return config


def read_policy(source: str | os.PathLike[str] | Mapping[str, Any]) -> Policy | None:
    """The policy beside `mcpServers`: its data, or a path that starts at the file's folder."""
    if isinstance(source, Mapping):
        config, path, folder = source, "the MCP configuration", Path()
    else:
        config, path, folder = read_config(source), os.fspath(source), Path(source).parent
    # Clients have keys of their own here, but a misspelt policy would allow every call.
    for key in config.keys() - _POLICY_KEYS:
        if "polic" in key.lower() or get_close_matches(key.lower(), _POLICY_KEYS, cutoff=0.7):
            raise ValueError(f"{path} has the key {key!r}; a policy goes under `policy`")
    given = [config[key] for key in _POLICY_KEYS if key in config]
    if len(given) > 1:
        raise ValueError(f"{path} has both `policy` and `capabilities`; give one")
    if not given:
        return None
    if isinstance(given[0], str):
        return Policy.load(folder / given[0])
    return Policy.from_data(given[0])


def read_servers(
    source: str | os.PathLike[str] | Mapping[str, Any],
) -> dict[str, ProcessServer | HttpServer]:
    """The servers that are not disabled, by name."""
    ancestors = os.environ.get(_ANCESTORS, "").splitlines()
    if not isinstance(source, Mapping):
        if (path := os.path.realpath(source)) in ancestors:
            raise ValueError(f"{path} starts itself; give `amla mcp` a file of its own")
        ancestors.append(path)
        source = read_config(source)
    entries = source.get("mcpServers", source.get("servers"))
    if not isinstance(entries, Mapping):
        raise ValueError("an MCP configuration needs `mcpServers`, an object of servers by name")
    servers = {}
    for name, entry in entries.items():
        try:
            if not isinstance(entry, Mapping):
                raise ValueError("it must be an object")
            if not entry.get("disabled"):
                servers[name] = _read_server(entry, "\n".join(ancestors))
        except ValueError as error:
            raise ValueError(f"the MCP server {name!r}: {error}") from None
    return servers


def _read_server(entry: Mapping[str, Any], ancestors: str) -> ProcessServer | HttpServer:
    if ("command" in entry) == ("url" in entry):
        raise ValueError("it needs either a `command` or a `url`")
    types = _KEYS["command" if "command" in entry else "url"]
    if unknown := set(entry) - set(types) - _OTHER_KEYS:
        raise ValueError(f"{sorted(unknown)} is not supported; the keys are {list(types)}")
    fields = {key: _read_field(key, entry[key], types[key]) for key in types if key in entry}
    transport = entry.get("type", entry.get("transport"))
    if "command" in entry and transport in (None, "stdio"):
        fields["env"] = {**fields.get("env", {}), _ANCESTORS: ancestors}
        return ProcessServer(**fields)
    if "url" in entry and transport in (None, "sse", *_HTTP_TYPES):
        return HttpServer(**fields, is_sse=transport == "sse")
    raise ValueError(f"its type is {transport!r}; use stdio with a command, or http or sse")


def _read_field(key: str, value: Any, wanted: type) -> Any:
    if not isinstance(value, wanted):
        kinds: dict[type, str] = {str: "text", list: "a list of texts", dict: "an object of texts"}
        raise ValueError(f"`{key}` must be {kinds[wanted]}")
    if isinstance(value, list):
        return [_read_field(f"{key}[{at}]", item, str) for at, item in enumerate(value)]
    if isinstance(value, dict):
        return {name: _read_field(f"{key}.{name}", item, str) for name, item in value.items()}
    return _PLACEHOLDER.sub(_variable_value, str(value))


def _variable_value(placeholder: re.Match[str]) -> str:
    if not (variable := _VARIABLE.fullmatch(placeholder[1])):
        raise ValueError(
            f"{placeholder[0]} cannot be filled in here; "
            "put the value in an environment variable, and write ${NAME}"
        )
    name, default = variable.groups()
    if default is not None:
        return os.environ.get(name) or default
    if name not in os.environ:
        raise ValueError(f"the environment variable {name} is not set")
    return os.environ[name]
