"""The process that serves a sandbox's runs, and holds their variables."""

import asyncio
import atexit
import concurrent.futures.thread
import gc
import os
import re
import sys
import threading
from types import CodeType, ModuleType
from typing import Any
from urllib.parse import urlsplit

import _amla_native

from _amla import calls, environment, scripts, sources, tools, variables

# AmlaPythonJob
RUN, RUN_FOR_VALUE, SHOW_VALUE, EXPORT, IMPORT, COLLECT = range(6)
VALUE_NAME = "<value>"

main = ModuleType("__main__")
is_new = True
# How many scripts have left functions behind, whose lines must not be taken for a later script's.
kept_scripts = 0
last_value: object = None
# The user's modules that have been imported, and what their files were like.
module_files: dict[str, tuple[str, object]] = {}
# How many more modules there were than the image has, when those were noted.
known_modules = 0


def stamp_of(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def note_modules() -> None:
    global known_modules
    if (added := len(sys.modules) - len(environment.PRELOADED)) == known_modules:
        return
    known_modules = added
    for name in sys.modules.keys() - environment.PRELOADED - module_files.keys():
        spec = getattr(sys.modules[name], "__spec__", None)
        if spec and spec.has_location and not spec.origin.startswith("/usr/"):
            module_files[name] = spec.origin, stamp_of(spec.origin)


def forget_edited_modules() -> None:
    """After an edit, `import` gives the new code, also to the modules that import that one."""
    global known_modules
    if any(stamp_of(path) != stamp for path, stamp in module_files.values()):
        for name in module_files:
            sys.modules.pop(name, None)
        module_files.clear()
        known_modules = len(sys.modules) - len(environment.PRELOADED)


def is_usable(stream: Any) -> bool:
    try:
        return not stream.closed
    except (AttributeError, ValueError):
        return False


def begin_session() -> None:
    global is_new
    is_new = False
    sys.modules["__main__"] = main
    sys.path.insert(0, "")
    environment.start_clock()


def begin_run(text: str) -> None:
    if is_new:
        begin_session()
    environment.take_variables()
    environment.take_python_path()
    environment.open_stream(0)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    if not is_usable(sys.stdout):
        environment.open_stream(1)
    if not is_usable(sys.stderr):
        environment.open_stream(2)
    sys.argv = ["main.py"]
    tools.begin_run()
    if "import" in text:
        environment.unshadow()
        if module_files:
            forget_edited_modules()


def run_text(text: str, keeps_value: bool) -> None:
    global kept_scripts
    file = f"<script{kept_scripts + 1}>" if kept_scripts else "<script>"
    sources.register(file, text)
    code = _amla_native.compile_script(text, file, *[VALUE_NAME] * keeps_value)
    kept_scripts += CodeType in map(type, code.co_consts)
    main.__file__ = file
    scripts.execute(code, vars(main))


def wait_for_threads() -> None:
    """As Python does when it exits, but pools stay open for later runs."""
    pools: Any = concurrent.futures.thread
    while True:
        if pools._unfinished:
            concurrent.futures.wait(list(pools._unfinished))
            continue
        threads = [t for t in threading.enumerate()[1:] if t not in pools._threads_queues]
        if not (waited := [thread for thread in threads if not thread.daemon]):
            return
        waited[0].join()


def end_run() -> bool:
    """False if the output could not be written."""
    scripts.flush_files()
    is_flushed = scripts.flush_output()
    vars(sys).update(stdin=None, __stdin__=None)
    environment.drop_variables()
    # A URL may hold a secret, which a save must not.
    urlsplit.cache_clear()  # type: ignore[attr-defined]
    return is_flushed


def run(text: str, keeps_value: bool) -> int:
    global last_value
    begin_run(text)
    error = scripts.attempt(run_text, text, keeps_value)
    last_value = vars(main).pop(VALUE_NAME, None)
    status = scripts.report(error) if error else 0
    if threading.active_count() > 1:
        wait_for_threads()
    atexit._run_exitfuncs()
    if failure := scripts.finish_calls():
        status, error = status or 1, error or failure
    if error:
        _amla_native.note_end(
            isinstance(error, calls.CapabilityError), isinstance(error, RecursionError)
        )
    note_modules()
    return status if end_run() else scripts.STATUS_UNFLUSHED


def show_value() -> int:
    global last_value
    value, last_value = last_value, None
    environment.take_variables()
    error = scripts.attempt(lambda: print(value if isinstance(value, str) else repr(value)))
    status = scripts.report(error) if error else 0
    end_run()
    return status


def serve(job: int, data: bytes) -> tuple[int, bytes]:
    if job <= RUN_FOR_VALUE:
        text = data.decode(errors="replace").removeprefix("\ufeff")
        status = run(text, job == RUN_FOR_VALUE)
        return status, b"" if last_value is None else b"value"
    if job == SHOW_VALUE:
        return show_value(), b""
    if job == EXPORT:
        return 0, variables.export(vars(main))
    if job == COLLECT:
        re.purge()
        gc.collect()
        return 0, b""
    if is_new:
        begin_session()
    return variables.restore(vars(main), data), b""


def rehearse() -> None:
    """During the build, so that the interpreter has specialized this code before any first run."""
    global is_new
    is_new = False
    names = dict(vars(main))
    for job in (RUN, RUN_FOR_VALUE) * 40:
        assert serve(job, b"print(end='')") == (0, b"")
    vars(main).clear()
    vars(main).update(names)
    is_new = True


def recover() -> None:
    """After a stop. The variables are left as they were, and the other threads never run again."""
    calls.forget()
    pools: Any = concurrent.futures.thread
    pools._unfinished.clear()
    for thread in threading.enumerate()[1:]:
        thread._handle._set_done()  # type: ignore[attr-defined]
        threading._active.pop(thread.ident, None)  # type: ignore[attr-defined]
    threading._limbo.clear()  # type: ignore[attr-defined]
    asyncio._set_running_loop(None)
    end_run()
