"""Running a script with this process's output as its own."""

import contextlib
import sys

from ..result import ExecutionResult
from ..sandbox import Sandbox


def run_attached(
    sandbox: Sandbox, code: str, language: str | None, stdin: bytes | None = None
) -> ExecutionResult:
    """Output is passed on as it is written, byte for byte. What tools print goes to stderr."""
    streams = {1: sys.stdout.buffer, 2: sys.stderr.buffer}

    def write(stream: int, data: bytes) -> None:
        streams[stream].write(data)
        streams[stream].flush()

    # `on_output` would give text.
    sandbox._core.watch(write)
    with contextlib.redirect_stdout(sys.stderr):
        return sandbox.run(code, language, stdin=stdin)
