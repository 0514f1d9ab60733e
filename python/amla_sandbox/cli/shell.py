"""amla shell"""

import contextlib
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib.util import find_spec

from .._abi import LANGUAGE_NAMES, LANGUAGES
from ..limits import Limits
from ..result import ExecutionResult
from ..sandbox import Sandbox
from . import changes
from .opening import open_sandbox
from .options import add_sandbox_options
from .private import private
from .terminal import run_attached

_HELP = """\
.js      switch to JavaScript, where an expression's value is printed
.py      switch to Python, likewise
.sh      switch to the shell, where `help` lists the commands and `tool --list` the tools
.diff    show the changes to the mounted folders, as a patch
.apply   write them to those folders
.exit    leave, as Ctrl-D does. Ctrl-C stops a script or drops the lines typed so far"""
_HISTORY_LINES = 1000
_UNFINISHED = re.compile(
    r"^(bash: line \d+: (syntax error: unexpected end|unexpected EOF|warning: here-document)"
    r"|SyntaxError: (Unexpected end of input|unexpected end of (string|comment)))",
    re.MULTILINE,
)
_PYTHON_IS_UNFINISHED = """import ast, codeop, sys
parse = codeop.CommandCompiler()
parse.compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
print(parse(sys.stdin.read()) is None)"""
_PROMPTS = {"shell": "amla$ ", "javascript": "js> ", "python": "py> "}
_SWITCHES = {".sh": "shell", ".js": "javascript", ".py": "python"}
_DECLARATION = re.compile(r"\s*(async\s+function|function|class|let)\b")
_EXIT = re.compile(r"\.exit|exit(?:\s+(\d+))?")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-l",
        "--language",
        choices=LANGUAGES,
        default="shell",
        metavar="NAME",
        help="the language to start in: shell, javascript or python",
    )
    parser.add_argument("--no-history", action="store_true", help="do not save the lines typed")
    add_sandbox_options(parser)


def _parse(script: str, language: str, stdin: str = "") -> ExecutionResult:
    """For a script that only parses some code, in an empty sandbox."""
    with Sandbox(limits=Limits(timeout=5)) as parser:
        return parser.run(script, language, stdin=stdin)


def _syntax_errors(code: str) -> str:
    errors = _parse(f"throw 0;\n{code}", "javascript").stderr
    return errors if "\nSyntaxError: " in f"\n{errors}" else ""


def _is_unfinished(code: str, language: str) -> bool:
    line = code.removesuffix("\n")
    if language == "python":
        return _parse(_PYTHON_IS_UNFINISHED, language, line).stdout == "True\n"
    if language == "javascript":
        return bool(_UNFINISHED.search(_syntax_errors(code)))
    is_continued = (len(line) - len(line.rstrip("\\"))) % 2
    return bool(is_continued or _UNFINISHED.search(_parse("bash -n", language, code).stderr))


def _printing_its_value(code: str) -> str:
    printing = f"return ({code.rstrip().removesuffix(';')}\n)"
    is_expression = not _DECLARATION.match(code) and not (
        _syntax_errors(code) or _syntax_errors(printing)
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
        self.language = LANGUAGE_NAMES[LANGUAGES[language]]
        self.is_terminal = sys.stdin.isatty()
        self.status = 0

    def _read_line(self, prompt: str) -> str:
        return input(prompt if self.is_terminal else "") + "\n"

    def _complete(self, code: str) -> str:
        with contextlib.suppress(EOFError):
            while _is_unfinished(code, self.language):
                code += self._read_line("> ")
        return code

    def _run(self, code: str) -> None:
        if self.language == "javascript":
            code = _printing_its_value(code)
        result = run_attached(self.sandbox, code, self.language, interactive=True)
        self.status = result.exit_code
        if self.is_terminal and result.stdout_bytes[-1:] not in (b"", b"\n"):
            print()

    def step(self) -> bool:
        """Reads one entry and acts on it. False to leave."""
        status = f"[{self.status}] " if self.status else ""
        line = self._read_line(status + _PROMPTS[self.language])
        word = line.strip()
        if leaving := _EXIT.fullmatch(word):
            self.status = int(leaving[1] or self.status) % 256
            return False
        if word in _SWITCHES:
            self.language = _SWITCHES[word]
        elif word == ".diff":
            changes.print_diff(self.sandbox)
        elif word == ".apply":
            self.status = int(not changes.apply(self.sandbox))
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
            print("A sandbox: no script changes this machine's files. Type .help for help.")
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
