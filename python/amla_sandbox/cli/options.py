"""The options that describe a sandbox, which `run`, `shell` and `mcp` share."""

from __future__ import annotations

import contextlib
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import Any

from ..limits import Limits
from ..sandbox import Sandbox
from .private import private
from .values import count, duration, size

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


def _mount(text: str) -> tuple[str, str]:
    folder, colon, inside = text.rpartition(":/")
    if colon:
        return "/" + inside, folder
    return "/workspace/" + os.path.basename(os.path.abspath(text)), text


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
        metavar="FOLDER[:/PATH]",
        help="a folder that it can read, by default at /workspace/NAME; changes stay inside",
        **many,
    )
    add("-e", "--env", type=_variable, metavar="NAME[=VALUE]", help="a variable", **many)
    add = parser.add_argument_group("authority").add_argument
    add("-p", "--policy", metavar="FILE", help="what may be called, as .toml or .json")
    add("--token", metavar="FILE", help="a token that calls must pass too")
    add("--trust", metavar="KEY", help="a public key that may have issued it", **many)
    add("--ledger", metavar="FILE", help="count budgets in this SQLite file, across commands")
    add = parser.add_argument_group("records").add_argument
    add("--audit", metavar="FILE", help="append to this audit log")
    add("--redact", metavar="PARAMETER", help="leave its values out of the log", **many)
    add("--record", metavar="FILE", help="write a recording for `amla replay`")
    add_limits(parser)


def _read_policy(options: Namespace) -> Any:
    """From --policy, or from the MCP configuration: a path that starts there, or the data."""
    from ..policy import Policy
    from ..tools.mcp_config import read_config

    config = read_config(options.mcp) if options.mcp else {}
    inner = [config[key] for key in ("policy", "capabilities") if key in config]
    if len(inner) + (options.policy is not None) > 1:
        raise ValueError(f"give one policy: with --policy, or in {options.mcp}")
    if not inner:
        return None if options.policy is None else Policy.load(options.policy)
    if isinstance(inner[0], str):
        return Policy.load(os.path.join(os.path.dirname(options.mcp), inner[0]))
    return Policy.from_data(inner[0])


def _authority(options: Namespace) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if options.policy is not None or options.mcp is not None:
        chosen["capabilities"] = _read_policy(options)
    if (options.token is not None) != bool(options.trust):
        raise ValueError("--token and --trust go together")
    if options.token is not None:
        from .token import read_public_key, read_token

        chosen["pca"] = read_token(options.token)
        chosen["trusted_authorities"] = [read_public_key(key) for key in options.trust]
    if options.ledger is not None:
        from ..ledger import SQLiteLedger

        # Without a token each sandbox has budgets of its own, whichever ledger counts them.
        if options.token is None:
            raise ValueError("--ledger shares a token's budgets, so it needs --token")
        chosen["ledger"] = SQLiteLedger(options.ledger)
    return chosen


def _tools(options: Namespace, stack: contextlib.ExitStack) -> list[object]:
    tools: list[object] = []
    if options.tools:
        from .tools_file import load_tools

        tools += [load_tools(path) for path in options.tools]
    if options.mcp is not None:
        from pathlib import Path

        from ..tools.mcp import from_mcp

        tools += stack.enter_context(from_mcp(Path(options.mcp)))
    return tools


@contextlib.contextmanager
def open_sandbox(options: Namespace) -> Iterator[Sandbox]:
    """The recording is written however the command ends."""
    chosen = _authority(options)
    if len(mounts := dict(options.mount)) < len(options.mount):
        raise ValueError("two folders are mounted at one path; use --mount FOLDER:/PATH")
    with contextlib.ExitStack() as stack:
        # What a file of tools prints as it loads is not the script's output.
        with contextlib.redirect_stdout(sys.stderr):
            tools = _tools(options, stack)
        try:
            sandbox = Sandbox(
                tools=tools,
                limits=read_limits(options),
                mounts=mounts or None,
                record=options.record is not None,
                env=dict(options.env),
                audit_path=options.audit,
                redact=options.redact,
                **chosen,
            )
        except TypeError as error:
            raise ValueError(str(error)) from error
        stack.enter_context(sandbox)
        if options.record is not None:
            # A path that cannot be written must fail before any tool is called.
            os.close(private(options.record, os.O_WRONLY | os.O_CREAT))
            stack.callback(sandbox.recording, options.record)
        yield sandbox
