"""Carrying a run in progress into a fork or a loaded sandbox."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _native
from ._abi import ASK, CALL, NOTE_DRIVEN
from ._run import UNANSWERED, UNDECIDED, UNDER_WAY, UNSENT, Run
from ._runtime import plain
from ._setup import Setup
from .result import LostStateWarning, Request

if TYPE_CHECKING:
    from ._run import Holder


def note_for(run: Run | None) -> bytes:
    return NOTE_DRIVEN.encode() if run and not run.by_hand else b""


def _convert_again(
    convert: Callable[[Any], Any], params: dict[str, Any], given: dict[str, Any] | None
) -> dict[str, Any] | None:
    """The objects that the tool takes, if they can be made equal to what was approved."""
    approved = _native.dumps(params, plain)
    # Some converted values cannot be converted twice, so what the script gave is tried first. But
    # a default from a factory, such as a new UUID, is found only among the converted ones.
    for candidate in (given or params, params):
        try:
            arguments: dict[str, Any] = convert(candidate)
            if _native.dumps(arguments, plain) == approved:
                return arguments
        except Exception:
            continue
    return None


def continue_run(
    core: _native.Core, setup: Setup, note: bytes, holder: Holder | None = None
) -> Run | None:
    """The run that a loaded or forked core has in progress, if it has one.

    A holder saves a run only while no tool is running, so with one, every call is still to be made.
    """
    waiting = core.waiting()
    if waiting is None:
        return None
    run = Run(core, setup, not (holder or core.may_drive(note)), holder)
    for (kind, id, index, method, params, key, reasons), given in waiting:
        request = Request(id, method, params, key.hex(), reasons)
        call = run.enter(request, UNDER_WAY if kind == CALL else UNDECIDED)
        call.is_for_rules = kind == ASK
        if kind == CALL:
            call.is_inherited = run.has_inherited = True
        if not run.by_hand and setup.converts(index):
            call.arguments = _convert_again(setup.converter(index), params, given)
            call.is_changed = call.arguments is None
    return run


def fork_run(core: _native.Core, setup: Setup, original: Run | None) -> Run | None:
    """Unlike a load, a fork does not gate its calls again, so each keeps its place."""
    run = continue_run(core, setup, note_for(original))
    if run is None or original is None:
        return run
    for request in run.requests_at(UNDER_WAY):
        stage = UNANSWERED
        if original.by_hand:
            stage = original.calls[request.id].stage if request.id in original.calls else UNDER_WAY
        if stage in (UNSENT, UNANSWERED):
            run.enter(request, stage)
    return run


def report_lost(lost: bytes) -> tuple[str, ...]:
    lines = tuple(lost.decode(errors="replace").splitlines())
    if lines:
        shown = "; ".join(repr(line[:200]) for line in lines[:10])
        message = f"not all of the saved sandbox was carried over (see its `lost`): {shown}"
        warnings.warn(message, LostStateWarning, stacklevel=4)
    return lines


def unpickle(kind: type[Any], *state: object) -> Any:
    """Stored pickles name this function."""
    sandbox = object.__new__(kind)
    sandbox.__setstate__(state)
    return sandbox
