"""amla run"""

import contextlib
import os
import sys
from argparse import ArgumentParser, Namespace

from .._abi import EXTENSIONS, LANGUAGES
from ..result import ExecutionResult
from .opening import open_sandbox
from .options import add_sandbox_options
from .terminal import run_attached


def add_arguments(parser: ArgumentParser) -> None:
    script = parser.add_mutually_exclusive_group(required=True)
    script.add_argument("file", nargs="?", metavar="FILE", help="the script, or - for stdin")
    script.add_argument("-c", "--code", help="the script itself")
    add = parser.add_argument
    add(
        "-l",
        "--language",
        choices=LANGUAGES,
        metavar="NAME",
        help="shell, javascript or python; by default the file's extension, or else its text",
    )
    add("-n", "--no-stdin", action="store_true", help="do not read standard input")
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--diff", action="store_true", help="then print the changes to the mounts, as a patch")
    add("--apply", action="store_true", help="if it succeeds, write them to the mounted folders")
    add_sandbox_options(parser)


def _read_script(path: str) -> str:
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        data = file.read()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}: line {line} is not UTF-8; save the script as UTF-8") from None


def _read_stdin(most: int) -> bytes | None:
    if sys.stdin is None or sys.stdin.isatty():
        return None
    fd = sys.stdin.fileno()
    # A file comes in one block, which is then not copied again.
    block_size = min(max(os.fstat(fd).st_size, 1 << 16), most + 1)
    blocks, size = [], 0
    while block := os.read(fd, block_size):
        blocks.append(block)
        size += len(block)
        if size > most:
            raise ValueError(f"standard input is larger than the memory limit of {most} bytes")
    return b"".join(blocks)


def result_as_data(result: ExecutionResult) -> dict[str, object]:
    import base64

    names = ("stdout", "stderr", "exit_code", "success", "limit", "denied", "rolled_back")
    fields = {name: getattr(result, name) for name in names}
    if result.stdout.encode() != result.stdout_bytes:
        fields["stdout_base64"] = base64.b64encode(result.stdout_bytes).decode()
    if result.attached:
        fields["attachments"] = [
            {"name": file.name, "media_type": file.media_type, "data_base64": file.base64}
            for file in result.attachments
        ]
    return fields


def _print_json(result: ExecutionResult, diff: str | None) -> None:
    from json import dumps

    print(dumps(result_as_data(result) | ({} if diff is None else {"diff": diff})))


def main(options: Namespace) -> int:
    code, language = options.code, options.language
    if code is None:
        code = _read_script(options.file)
        language = language or EXTENSIONS.get(os.path.splitext(options.file)[1].lower())
    elif code.encode(errors="replace").decode() != code:
        raise ValueError("the script is not UTF-8")
    with open_sandbox(options) as sandbox:
        has_stdin = not options.no_stdin and options.file != "-"
        stdin = _read_stdin(sandbox.limits.memory) if has_stdin else None
        if options.json:
            with contextlib.redirect_stdout(sys.stderr):
                result = sandbox.run(code, language, stdin=stdin)
            _print_json(result, sandbox.fs.diff() if options.diff else None)
        else:
            result = run_attached(sandbox, code, language, stdin)
        if not options.diff and not options.apply:
            return result.exit_code
        from . import changes

        if options.diff and not options.json:
            changes.print_diff(sandbox)
        if options.apply and not result.success:
            print("amla: nothing was applied, since the script failed", file=sys.stderr)
        return result.exit_code or int(options.apply and not changes.apply(sandbox))
