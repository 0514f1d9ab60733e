"""From the options to a sandbox."""

import contextlib
import os
import sys
from argparse import Namespace

from ..sandbox import Sandbox
from .options import read_limits
from .private import private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..mounts import Mount
    from ..policy import Policy
    from ..result import Request


def _read_policy(options: Namespace) -> "Policy | None":
    """From --policy, or from the MCP configuration."""
    configured = None
    if options.mcp is not None:
        from ..tools.mcp_config import read_policy

        configured = read_policy(options.mcp)
    if options.policy is None:
        return configured
    if configured is not None:
        raise ValueError(f"give one policy: with --policy, or in {options.mcp}")
    from ..policy import Policy

    return Policy.load(options.policy)


def _authority(options: Namespace) -> "dict[str, Any]":
    chosen: dict[str, Any] = {"capabilities": _read_policy(options)}
    if (options.token is not None) != bool(options.trust):
        raise ValueError("--token and --trust go together")
    if options.token is not None:
        from .credentials import read_key, read_token

        chosen["pca"] = read_token(options.token)
        chosen["trusted_authorities"] = [read_key(key) for key in options.trust]
    if options.token is not None or options.account is not None:
        from .credentials import open_ledger

        chosen |= {"ledger": open_ledger(options.ledger), "account": options.account}
    elif options.ledger is not None:
        # Otherwise each sandbox has budgets of its own, whichever ledger counts them.
        raise ValueError("--ledger counts shared budgets, so it needs --token or --account")
    return chosen


def _own_tools(options: Namespace) -> list[object]:
    tools: list[object] = []
    if options.tools:
        from .tools_file import load_tools

        tools += [load_tools(path) for path in options.tools]
    if options.allow_url or options.allow_method or options.allow_private or options.secret_header:
        from .http import read_http_tool

        tools.append(read_http_tool(options))
    return tools


def _with_servers(
    options: Namespace,
    chosen: "dict[str, Any]",
    patience: float | None,
    stack: contextlib.ExitStack,
) -> "dict[str, Any]":
    """The file's policy is the sandbox's own, and not the tools', so that it covers --tools too."""
    from ..tools.mcp_config import read_servers
    from ..tools.mcp_policy import OpenEndedPolicy, check_policy
    from ..tools.mcp_servers import ServerTools
    from ..tools.toolset import Toolset

    servers = stack.enter_context(ServerTools(read_servers(options.mcp), patience=patience))
    tools, policy = Toolset([*chosen["tools"], servers]), chosen["capabilities"]
    if policy is not None:
        check_policy(
            policy, dict(zip(tools.names, tools.interfaces, strict=True)), servers.may_gain
        )
        policy = OpenEndedPolicy.from_data(policy.to_data())
    return chosen | {"tools": tools, "capabilities": policy}


def _ask(request: "Request") -> object:
    from .asking import ask_at_terminal

    return ask_at_terminal(request)


def _mounts(options: Namespace) -> "dict[str, Mount] | None":
    needs_mount = [name for name in ("exclude", "diff", "apply") if vars(options).get(name)]
    if needs_mount and not options.mount:
        raise ValueError(f"--{needs_mount[0]} needs a --mount")
    if not options.mount:
        return None
    from ..mounts import Mount

    mounts = {at: Mount(folder, ro, options.exclude) for at, folder, ro in options.mount}
    if len(mounts) < len(options.mount):
        raise ValueError("two folders are mounted at one path; use --mount FOLDER:/PATH")
    if "apply" in needs_mount and all(mount.read_only for mount in mounts.values()):
        raise ValueError("--apply needs a mount that is not read-only")
    return mounts


def _claim_for_recording(path: str) -> None:
    """A path that cannot be written must fail before any tool is called."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(8) not in (b"", b"AMLATAPE"):
                raise ValueError(f"{path} is not a recording, so --record will not replace it")
    os.close(private(path, os.O_WRONLY | os.O_CREAT))


@contextlib.contextmanager
def open_sandbox(
    options: Namespace, patience: float | None = None, has_terminal: bool = True
) -> "Iterator[Sandbox]":
    """The recording is written however the command ends.

    patience: how many seconds to wait for MCP servers, if less than they are given to connect.
    has_terminal: whether a rule's question is put to the terminal.
    """
    chosen = _authority(options)
    mounts = _mounts(options)
    with contextlib.ExitStack() as stack:
        # What a file of tools prints as it loads is not the script's output.
        with contextlib.redirect_stdout(sys.stderr):
            chosen["tools"] = _own_tools(options)
        try:
            if options.mcp is not None:
                chosen = _with_servers(options, chosen, patience, stack)
            sandbox = Sandbox(
                limits=read_limits(options),
                mounts=mounts,
                packages=options.package,
                record=options.record is not None,
                env=dict(options.env),
                audit_path=options.audit,
                redact=options.redact,
                on_ask=_ask if has_terminal else None,
                **chosen,
            )
        except TypeError as error:
            raise ValueError(str(error)) from error
        stack.callback(sandbox.close)
        if options.record is not None:
            _claim_for_recording(options.record)
            stack.callback(sandbox.recording, options.record)
        yield sandbox
