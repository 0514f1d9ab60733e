"""Telling a script why its call failed. Only the log gets the details of the owner's errors."""

from . import _abi
from ._native import Core
from .integrations.suspensions import is_suspension
from .result import ToolError


class ToolDenial(ToolError):
    """A refusal that only the tool can make. To the script it is the same as the gate's."""


def _log(message: str, name: str, error: BaseException) -> None:
    import logging  # slow to import, and a ToolError does not need it

    logging.getLogger("amla_sandbox").error(message, name, exc_info=error)


def _let_pass(error: BaseException) -> None:
    if isinstance(error, KeyboardInterrupt | SystemExit) or is_suspension(error):
        raise error


def tool_raised(core: Core, id: int, method: str, error: BaseException) -> None:
    _let_pass(error)
    if isinstance(error, ToolError):
        try:
            text = str(error)
        except Exception as unprintable:
            _log("the error from %s has no text", method, unprintable)
        else:
            outcome = _abi.OUTCOME_DENIED if isinstance(error, ToolDenial) else _abi.OUTCOME_FAILED
            core.refuse(id, outcome, text.encode(errors="replace"))
            return
    else:
        _log("the tool %s failed", method, error)
    core.fail(id, _abi.FAILURE_RAISED, type(error).__name__)


def result_unwritable(core: Core, id: int, method: str, error: BaseException) -> None:
    if isinstance(error, MemoryError):
        core.fail(id, _abi.FAILURE_TOO_LARGE)
    else:
        _log("the result of %s is not JSON", method, error)
        core.fail(id, _abi.FAILURE_NOT_JSON)


def converter_raised(core: Core, id: int, method: str, error: Exception) -> None:
    is_about_value = isinstance(error, ValueError | TypeError | ToolError)
    if not is_about_value:
        _log("converting the arguments of %s failed", method, error)
    text = str(error) if is_about_value else type(error).__name__
    core.refuse(id, _abi.OUTCOME_BAD_ARGUMENTS, text.encode(errors="replace"))


def not_called(core: Core, id: int, is_changed: bool) -> None:
    core.fail(id, _abi.FAILURE_CHANGED if is_changed else _abi.FAILURE_NO_FUNCTION)


def approver_raised(method: str, error: BaseException) -> None:
    _let_pass(error)
    _log("approve failed for %s, so the call is refused", method, error)
