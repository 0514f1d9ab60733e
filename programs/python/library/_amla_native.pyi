"""The C half of the glue, in ../native."""

from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

_T = TypeVar("_T")

# Readable while a watched call has an answer.
ANSWERS_FD: int
# Where the operator's packages are.
OPERATORS_FOLDER: str

class Stop(SystemExit, KeyboardInterrupt):
    """Unwinds a job that is being stopped. The script's handlers are passed over."""

def read_data(offset: int, size: int, /) -> bytes:
    """A part of the packed library."""

def compile_script(source: str | bytes, file: str, value_name: str = ..., /) -> CodeType:
    """Allows `await` at the top level. A last expression's value is assigned to `value_name`."""

def call_detached(function: Callable[..., _T], /, *arguments: Any) -> _T:
    """Call it as if no frame were on the stack."""

def call_in_folder(folder: int, previous: int, function: Callable[[], _T], /) -> _T:
    """Change folder for one call of a built-in function, during which no other thread runs."""

def read_environment() -> dict[bytes, bytes]: ...
def find_streams(base: type[_T], /) -> list[_T]:
    """The instances of `base` that scripts made, oldest first, or none if no file is open."""

def note_end(was_denied: bool, went_too_deep: bool, /) -> None:
    """Tell the host what ended the run's script."""

def start_call(kind: int, name: str, json: str, is_watched: bool, /) -> int: ...
def take_answer(call: int, seconds: float = 0, /) -> tuple[int, int, bytes] | None:
    """Wait for the call, outcome and value. 0 takes any watched call's, or gives None at once.

    After `seconds`, unless that is 0, it forgets the call and raises TimeoutError.
    """

def read_tools() -> bytes:
    """The lines of AMLA_MSG_CONFIGURE."""

def match_tool(path: str, /) -> tuple[int, str]:
    """The AmlaToolMatch flags, and the tool's name."""

def scrypt_mix(piece: bytes, cost: int, /) -> bytes: ...
