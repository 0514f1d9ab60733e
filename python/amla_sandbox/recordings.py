"""Playing back what `Sandbox.recording` gives. No tool is called, and no host file is read."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from . import _abi
from ._runtime import as_bytes, bare_core
from .files import FileSystem
from .limits import Limits
from .result import ExecutionResult, SandboxError

_DETAILS = {
    "file": {_abi.MSG_FS_WRITE: "write", _abi.MSG_FS_MKDIR: "mkdir", _abi.MSG_FS_REMOVE: "remove"},
    "start": _abi.LANGUAGE_NAMES,
    "answer": _abi.OUTCOME_NAMES
    | {_abi.OUTCOME_BAD_ARGUMENTS: "invalid", _abi.OUTCOME_UNKNOWN_TOOL: "unknown"},
}


class ReplayError(SandboxError):
    """A replay did not do what was recorded, or reached a limit. `event` is the index of where."""

    def __init__(self, message: str, event: int) -> None:
        super().__init__(message, event)
        self.event = event

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, slots=True)
class ReplayEvent:
    """One event of a recording. docs/replay.md says what the fields hold for each kind."""

    index: int
    kind: str
    run: int
    call: int | None
    detail: str
    time: float | None
    name: str
    data: bytes


def _event(index: int, fields: tuple[int, int, int, int, int, bytes, bytes]) -> ReplayEvent:
    number, run, id, code, time, name, data = fields
    kind = _abi.MOMENT_KIND_NAMES[number]
    detail = str(code) if kind == "end" else _DETAILS.get(kind, {}).get(code, "")
    call = id if kind in ("call", "answer") else None
    text = name.decode(errors="replace")
    return ReplayEvent(index, kind, run, call, detail, time / 1e6 or None, text, data)


class Replay:
    """A recording's `events`, and a way to stop after any of them and read the files in `fs`.

    `limits` bound each run's replay, since a recording may come from anywhere.
    """

    def __init__(self, recording: bytes, *, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self._core = bare_core(self.limits)
        listed = self._core.open_replay(as_bytes(recording, "a recording"))
        self.events = tuple(_event(index, fields) for index, fields in enumerate(listed))
        self.fs = FileSystem(self._core)

    def seek(self, count: int) -> None:
        """Go forward or back to just after the first `count` events."""
        if not 0 <= count <= len(self.events):
            raise ValueError(f"the recording has {len(self.events)} events, not {count}")
        if failure := self._core.seek(count):
            raise ReplayError(*failure)

    @property
    def result(self) -> ExecutionResult:
        """The run's result just after its "end" event, and before that its output so far."""
        return ExecutionResult(*self._core.result())

    def results(self) -> Iterator[ExecutionResult]:
        """Play all of it from the start, and give each run's result as that ends."""
        self.seek(0)
        for event in self.events:
            if event.kind == "end":
                self.seek(event.index + 1)
                yield self.result
        self.seek(len(self.events))

    def close(self) -> None:
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


def replay(recording: bytes, *, limits: Limits | None = None) -> list[ExecutionResult]:
    """Play a recording, and return its runs' results. Raises ReplayError if any would differ."""
    results, size = [], 0
    with Replay(recording, limits=limits) as player:
        for result in player.results():
            results.append(result)
            size += len(result.stdout_bytes) + len(result.stderr_bytes)
            if size > player.limits.memory:
                raise ValueError(
                    "the results together are larger than the memory limit: take them one at a "
                    "time from Replay.results"
                )
    return results


def write_privately(path: str | os.PathLike[str], data: bytes) -> None:
    """Replaces the file at once with one that only its owner can read."""
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        with open(path, "wb") as device:
            device.write(data)
        return
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".amla-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise
