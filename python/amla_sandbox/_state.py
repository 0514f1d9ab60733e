"""Forks, saved sandboxes and pickles: Python's part of each."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from . import _native
from ._run import APPROVE, Run, plain
from .result import ExecutionResult, LostStateWarning, Request
from .sandbox import Sandbox

# A saved sandbox's note, where its run's calls were being made by the sandbox and not by hand.
_DRIVEN = b"driven"


def as_bytes(data: object, what: str) -> bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"{what} is bytes, not a {type(data).__name__}")
    return bytes(data)


def _convert_again(
    convert: Callable[[Any], Any], params: dict[str, Any], given: dict[str, Any] | None
) -> dict[str, Any] | None:
    """The objects that the tool takes, if they can be made equal to what was approved."""
    approved = _native.dumps(params, plain)
    # The second reproduces a default that a factory chose, and the first what cannot be read back.
    for candidate in (given, params):
        try:
            arguments: dict[str, Any] = convert(candidate)
            if _native.dumps(arguments, plain) == approved:
                return arguments
        except Exception:
            continue
    return None


def take_over_calls(run: Run, waiting: list[Any], will_call: bool) -> dict[int, Request]:
    """Gives a new run the calls that wait for approval, and returns those that were handed out."""
    setup = run.setup
    handed_out: dict[int, Request] = {}
    for (kind, id, index, method, params), given in waiting:
        (run.undecided if kind == APPROVE else handed_out)[id] = Request(id, method, params)
        if will_call and index >= 0 and setup.toolset and setup.toolset.interfaces[index].convert:
            run.converted[id] = _convert_again(setup.converter(index), params, given or params)
    return handed_out


def _take_over_run(sandbox: Sandbox, is_driven: bool) -> Run | None:
    waiting, setup = sandbox._core.waiting(), sandbox._setup
    if waiting is None:
        return None
    # A call that was handed out may have been made, so it is never made again unasked.
    is_paused = bool(waiting) and all(event[0] == APPROVE for event, _ in waiting)
    can_drive = is_driven and is_paused and bool(setup.names or setup.handler)
    sandbox._run = run = Run(sandbox, by_hand=not can_drive)
    run.inherited = take_over_calls(run, waiting, will_call=can_drive)
    if run.undecided:
        sandbox._result = run.result()
    return run


def fork(original: Sandbox) -> Sandbox:
    before = original._run
    copy = object.__new__(type(original))._open(original._setup, original._core.fork())
    copy.lost = original.lost
    run = _take_over_run(copy, is_driven=bool(before and not before.by_hand))
    if run is None:
        if before or original._result:
            copy._result = ExecutionResult(*copy._core.result())
        return copy
    # The fork has not gated them again, so each stands as it does in the original.
    handed_out = before.unanswered if before and before.by_hand else run.inherited
    for id, request in run.inherited.items():
        if id in handed_out:
            run.unanswered[id] = request
        elif before and any(id == other.id for other in before.unsent):
            run.unsent.append(request)
    return copy


def save(sandbox: Sandbox) -> bytes:
    run = sandbox._run
    return sandbox._core.save(_DRIVEN if run and not run.by_hand else b"")


def load(sandbox: Sandbox, data: object) -> None:
    """Fills a sandbox that has just been made."""
    note, lost, has_result = sandbox._core.load(
        as_bytes(data, "a saved sandbox"), sandbox._setup.grant
    )
    if not _take_over_run(sandbox, is_driven=note == _DRIVEN) and has_result:
        sandbox._result = ExecutionResult(*sandbox._core.result())
    note_lost(sandbox, lost)


def note_lost(sandbox: Sandbox, lost: bytes) -> None:
    sandbox.lost = tuple(lost.decode(errors="replace").splitlines())
    if sandbox.lost:
        shown = "; ".join(repr(line[:200]) for line in sandbox.lost[:10])
        message = f"not all of the saved sandbox was carried over (see its `lost`): {shown}"
        warnings.warn(message, LostStateWarning, stacklevel=4)


def unpickle(
    kind: type[Sandbox], data: bytes, options: dict[str, Any], delegations: tuple[Any, ...]
) -> Sandbox:
    sandbox = object.__new__(kind)
    Sandbox.__init__(sandbox, **options)
    for capabilities in delegations:
        sandbox._open(sandbox._setup.for_delegate(capabilities))
    load(sandbox, data)
    return sandbox
