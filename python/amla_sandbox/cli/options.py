"""The options that describe a sandbox, which `run`, `shell` and `mcp` share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from ..limits import Limits
from .values import count, duration, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LIMITS = {
    "timeout": ("--timeout", duration, "computing and sleeping, per run"),
    "tool_timeout": ("--tool-timeout", duration, "waiting for one tool"),
    "memory": ("--memory", size, "everything in the sandbox"),
    "disk": ("--disk", size, "all files together"),
    "files": ("--max-files", count, "files and folders"),
    "output": ("--max-output", size, "stdout and stderr together, per run"),
    "tool_calls": ("--max-tool-calls", count, "tool calls, per run"),
    "arguments": ("--max-arguments", size, "one call's arguments"),
    "recording": ("--max-recording", size, "the inputs in a recording"),
}


def _mount(text: str) -> tuple[str, str, bool]:
    """The path, the folder or URL, and whether it is read-only."""
    read_only, text = text.endswith(":ro"), text.removesuffix(":ro")
    folder, colon, inside = text.rpartition(":/")
    if colon and not inside.startswith("/"):
        return "/" + inside, folder, read_only
    return "/workspace/" + os.path.basename(os.path.abspath(text)), text, read_only


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals and name not in os.environ:
        raise ArgumentTypeError(f"{name} is not set; give {name}=VALUE")
    return name, value if equals else os.environ[name]


def add_limits(parser: ArgumentParser) -> None:
    group, defaults = parser.add_argument_group("limits"), Limits()
    for name, (flag, kind, meaning) in _LIMITS.items():
        default = getattr(defaults, name)
        shown = f"{default >> 20}M" if kind is size else f"{default:g}"
        group.add_argument(
            flag,
            dest=f"limit_{name}",
            type=kind,
            metavar=kind.__name__.upper(),
            help=f"{meaning} ({shown})",
        )


def read_limits(options: Namespace) -> Limits:
    given = {name: getattr(options, f"limit_{name}") for name in _LIMITS}
    return Limits(**{name: value for name, value in given.items() if value is not None})


def add_sandbox_options(parser: ArgumentParser, *mcp_flags: str) -> None:
    many: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group("what the sandbox has").add_argument
    add("-t", "--tools", metavar="FILE", help="a Python file's TOOLS, or its functions", **many)
    add(*mcp_flags, "--mcp", dest="mcp", metavar="FILE", help="the servers in mcpServers JSON")
    add(
        "-m",
        "--mount",
        type=_mount,
        metavar="FOLDER[:/PATH][:ro]",
        help="a folder that it can read, by default at /workspace/NAME; changes stay inside",
        **many,
    )
    add("--exclude", metavar="PATTERN", help="hide this in each mount, as in .gitignore", **many)
    add("--package", metavar="PATH", help="a wheel, or a folder that pip or npm filled", **many)
    add("-e", "--env", type=_variable, metavar="NAME[=VALUE]", help="a variable", **many)
    add = parser.add_argument_group("HTTP, for curl, wget, fetch and urllib").add_argument
    add("--allow-url", metavar="URL", help="allow what is under it; '*' is any public one", **many)
    add("--allow-method", metavar="METHOD", help="allow this besides GET and HEAD", **many)
    add("--allow-private", metavar="NETWORK", help="let names lead to it, as 10.0.0.0/8", **many)
    add(
        "--secret-header",
        metavar="[URL=]NAME:VARIABLE",
        help="add a header that scripts never see, with the value of an environment variable",
        **many,
    )
    add = parser.add_argument_group("authority").add_argument
    add("-p", "--policy", metavar="FILE", help="what may be called, as .toml or .json")
    add("--token", metavar="FILE", help="a token that calls must pass too")
    add("--trust", metavar="KEY", help="a public key that may have issued it", **many)
    add("--account", metavar="NAME", help="share the policy's budgets with its other commands")
    add("--ledger", metavar="FILE", help="count shared budgets in this SQLite file, or at this URL")
    add = parser.add_argument_group("records").add_argument
    add("--audit", metavar="FILE", help="append to this audit log")
    add("--redact", metavar="PARAMETER", help="leave its values out of the log", **many)
    add("--record", metavar="FILE", help="write a recording for `amla replay`")
    add_limits(parser)
