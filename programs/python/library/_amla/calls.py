"""Requests to the host, and waiting for their answers."""

import asyncio
import enum
import json
from types import FrameType, TracebackType
from typing import Any

import _amla_native

from _amla import call_sites, results


class Kind(enum.IntEnum):
    """AmlaRequestKind."""

    CALL = 0
    SCHEMA = 3
    DESCRIBE = 4
    SEARCH = 5


class ToolError(Exception):
    """The tool failed."""

    __module__ = "builtins"


class CapabilityError(Exception):
    """The call was not allowed."""

    __module__ = "builtins"


# AmlaOutcome
JSON, BYTES, TEXT = 0, 1, 6
FAILURES = {2: CapabilityError, 3: ToolError, 4: TypeError, 5: NameError}

decoder: Any = json.JSONDecoder()


def scan_json(text: str) -> Any:
    """As `decode`, which takes longer to look for spaces around a small value than to read it."""
    try:
        value, end = decoder.scan_once(text, 0)
    except StopIteration:
        return decoder.decode(text)
    return value if end == len(text) else decoder.decode(text)


def read_answer(kind: Kind, outcome: int, value: bytes) -> Any:
    if outcome == BYTES and kind is Kind.CALL:
        return value
    text = value.decode(errors="replace")
    if outcome in FAILURES:
        raise FAILURES[outcome](text)
    return scan_json(text) if outcome == JSON else text


def ask(kind: Kind, name: str, arguments: str = "") -> Any:
    answer = _amla_native.take_answer(_amla_native.start_call(kind, name, arguments, False))
    assert answer is not None
    return read_answer(kind, answer[1], answer[2])


class OpenCall:
    """A call that was made for the script to await."""

    def __init__(self, kind: Kind, name: str, arguments: str, caller: FrameType) -> None:
        self.kind = kind
        self.id = _amla_native.start_call(kind, name, arguments, True)
        self.answer: tuple[int, bytes] | None = None
        self.waiter: asyncio.Future[None] | None = None
        self.site = TracebackType(None, caller, caller.f_lasti, caller.f_lineno)
        self.coroutine = self.wait()
        self.coroutine.__qualname__ = name  # type: ignore[attr-defined]
        unanswered[self.id] = unawaited[self.id] = self

    async def wait(self) -> Any:
        unawaited.pop(self.id, None)
        if self.answer is None:
            loop = asyncio.get_running_loop()
            self.waiter = loop.create_future()
            if not getattr(loop, "_watches_answers", False):
                loop.add_reader(_amla_native.ANSWERS_FD, deliver)
                loop._watches_answers = True  # type: ignore[attr-defined]
            await self.waiter
        assert self.answer is not None
        try:
            return read_answer(self.kind, *self.answer)
        except Exception as error:
            # A task of its own has no line of the script, so it is given that of the call.
            if asyncio.current_task().get_coro() is self.coroutine:  # type: ignore[union-attr]
                error.__traceback__ = self.site
            raise
        finally:
            del self.answer, self.coroutine, self.site


unanswered: dict[int, OpenCall] = {}
unawaited: dict[int, OpenCall] = {}


def wake(waiter: "asyncio.Future[None]") -> None:
    if not waiter.done():
        waiter.set_result(None)


def accept(number: int, outcome: int, value: bytes) -> None:
    call = unanswered.pop(number)
    call.answer = outcome, value
    if call.waiter is None or call.waiter.done():
        return
    loop = call.waiter.get_loop()
    if loop is asyncio._get_running_loop():
        wake(call.waiter)
    elif not loop.is_closed():
        loop.call_soon_threadsafe(wake, call.waiter)


def deliver() -> None:
    while answer := _amla_native.take_answer(0):
        accept(*answer)


async def call_later(kind: Kind, name: str, arguments: str, caller: FrameType) -> Any:
    return await OpenCall(kind, name, arguments, caller).coroutine


def request(kind: Kind, name: str, arguments: str, caller: FrameType | None) -> Any:
    """The answer, or an awaitable of it if that is how the caller will use it."""
    use = call_sites.use_at(caller)
    if caller is None or use is call_sites.Use.PLAIN:
        results.any_was_plain = True
        return ask(kind, name, arguments)
    if use is call_sites.Use.AWAITED:
        return OpenCall(kind, name, arguments, caller).coroutine
    coroutine: Any = call_later(kind, name, arguments, caller)
    coroutine.__qualname__ = name
    return coroutine


def finish() -> list[Exception]:
    """Wait for the calls that are still open. Returns the failures that the script never saw."""
    while unanswered:
        answer = _amla_native.take_answer(next(iter(unanswered)))
        assert answer is not None
        accept(*answer)
    failures = []
    for call in unawaited.values():
        assert call.answer is not None
        try:
            read_answer(call.kind, *call.answer)
        except Exception as error:
            failures.append(error.with_traceback(call.site))
    forget()
    return failures


def forget() -> None:
    # Otherwise Python would warn that they were never awaited, as if they had not been made.
    for call in unawaited.values():
        call.coroutine.close()
    unanswered.clear()
    unawaited.clear()
