"""The type of a sandbox's options. Creating a sandbox does not import this."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, TypedDict

from .audit import AuditEntry
from .capabilities import Capabilities, Rule
from .ledger import Ledger
from .limits import Limits
from .mounts import Mounts
from .result import Request
from .tokens import Token
from .tools.toolset import Tools, Toolset


class Options(TypedDict):
    """The arguments of `Sandbox`, which describes them."""

    tools: Tools | Toolset
    capabilities: Capabilities | None
    rules: Iterable[Rule]
    tool_handler: Callable[[str, dict[str, Any]], Any] | None
    limits: Limits
    env: Mapping[str, str] | None
    approve: Callable[[Request], object] | None
    on_ask: Callable[[Request], object] | None
    tool_threads: int
    pca: Token | bytes | str | None
    trusted_authorities: Iterable[bytes | str]
    ledger: Ledger | None
    account: str | None
    context: Mapping[str, Any] | None
    repeats_are_harmless: bool
    audit_path: str | PathLike[str] | None
    on_audit: Callable[[AuditEntry], object] | None
    redact: Iterable[str]
    mounts: Mounts | None
    packages: Iterable[str | PathLike[str]]
    record: bool
