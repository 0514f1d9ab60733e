"""What one sandbox may use."""


class Limits:
    """A limit ends the run that reaches it, never the sandbox. Sizes are in bytes.

    timeout: seconds of computing and sleeping per run; waiting for a tool does not count.
    tool_timeout: seconds to wait for one tool.
    memory: everything in the sandbox, files included; from 16 MiB to 2 GiB.
    disk: all files together; by default half of `memory`.
    files: how many files and folders.
    output: stdout and stderr together, per run.
    tool_calls: per run, denied ones included.
    arguments: one call's arguments.
    recording: the inputs kept for a recording, or for saving a run that waits.
    """

    # Not a dataclass, whose import takes longer than a first run. In the order of AmlaLimits.
    _FIELDS = (
        *("timeout", "tool_timeout", "memory", "disk", "files"),
        *("output", "tool_calls", "arguments", "recording"),
    )
    timeout: float
    tool_timeout: float
    memory: int
    disk: int
    files: int
    output: int
    tool_calls: int
    arguments: int
    recording: int
    values: tuple[float, ...]

    def __init__(
        self,
        timeout: float = 30.0,
        memory: int = 512 << 20,
        output: int = 8 << 20,
        tool_calls: int = 1000,
        *,
        tool_timeout: float = 300.0,
        disk: int | None = None,
        files: int = 100_000,
        arguments: int = 64 << 20,
        recording: int = 256 << 20,
    ) -> None:
        if disk is None and isinstance(memory, int):
            disk = memory // 2
        sizes = (memory, disk, files, output, tool_calls, arguments, recording)
        values = (timeout, tool_timeout, *sizes)
        for name, value in zip(self._FIELDS[:2], values, strict=False):
            if not isinstance(value, int | float) or not value > 0:
                raise ValueError(f"{name} must be a number of seconds above 0, not {value!r}")
        for name, size in zip(self._FIELDS[2:], sizes, strict=True):
            if type(size) is not int or not 0 <= size < 1 << 63:
                raise ValueError(f"{name} must be a whole number from 0 to 2**63 - 1, not {size!r}")
        vars(self).update(zip(self._FIELDS, values, strict=True), values=values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("Limits cannot be changed; make new ones")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Limits) and self.values == other.values

    def __hash__(self) -> int:
        return hash(self.values)

    def __repr__(self) -> str:
        return f"Limits({', '.join(f'{name}={getattr(self, name)}' for name in self._FIELDS)})"
