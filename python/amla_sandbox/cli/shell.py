"""amla shell"""

import contextlib
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib.util import find_spec

from .._abi import LANGUAGES
from .._native import language_number
from ..limits import Limits
from ..sandbox import Sandbox
from .opening import open_sandbox
from .options import add_sandbox_options
from .private import private
from .terminal import run_attached

_HELP = """\
.js      switch to JavaScript, where an expression's value is printed
.sh      switch to the shell, where `help` lists the commands and `tool --list` the tools
.exit    leave, as Ctrl-D does. Ctrl-C stops a script or drops the lines typed so far"""
_HISTORY_LINES = 1000
_UNFINISHED = re.compile(
    r"^(bash: line \d+: (syntax error: unexpected end|unexpected EOF|warning: here-document)"
    r"|SyntaxError: (Unexpected end of input|unexpected end of (string|comment)))",
    re.MULTILINE,
)
_DECLARATION = re.compile(r"\s*(async\s+function|function|class|let)\b")
_EXIT = re.compile(r"\.exit|exit(?:\s+(\d+))?")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-l",
        "--language",
        choices=LANGUAGES,
        default="shell",
        metavar="NAME",
        help="the language to start in: shell or javascript",
    )
    parser.add_argument("--no-history", action="store_true", help="do not save the lines typed")
    add_sandbox_options(parser)


def _syntax_errors(code: str, is_shell: bool) -> str:
    """Parses the code in an empty sandbox, and runs none of it."""
    with Sandbox(limits=Limits(timeout=5)) as parser:
        if is_shell:
            return parser.run("bash -n", "shell", stdin=code).stderr
        errors = parser.run(f"throw 0;\n{code}", "javascript").stderr
    return errors if "\nSyntaxError: " in f"\n{errors}" else ""


def _is_unfinished(code: str, is_shell: bool) -> bool:
    line = code.removesuffix("\n")
    if is_shell and (len(line) - len(line.rstrip("\\"))) % 2:
        return True
    return bool(_UNFINISHED.search(_syntax_errors(code, is_shell)))


def _printing_its_value(code: str) -> str:
    printing = f"return ({code.rstrip().removesuffix(';')}\n)"
    is_expression = not _DECLARATION.match(code) and not (
        _syntax_errors(code, False) or _syntax_errors(printing, False)
    )
    return printing if is_expression else code


@contextlib.contextmanager
def _line_editing(keep_history: bool) -> Iterator[None]:
    # Windows's console edits lines itself, and a Python can be built without readline.
    if sys.platform == "win32" or not find_spec("readline"):
        yield
        return
    import readline

    from ..ledger import state_folder

    path = os.path.join(state_folder(), "history")
    try:
        if keep_history:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            os.close(private(path, os.O_WRONLY | os.O_CREAT))
            if os.path.getsize(path):
                readline.read_history_file(path)
    except OSError as error:
        print(f"amla: the history will not be saved: {error}", file=sys.stderr)
        keep_history = False
    try:
        yield
    finally:
        if keep_history:
            readline.set_history_length(_HISTORY_LINES)
            readline.write_history_file(path)


class _Session:
    def __init__(self, sandbox: Sandbox, language: str) -> None:
        self.sandbox = sandbox
        self.is_shell = language_number(language) == language_number("shell")
        self.is_terminal = sys.stdin.isatty()
        self.status = 0

    def _read_line(self, prompt: str) -> str:
        return input(prompt if self.is_terminal else "") + "\n"

    def _complete(self, code: str) -> str:
        with contextlib.suppress(EOFError):
            while _is_unfinished(code, self.is_shell):
                code += self._read_line("> ")
        return code

    def _run(self, code: str) -> None:
        if not self.is_shell:
            code = _printing_its_value(code)
        elif self.status and re.search(r"\$\{?\?", code):
            code = f"(exit {self.status}); {code}"  # each run starts with a status of 0
        result = run_attached(self.sandbox, code, "shell" if self.is_shell else "javascript")
        self.status = result.exit_code
        if self.is_terminal and result.stdout_bytes[-1:] not in (b"", b"\n"):
            print()

    def step(self) -> bool:
        """Reads one entry and acts on it. False to leave."""
        status = f"[{self.status}] " if self.status else ""
        line = self._read_line(status + ("amla$ " if self.is_shell else "js> "))
        word = line.strip()
        if leaving := _EXIT.fullmatch(word):
            self.status = int(leaving[1] or self.status) % 256
            return False
        if word in (".js", ".sh"):
            self.is_shell = word == ".sh"
        elif word == ".help":
            print(_HELP, flush=True)
        elif word:
            self._run(self._complete(line))
        return True


def main(options: Namespace) -> int:
    with open_sandbox(options) as sandbox, contextlib.ExitStack() as stack:
        session = _Session(sandbox, options.language)
        if session.is_terminal:
            stack.enter_context(_line_editing(not options.no_history))
            print("A sandbox: nothing here changes this machine's files. Type .help for help.")
        while True:
            try:
                if not session.step():
                    break
            except EOFError:
                print(end="\n" * session.is_terminal)
                break
            except KeyboardInterrupt:
                if not session.is_terminal:
                    raise
                print()
                session.status = 130
        return session.status
