"""What a run gives back, asks for and raises."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .attachments import Attachment

STATUS_PAUSED = 75


class Request:
    """A tool call that the gate has allowed, with the arguments that the tool will get.

    `id` numbers it in its sandbox. `key` names it in every copy and process, and no other call.
    `reasons` says which `Ask` rules want an answer about it, and why.
    """

    __slots__ = ("id", "key", "method", "params", "reasons")

    def __init__(
        self,
        id: int,
        method: str,
        params: "dict[str, Any]",
        key: str = "",
        reasons: list[str] | None = None,
    ) -> None:
        self.id = id
        self.method = method
        self.params = params
        self.key = key
        self.reasons = reasons or []

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and self._call() == other._call()

    def __hash__(self) -> int:
        return hash((self.id, self.method))

    def _call(self) -> tuple[object, ...]:
        return self.id, self.method, self.params

    def __repr__(self) -> str:
        return f"Request(id={self.id}, method={self.method!r}, params={self.params!r})"


class ExecutionResult:
    """How a run ended, or what it has done so far if it waits for the approvals in `pending`.

    `limit` names the limit that stopped it, if one did. `denied` says that an uncaught denial ended
    it, and `rolled_back` that its changes to files and variables were undone.
    """

    __slots__ = (
        "attached",
        "denied",
        "exit_code",
        "limit",
        "pending",
        "rolled_back",
        "stderr_bytes",
        "stdout_bytes",
    )

    def __init__(
        self,
        stdout_bytes: bytes,
        stderr_bytes: bytes,
        exit_code: int,
        limit: str | None = None,
        denied: bool = False,
        rolled_back: bool = False,
        attached: bytes = b"",
    ) -> None:
        self.attached = attached
        self.stdout_bytes = stdout_bytes
        self.stderr_bytes = stderr_bytes
        self.exit_code = exit_code
        self.limit = limit
        self.denied = denied
        self.rolled_back = rolled_back
        self.pending: list[Request] = []

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")

    @property
    def attachments(self) -> "list[Attachment]":
        """The files that the script attached, with `show`."""
        from .attachments import read_attachments

        return read_attachments(self.attached)

    @property
    def success(self) -> bool:
        return self.exit_code == 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExecutionResult) and all(
            getattr(self, name) == getattr(other, name) for name in self.__slots__
        )

    def __repr__(self) -> str:
        shown = ["stdout", "stderr", "exit_code"]
        shown += [name for name in ("limit", "pending", "attachments") if getattr(self, name)]
        return f"ExecutionResult({', '.join(f'{n}={getattr(self, n)!r}' for n in shown)})"


class Decision:
    """What the gate would say to a call. It is true if the call is allowed.

    With `asks`, it is false only because an `Ask` rule would pause the call for an answer.
    """

    __slots__ = ("allowed", "asks", "reason")

    def __init__(self, allowed: bool, reason: str, asks: bool = False) -> None:
        self.allowed = allowed
        self.reason = reason
        self.asks = asks

    @classmethod
    def of(cls, checked: tuple[bytes | None, bool]) -> "Decision":
        refusal, asks = checked
        return cls(not refusal, refusal.decode(errors="replace") if refusal else "allowed", asks)

    def __bool__(self) -> bool:
        return self.allowed

    def __repr__(self) -> str:
        return f"Decision(allowed={self.allowed}, reason={self.reason!r})"


class Verdict:
    """For `approve` or `on_ask` to return in place of a bool, with what `decide` also takes."""

    __slots__ = ("allow", "by", "reason")

    def __init__(self, allow: bool, *, by: str | None = None, reason: str | None = None) -> None:
        if not isinstance(allow, bool) or not all(isinstance(t, str | None) for t in (by, reason)):
            raise TypeError("a decision is a bool, and `by` and `reason` are strings")
        self.allow = allow
        self.by = by
        self.reason = reason

    def __bool__(self) -> bool:
        return self.allow

    def __repr__(self) -> str:
        return f"Verdict({self.allow}, by={self.by!r}, reason={self.reason!r})"


class SandboxError(Exception):
    """The base of this package's own exceptions."""


class ExecutionError(SandboxError):
    """A script failed. `result` has its output and exit code."""

    def __init__(self, result: ExecutionResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        if self.result.pending:
            return f"waiting for approval of {', '.join(r.method for r in self.result.pending)}"
        return f"{self.result.stderr.strip()[-2000:]} (exit code {self.result.exit_code})".lstrip()


class CapabilityError(ExecutionError):
    """A script ended because the gate denied one of its calls."""


class ToolError(SandboxError):
    """Raise this in a tool to show the script your text. Other exceptions show only a type."""


class ConflictError(SandboxError):
    """Changes were not applied, since the host's files have changed after the sandbox read them."""


class LostStateWarning(UserWarning):
    """Something could not be carried into a loaded sandbox, an export or a mount."""


class Pause:
    """The type of PAUSE."""

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "PAUSE"

    def __reduce__(self) -> str:
        return "PAUSE"


PAUSE = Pause()
"""From `approve`: hold the run at this call until `Sandbox.decide`."""
