"""The tools of the MCP servers that we connect to, kept up to date."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping
from concurrent.futures import wait
from typing import Any

from ..policy import Policy
from .definition import Tool
from .mcp_caller import Caller
from .mcp_connection import Connection
from .mcp_listing import Data, log, make_tool, usable
from .mcp_policy import FilePolicy, check_policy
from .mcp_tools import CONNECT_SECONDS, McpTools

_CLOSING_SECONDS = 15


class ServerTools(McpTools):
    """policy: goes with the tools into any sandbox.
    patience: how many seconds to wait for the servers. Those that take longer join later.
    """

    def __init__(
        self,
        servers: Mapping[str, Any],
        prefix: str | None = None,
        timeout: float = CONNECT_SECONDS,
        policy: Policy | None = None,
        patience: float | None = None,
    ) -> None:
        super().__init__()
        self._prefix = f"{prefix}." if prefix else ""
        self._policy = None if policy is None else FilePolicy(policy)
        self._lock = threading.Lock()
        self._listed: list[Tool] = []
        self._is_following = True
        self._namespaces: dict[Connection, str] = {}
        with self._lock:
            for name, server in servers.items():
                connection = Connection(name, server, timeout, self._update)
                self._namespaces[connection] = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
        try:
            self._wait(patience)
            if policy is not None:
                interfaces = {t.name.removeprefix(self._prefix): t.interface for t in self}
                # It may also name tools that only some sandboxes have, as those of --tools.
                check_policy(policy, interfaces, lambda pattern: True)
        except BaseException:
            self.close()
            raise
        # A sandbox learns of the policy from the tools that it starts with.
        self._is_following = bool(self) or policy is None

    def _wait(self, patience: float | None) -> None:
        attempts = [connection.first_attempt for connection in self._namespaces]
        wait(attempts, patience)
        failures = [error for a in attempts if a.done() and (error := a.exception())]
        if failures and len(failures) == len(attempts):
            raise ConnectionError("; ".join(map(str, failures))) from failures[0]
        for failure in failures:
            log.warning("%s; its tools are left out until it answers", failure)

    def may_gain(self, pattern: str) -> bool:
        """Whether a server that is down, or that changes its tools, may yet have one that fits."""
        start = re.split("[./]", pattern.removeprefix("mcp:"))[0]
        return any(
            connection.may_change and start in (name, "*", "**")
            for connection, name in self._namespaces.items()
        )

    def _make_tool(self, connection: Connection, definition: Data) -> Tool:
        namespace = f"{self._prefix}{self._namespaces[connection]}".removesuffix(".")
        tool = make_tool(definition, namespace, Caller(connection, definition, connection.loop))
        if self._policy:
            self._policy.govern(tool, tool.name.removeprefix(self._prefix))
        return tool

    def _update(self) -> None:
        with self._lock:
            # A list that its owner has edited may be a choice of what to allow.
            if not self._is_following or self != self._listed:
                return
            self._listed = usable(
                self._make_tool(connection, definition)
                for connection in self._namespaces
                for definition in connection.definitions
            )
            self.instructions = "\n\n".join(
                f"About the tools {self._prefix}{name}{'.' * bool(name)}*, "
                f"from their server:\n{connection.instructions}"
                for connection, name in self._namespaces.items()
                if connection.instructions
            )
            self.replace(self._listed)

    def close(self) -> None:
        closing = [connection.close() for connection in self._namespaces]
        try:
            wait(closing, _CLOSING_SECONDS)
        except (KeyboardInterrupt, SystemExit):
            # A client signals the gateway just as that signals a server which will not exit.
            wait(closing, _CLOSING_SECONDS)
            raise
