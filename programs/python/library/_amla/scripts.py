"""Running a script and reporting how it ended, for a run and for `python3` alike."""

import _io
import asyncio
import contextlib
import inspect
import sys
from collections.abc import Awaitable, Callable
from types import CodeType
from typing import Any

import _amla_native

from _amla import calls, hints

STATUS_INTERRUPTED, STATUS_UNFLUSHED = 130, 120


def complain(text: str) -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        (sys.stderr or sys.__stderr__).write(text + "\n")  # type: ignore[union-attr]


async def outcome_of(script: Awaitable[object]) -> Exception | None:
    """Raising it from outside the loop keeps asyncio's frames out of the traceback."""
    try:
        await script
    except Exception as error:
        return error
    left = asyncio.all_tasks() - {asyncio.current_task()}
    if count := sum(not task.cancelling() for task in left):
        complain(f"amla: the script ended with {count} of its tasks unfinished; await them")
    return None


def execute(code: CodeType, names: dict[str, Any]) -> None:
    if not code.co_flags & inspect.CO_COROUTINE:
        _amla_native.call_detached(exec, code, names)
    elif error := _amla_native.call_detached(asyncio.run, outcome_of(eval(code, names))):
        raise error


def exit_status(code: object) -> int:
    if code is None or isinstance(code, int):
        return (code or 0) & 0xFF if abs(code or 0) < 1 << 63 else 0xFF
    complain(str(code))
    return 1


def report(error: BaseException) -> int:
    if isinstance(error, SystemExit):
        return exit_status(error.code)
    flush_quietly(sys.stdout)
    hint = hints.hint_for(error)
    # A shell script may read a command's last line, so that is CPython's own.
    is_command = bool(sys.orig_argv)
    if hint and is_command:
        complain(f"amla: {hint}")
    try:
        _amla_native.call_detached(sys.excepthook, type(error), error, error.__traceback__)
    except SystemExit as leaving:
        return exit_status(leaving.code)
    except Exception as second:
        complain("Error in sys.excepthook:")
        sys.__excepthook__(type(second), second, second.__traceback__)
        complain("\nOriginal exception was:")
        sys.__excepthook__(type(error), error, error.__traceback__)
    if hint and not is_command:
        complain(f"amla: {hint}")
    return STATUS_INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1


def attempt(function: Callable[..., object], *arguments: object) -> BaseException | None:
    try:
        function(*arguments)
    except _amla_native.Stop:
        raise
    except BaseException as error:
        return error
    return None


def finish_calls() -> BaseException | None:
    """Returns the first failure of the calls that the script never awaited, and prints them all."""
    failures = calls.finish() if calls.unanswered or calls.unawaited else []
    for failure in failures:
        report(failure)
    return next(iter(failures), None)


def flush_quietly(stream: Any) -> None:
    try:  # noqa: SIM105, for this is on every run's path.
        stream.flush()
    except Exception:
        pass


def flush_files() -> None:
    """A file that the script did not close still has all that it wrote."""
    for stream in reversed(_amla_native.find_streams(_io._IOBase)):
        if type(stream).__module__ == "_io":
            flush_quietly(stream)


def flush_output() -> bool:
    is_flushed = True
    try:
        if sys.stdout is not None and not getattr(sys.stdout, "closed", False):
            sys.stdout.flush()
    except Exception as error:
        complain(f"Exception ignored on flushing sys.stdout:\n{type(error).__name__}: {error}")
        is_flushed = False
    for stream in (sys.stderr, sys.__stdout__, sys.__stderr__):
        flush_quietly(stream)
    return is_flushed
