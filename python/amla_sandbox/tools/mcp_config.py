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
    "command": {"command": str, "args": list, "env": dict, "cwd": str, "envFile": str},
    "url": {"url": str, "headers": dict},
}
_KINDS: dict[type, str] = {str: "text", list: "a list of texts", dict: "an object of texts"}
# Other keys are refused, because some clients have ones that hide tools.
_OTHER_KEYS = {"type", "transport", "disabled"}
_OTHER_KEYS |= {"description", "timeout", "autoApprove", "alwaysAllow", "alwaysLoad"}
_OTHER_KEYS |= {"enabled", "name", "icon", "version", "gallery", "dev", "env", "envFile"}
# Keys that would restrict a server or that need another transport, with values that do not.
_UNUSED: dict[str, object] = {"disabledTools": [], "tools": ["*"], "sandboxEnabled": False}
_UNUSED |= {"args": [], "headers": {}}
_EDITORS_FOLDERS = (".vscode", ".cursor", ".claude")
_STRING = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[]}])", re.DOTALL)
_ENV_LINE = re.compile(
    r"""[ \t]* (?: (?:export[ \t]+)? ([\w.-]+) [ \t]* = [ \t]*+
    (?: "((?:[^"\\]|\\.)*+)" | '([^']*)' | (?!["'])((?:[^\n\#]|(?<![ \t])\#)*+) ) )?
    [ \t]* (?:\#[^\n]*)? (?:\n|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "r": "\r"}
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


def _blank_unless_string(match: re.Match[str]) -> str:
    """Spaces, so that an error still names the right line and column."""
    return match[1] or re.sub(".", " ", match[0])


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """JSON as editors write it, with comments and trailing commas."""
    try:
        data = Path(path).read_bytes()
        text = _COMMENT.sub(_blank_unless_string, data.decode(json.detect_encoding(data)))
        text = _TRAILING_COMMA.sub(_blank_unless_string, text)
        config = json.loads(text, object_pairs_hook=without_repeats)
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
    ancestors, folder = os.environ.get(_ANCESTORS, "").splitlines(), Path.cwd()
    if not isinstance(source, Mapping):
        if (path := os.path.realpath(source)) in ancestors:
            raise ValueError(f"{path} starts itself; give `amla mcp` a file of its own")
        ancestors.append(path)
        folder, source = Path(os.path.abspath(source)).parent, read_config(source)
    # VS Code's settings.json has them under `mcp`.
    holder = source["mcp"] if isinstance(source.get("mcp"), Mapping) else source
    entries = source.get("mcpServers", holder.get("servers"))
    if not isinstance(entries, Mapping):
        raise ValueError("an MCP configuration needs `mcpServers`, an object of servers by name")
    reader, servers = _Reader(folder, "\n".join(ancestors)), {}
    for name, entry in entries.items():
        try:
            if not isinstance(entry, Mapping):
                raise ValueError("it must be an object")
            if not entry.get("disabled") and entry.get("enabled") is not False:
                servers[name] = reader.read_server(entry)
        except ValueError as error:
            raise ValueError(f"the MCP server {name!r}: {error}") from None
    return servers


class _Reader:
    def __init__(self, folder: Path, ancestors: str) -> None:
        self._folder = folder
        self._ancestors = ancestors
        workspace = folder.parent if folder.name in _EDITORS_FOLDERS else folder
        self._predefined = {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def read_server(self, entry: Mapping[str, Any]) -> ProcessServer | HttpServer:
        if ("command" in entry) == ("url" in entry):
            raise ValueError("it needs either a `command` or a `url`")
        types = _KEYS["command" if "command" in entry else "url"]
        used = {key for key, value in entry.items() if _UNUSED.get(key, ...) != value}
        if unknown := used - set(types) - _OTHER_KEYS:
            raise ValueError(f"{sorted(unknown)} is not supported; the keys are {list(types)}")
        given = (key for key in types if entry.get(key) is not None)
        fields = {key: self._read_field(key, entry[key], types[key]) for key in given}
        transport = entry.get("type", entry.get("transport"))
        if "command" in fields and transport in (None, "stdio", "local"):
            return self._read_process(fields)
        if "url" in fields and transport in (None, "sse", *_HTTP_TYPES):
            return HttpServer(**fields, is_sse=transport == "sse")
        raise ValueError(f"its type is {transport!r}; use stdio with a command, or http or sse")

    def _read_process(self, fields: dict[str, Any]) -> ProcessServer:
        env = read_env_file(self._locate(fields["envFile"])) if "envFile" in fields else {}
        env |= {**fields.get("env", {}), _ANCESTORS: self._ancestors}
        command, cwd = os.path.expanduser(fields["command"]), self._locate(fields.get("cwd", ""))
        if os.path.dirname(command):
            command = str(cwd / command)
        return ProcessServer(command, fields.get("args", []), env, str(cwd))

    def _locate(self, path: str) -> Path:
        return self._folder / os.path.expanduser(path)

    def _read_field(self, key: str, value: Any, wanted: type) -> Any:
        if not isinstance(value, wanted):
            raise ValueError(f"`{key}` must be {_KINDS[wanted]}")
        if isinstance(value, list):
            return [self._read_item(f"{key}[{at}]", item) for at, item in enumerate(value)]
        if isinstance(value, dict):
            given = ((name, item) for name, item in value.items() if item is not None)
            return {name: self._read_item(f"{key}.{name}", item) for name, item in given}
        return _PLACEHOLDER.sub(self._fill_in, str(value))

    def _read_item(self, key: str, value: object) -> Any:
        if isinstance(value, int | float):
            return json.dumps(value)
        return self._read_field(key, value, str)

    def _fill_in(self, placeholder: re.Match[str]) -> str:
        if placeholder[1] in self._predefined:
            return self._predefined[placeholder[1]]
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


def read_env_file(path: Path) -> dict[str, str]:
    """Lines of NAME=VALUE, where the value may be quoted."""
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ValueError(f"its `envFile` cannot be read: {error}") from None
    variables, at = {}, 0
    while at < len(text):
        if not (line := _ENV_LINE.match(text, at)):
            number = text.count("\n", 0, at) + 1
            raise ValueError(f"line {number} of {path} is not NAME=VALUE")
        name, double, single, bare = line.groups()
        if double is not None:
            variables[name] = re.sub(r'\\([nr"\\])', lambda m: _ESCAPES.get(m[1], m[1]), double)
        elif name:
            variables[name] = bare.strip() if single is None else single
        at = line.end()
    return variables
