"""A WebAssembly sandbox in which an AI agent's shell, JavaScript or Python calls your tools."""

from .limits import Limits
from .result import (
    PAUSE,
    CapabilityError,
    ConflictError,
    Decision,
    ExecutionError,
    ExecutionResult,
    LostStateWarning,
    Request,
    SandboxError,
    ToolError,
    Verdict,
)
from .sandbox import Sandbox

__version__ = "0.3.0"

# A first result takes less time than importing `typing` does, so the rest is loaded on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._runtime import precompile_module
    from .agent_tool import (
        SandboxTool,
        create_amla_codeact,
        create_amla_sandbox,
        create_bash_tool,
        create_sandbox_tool,
    )
    from .attachments import Attachment, Reply
    from .audit import AuditEntry, AuditLog, verify_audit_log
    from .capabilities import Constraint, ConstraintSet, MethodCapability, Param, Rule
    from .changes import Change
    from .ledger import Ledger, SQLiteLedger
    from .mounts import Mount
    from .policy import Policy
    from .recordings import Replay, ReplayError, ReplayEvent, replay
    from .rules import Ask, Budget, Deny, Label
    from .tokens import Authority, Token, revoke
    from .tools import Tool
else:
    _MODULES = {
        "_runtime": ["precompile_module"],
        "agent_tool": [
            "SandboxTool",
            "create_amla_codeact",
            "create_amla_sandbox",
            "create_bash_tool",
            "create_sandbox_tool",
        ],
        "attachments": ["Attachment", "Reply"],
        "mounts": ["Mount"],
        "audit": ["AuditEntry", "AuditLog", "verify_audit_log"],
        "ledger": ["Ledger", "SQLiteLedger"],
        "changes": ["Change"],
        "recordings": ["Replay", "ReplayError", "ReplayEvent", "replay"],
        "policy": ["Policy"],
        "rules": ["Ask", "Budget", "Deny", "Label"],
        "tokens": ["Authority", "Token", "revoke"],
        "capabilities": ["Constraint", "ConstraintSet", "MethodCapability", "Param", "Rule"],
        "tools": ["Tool"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(__import__(module, globals(), None, [name], 1), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "PAUSE",
    "Ask",
    "Attachment",
    "AuditEntry",
    "AuditLog",
    "Authority",
    "Budget",
    "CapabilityError",
    "Change",
    "ConflictError",
    "Constraint",
    "ConstraintSet",
    "Decision",
    "Deny",
    "ExecutionError",
    "ExecutionResult",
    "Label",
    "Ledger",
    "Limits",
    "LostStateWarning",
    "MethodCapability",
    "Mount",
    "Param",
    "Policy",
    "Replay",
    "ReplayError",
    "ReplayEvent",
    "Reply",
    "Request",
    "Rule",
    "SQLiteLedger",
    "Sandbox",
    "SandboxError",
    "SandboxTool",
    "Token",
    "Tool",
    "ToolError",
    "Verdict",
    "create_amla_codeact",
    "create_amla_sandbox",
    "create_bash_tool",
    "create_sandbox_tool",
    "precompile_module",
    "replay",
    "revoke",
    "verify_audit_log",
]
