"""A sandbox's options, checked and made ready for the host."""

from . import _native, _runtime
from ._runtime import lasting, plain
from .limits import Limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from os import PathLike
    from typing import Any, Final

    from ._options import Options
    from ._pool import ToolPool
    from .audit import AuditEntry
    from .capabilities import Capabilities
    from .tokens import Token
    from .tools.toolset import Tools, Toolset

_COLLECTIONS: "Final" = (
    "tools",
    "capabilities",
    "rules",
    "trusted_authorities",
    "redact",
    "context",
    "packages",
)


def _encode_env(env: "Mapping[str, str]") -> str:
    for name, value in env.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(f"env must map strings to strings, but has {name!r}")
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f"{name!r} cannot be an environment variable, or holds a NUL")
    return "".join(f"{name}={value}\0" for name, value in env.items())


def _new_audit(
    path: "str | PathLike[str] | None",
    on_audit: "Callable[[AuditEntry], object] | None",
    redact: "Iterable[str]",
) -> "_native.Audit":
    hidden = _native.dumps(redact, plain) if redact else None
    if path is None and on_audit is None:
        return _native.new_audit(hidden, None)
    from .audit import make_sink

    return _native.new_audit(hidden, make_sink(path, on_audit))


def encode_identity(
    account: str | None, context: "Mapping[str, Any] | None"
) -> tuple[str | None, bytes | None]:
    if account is not None and not isinstance(account, str):
        raise TypeError(f"an account is a str, not {account!r}")
    return account, None if context is None else _native.dumps(context, plain)


class Setup:
    """What a sandbox shares with its forks, and in part with its delegates."""

    toolset: "Toolset | None" = None
    names: tuple[str, ...] = ()
    functions: "tuple[Callable[..., Any] | None, ...]" = ()
    native_tools: "_native.Tools | None" = None
    grant: "_native.Grant | None" = None
    mounts: "_native.Mounts | None" = None
    mount_labels: tuple[str, ...] = ()
    labels: "_native.Labels | None" = None  # for a delegate, its parent's
    # Whether its tools came from a list that may change, and whether they have.
    follows_tools = False
    has_other_tools = False
    # For a pickle: the first sandbox's arguments, and the capabilities of each delegation since.
    options: "Options"
    delegations: "tuple[Capabilities, ...]" = ()
    pool: "ToolPool | None" = None

    def __init__(self, options: "Options") -> None:
        """Takes the arguments of `Sandbox`, and keeps them."""
        for name in _COLLECTIONS:
            if (value := options[name]) is not None and type(value) is not tuple:
                options[name] = lasting(value)
        self.options = options
        self.limits = options["limits"]
        if not isinstance(self.limits, Limits):
            raise TypeError(f"limits must be a Limits, not {self.limits!r}")
        self.capabilities = options["capabilities"]
        if options["rules"]:
            from .policy import Policy

            self.capabilities = Policy(self.capabilities, options["rules"])
        self.handler = options["tool_handler"]
        self.env = _encode_env(options["env"]) if options["env"] else None
        self.approve = options["approve"]
        if threads := options["tool_threads"]:
            if threads < 0:
                raise ValueError("tool_threads must be 0 or more")
            from ._pool import ToolPool

            self.pool = ToolPool(threads)
        ledger = options["ledger"]
        if ledger is not None and not hasattr(ledger, "begin"):
            raise TypeError(f"ledger must be a Ledger, such as SQLiteLedger(path), not {ledger!r}")
        self.ledger = ledger
        tools = options["tools"]
        if tools or hasattr(tools, "watchers"):
            self._register(tools)
        self.authorize(options["pca"], options["trusted_authorities"], self.capabilities)
        self.audit = _new_audit(options["audit_path"], options["on_audit"], options["redact"])
        if options["mounts"]:
            from .mounts import open_mounts

            self.mounts, self.mount_labels = open_mounts(options["mounts"])
        self.add_packages()

    def _register(self, tools: "Tools | Toolset") -> None:
        from .tools.toolset import Toolset

        self.toolset = toolset = tools if isinstance(tools, Toolset) else Toolset(tools)
        self.names, self.functions, self.native_tools = (
            toolset.names,
            toolset.functions,
            toolset.native,
        )
        self.follows_tools = bool(toolset.sources)

    def with_newest_tools(self) -> "Setup":
        """The same authority and budgets."""
        assert self.toolset
        if (toolset := self.toolset.newest()) is self.toolset:
            return self
        setup = object.__new__(Setup)
        vars(setup).update(vars(self), has_other_tools=True)
        setup._register(toolset)
        return setup

    def authorize(
        self,
        pca: "Token | bytes | str | None",
        trusted_authorities: "Iterable[bytes | str]",
        capabilities: "Capabilities | None",
    ) -> None:
        """Makes a new grant, whose budgets are unspent but for a token's."""
        self.grant = None
        if pca is not None:
            from .tokens import verify

            self.grant = verify(pca, trusted_authorities)
        elif trusted_authorities:
            raise ValueError("trusted_authorities is given, but no token as pca")
        if capabilities is not None:
            self.narrow(capabilities)
        elif pca is None:
            self.grant = _native.new_grant(None, None, None, None)
        for policy in self.toolset.policies if self.toolset else ():
            self.narrow(policy)

    def narrow(self, capabilities: "Capabilities") -> None:
        from .capabilities import encode_policy

        is_open_ended = self.has_other_tools or getattr(capabilities, "is_open_ended", False)
        known = None if self.handler or is_open_ended else self.native_tools
        self.grant = _native.new_grant(self.grant, encode_policy(capabilities), None, known)

    def for_delegate(
        self, capabilities: "Capabilities", labels: "_native.Labels | None"
    ) -> "Setup":
        child = object.__new__(Setup)
        capabilities = lasting(capabilities)
        vars(child).update(vars(self), env=None, mounts=None, labels=labels)
        child.options = {**self.options, "env": None, "mounts": None}
        child.delegations += (capabilities,)
        child.narrow(capabilities)
        child.add_packages()
        return child

    def add_packages(self) -> None:
        if packages := self.options["packages"]:
            from ._packages import add_packages

            self.mounts = add_packages(self.mounts, packages)

    def with_new_budgets(self) -> "Setup":
        """The same options and audit trail, with budgets that are unspent but for a token's."""
        setup, options = object.__new__(Setup), self.options
        vars(setup).update(vars(self))
        setup.authorize(options["pca"], options["trusted_authorities"], self.capabilities)
        for capabilities in self.delegations:
            setup.narrow(capabilities)
        return setup

    def for_identity(self, account: str | None, context: "Mapping[str, Any] | None") -> "Setup":
        """The same, but for whichever of the two is given."""
        setup = object.__new__(Setup)
        vars(setup).update(vars(self))
        setup.options = self.options.copy()
        if account is not None:
            setup.options["account"] = account
        if context is not None:
            setup.options["context"] = lasting(context)
        return setup

    def new_core(self) -> _native.Core:
        if not _runtime.loaded:
            _runtime.load()
        core = _native.Core(
            self.limits.values,
            self.native_tools,
            self.handler is not None,
            self.grant,
            self.ledger,
            self.audit,
            self.approve is not None,
            self.options["record"],
            self.env,
            self.mounts,
            plain,
            encode_identity(self.options["account"], self.options["context"]),
            self.options["repeats_are_harmless"],
            self.labels,
        )
        for label in self.mount_labels:
            core.add_label(label)
        return core

    def converts(self, index: int) -> bool:
        return bool(index >= 0 and self.toolset and self.toolset.interfaces[index].convert)

    def converter(self, index: int) -> "Callable[[Any], Any]":
        convert = self.toolset and self.toolset.interfaces[index].convert
        assert convert
        return convert

    def call(
        self, function: "Callable[..., Any] | None", method: str, params: "dict[str, Any]"
    ) -> object:
        if function:
            return function(**params)
        assert self.handler
        return self.handler(method, params)
