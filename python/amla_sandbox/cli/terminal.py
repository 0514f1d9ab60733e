"""Showing what a script writes, on this process's output."""

import contextlib
import sys

from ..result import ExecutionResult
from ..sandbox import Sandbox


def one_line(text: str, width: int | None = None) -> str:
    """A script chose this text, so it must not break the line or steer the terminal."""
    shown = text[:width]
    if not shown.isprintable():
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown)
    return shown + "..." if width is not None and len(text) > width else shown


def run_attached(
    sandbox: Sandbox,
    code: str,
    language: str | None,
    stdin: bytes | None = None,
    interactive: bool = False,
) -> ExecutionResult:
    """Output is passed on as it is written, byte for byte. What tools print goes to stderr."""
    streams = {1: sys.stdout.buffer, 2: sys.stderr.buffer}

    def write(stream: int, data: bytes) -> None:
        streams[stream].write(data)
        streams[stream].flush()

    lenient = interactive and language == "python"  # it prints an expression's value
    with contextlib.redirect_stdout(sys.stderr):
        result = sandbox.run(
            code, language, stdin=stdin, on_bytes=write, lenient=lenient, interactive=interactive
        )
    for file in result.attachments if result.attached else ():
        shown = f"{file.name!r}, {file.media_type}, {len(file.data)} bytes"
        print(f"amla: attached {shown}; `amla run --json` gives its data", file=sys.stderr)
    return result
