"""The command `python3`. CPython has read its options; this does what its main.c would do next."""

import atexit
import builtins
import gc
import importlib.machinery
import importlib.util
import linecache
import logging
import marshal
import os
import runpy
import signal
import sys
import threading
import warnings
import weakref
from types import ModuleType

import _amla_native

from _amla import environment, scripts, sources


def begin_main(folder: str | None, text: bytes = b"import") -> dict[str, object]:
    if folder is not None:
        sys.path.insert(0, folder)
    if b"import" in text:
        environment.unshadow()
    return vars(sys.modules["__main__"])


def unless_safe(folder: str) -> str | None:
    return None if sys.flags.safe_path else folder


def run_command(text: str) -> None:
    names = begin_main(unless_safe(""), os.fsencode(text))
    code = _amla_native.compile_script(text, "<string>")
    linecache._register_code(code, text, "<string>")  # type: ignore[attr-defined]
    sources.unlisted["<string>"] = text
    scripts.execute(code, names)


def run_module(name: str) -> None:
    begin_main(unless_safe(os.getcwd()))
    # Otherwise runpy warns that it was imported before it was run.
    if name in environment.PRELOADED and "." in name:
        sys.modules.pop(name, None)
    _amla_native.call_detached(runpy._run_module_as_main, name)  # type: ignore[attr-defined]


def run_source(source: bytes, file: str, folder: str) -> None:
    names = begin_main(unless_safe(folder), source)
    names.update(__file__=file, __cached__=None)
    if source.startswith(importlib.util.MAGIC_NUMBER):
        scripts.execute(marshal.loads(source[16:]), names)
    else:
        scripts.execute(_amla_native.compile_script(source, file), names)


def run_input() -> None:
    source = sys.stdin.buffer.read() if sys.stdin else b""
    sources.unlisted["<stdin>"] = source.decode(errors="replace")
    run_source(source, "<stdin>", "")


def run_file(path: str, skips_first_line: bool) -> None:
    try:
        with open(path, "rb", buffering=0) as file:
            source = file.read()
    except IsADirectoryError:
        source = None
    except OSError as error:
        scripts.complain(
            f"{sys.orig_argv[0]}: can't open file {path!r}: [Errno {error.errno}] {error.strerror}"
        )
        sys.exit(2)
    if source is None or b"PK\5\6" in source[-(1 << 16) :]:
        begin_main(path)
        _amla_native.call_detached(runpy._run_module_as_main, "__main__", False)  # type: ignore[attr-defined]
        return
    if skips_first_line:
        source = b"\n" + source.partition(b"\n")[2]
    sys.modules["__main__"].__loader__ = importlib.machinery.SourceFileLoader("__main__", path)
    run_source(source, path, os.path.dirname(os.path.realpath(path)))


def interact() -> int:
    import code

    class Console(code.InteractiveConsole):
        def raw_input(self, prompt: str = "") -> str:
            sys.stdout.flush()
            print(prompt, end="", file=sys.stderr, flush=True)
            return input()

    console = Console(vars(sys.modules["__main__"]), "<stdin>")
    error = scripts.attempt(console.interact, "", "")
    return scripts.report(error) if error else 0


def finalize() -> None:
    """Finalizes only what the script made. The image's own modules have nothing to release."""
    weakref.finalize._exitfunc()  # type: ignore[attr-defined]
    logging.shutdown()
    scripts.flush_files()
    for name in ["__main__", *(sys.modules.keys() - environment.PRELOADED)]:
        sys.modules.pop(name, None)
    gc.collect()


def main(
    command: str | None,
    module: str | None,
    file: str | None,
    skips_first_line: int,
    is_buffered: int,
) -> int:
    environment.take_variables()
    environment.start_clock()
    if not sys.flags.ignore_environment:
        environment.take_python_path()
    for number in range(3):
        environment.open_stream(number, bool(is_buffered))
    if sys.warnoptions:
        warnings._processoptions(sys.warnoptions)  # type: ignore[attr-defined]
    sys.modules["__main__"] = ModuleType("__main__")
    vars(sys.modules["__main__"]).update(
        __annotations__={}, __builtins__=builtins, __loader__=importlib.machinery.BuiltinImporter
    )

    if command is not None:
        error = scripts.attempt(run_command, command)
    elif module is not None:
        error = scripts.attempt(run_module, module)
    elif file is not None:
        error = scripts.attempt(run_file, file, bool(skips_first_line))
    elif sys.flags.interactive:
        error = scripts.attempt(begin_main, unless_safe(""))
    else:
        error = scripts.attempt(run_input)
    status = scripts.report(error) if error else 0
    was_interrupted = isinstance(error, KeyboardInterrupt)
    del error
    if sys.flags.interactive:
        status = interact()

    if error := scripts.attempt(threading._shutdown):  # type: ignore[attr-defined]
        scripts.report(error)
    atexit._run_exitfuncs()
    if scripts.finish_calls():
        status = status or 1
    finalize()
    if not scripts.flush_output():
        return scripts.STATUS_UNFLUSHED
    if was_interrupted:
        # A shell tells this from an ordinary exit.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return status
