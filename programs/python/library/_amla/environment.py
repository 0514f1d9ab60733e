"""Fits the interpreter, which was started during the build, to the process that it now is."""

import codecs
import io
import logging
import os
import sys
import time

import _amla_native

# The modules that were imported during the build.
PRELOADED: set[str] = set()
# Those of them that CPython also has before it looks in any folder.
FIXED = {
    "abc",
    "codecs",
    "encodings",
    "genericpath",
    "io",
    "os",
    "posixpath",
    "runpy",
    "site",
    "stat",
}
SHADOWABLE: set[str] = set()

# As the kernel gave it, during a run.
given: dict[bytes, bytes] = {}
# What earlier runs have set, or with None removed.
changes: dict[bytes, bytes | None] = {}
python_path: list[str] = []
zone = "UTC"


def variables() -> dict[bytes, bytes]:
    data: dict[bytes, bytes] = os.environ._data  # type: ignore[attr-defined]
    return data


def take_variables() -> None:
    global given, zone
    given = _amla_native.read_environment()
    own = variables()
    own.update(given)
    for name, value in changes.items():
        if value is None:
            own.pop(name, None)
            os.unsetenv(name)
        else:
            own[name] = value
            os.putenv(name, value)
    if (wanted := own.get(b"TZ", b"UTC").decode()) != zone:
        zone = wanted
        time.tzset()


def drop_variables() -> None:
    """The host's environment is never saved, so between runs only the changes to it are kept."""
    own = variables()
    if not given:
        return
    if changes or own != given:
        changes.clear()
        changes.update({name: own.get(name) for name, _ in own.items() ^ given.items()})
    own.clear()
    given.clear()


def take_python_path() -> None:
    global python_path
    text = variables().get(b"PYTHONPATH")
    folders = [os.path.abspath(part) for part in os.fsdecode(text).split(":")] if text else []
    if folders != python_path:
        at = int(sys.path[:1] == [""])
        sys.path[at:] = [*folders, *(part for part in sys.path[at:] if part not in python_path)]
        python_path = folders


def unshadow() -> None:
    """A module of the user's takes the place of the library's, even of one that is loaded."""
    for folder in sys.path:
        if folder == sys._stdlib_dir:  # type: ignore[attr-defined]
            break
        try:
            entries = os.listdir(folder or ".")
        except OSError:
            continue
        for entry in SHADOWABLE.intersection(entries):
            if entry.endswith(".py") or os.path.isfile(os.path.join(folder, entry, "__init__.py")):
                name = entry.removesuffix(".py")
                for loaded in [each for each in PRELOADED if each.partition(".")[0] == name]:
                    PRELOADED.remove(loaded)
                    sys.modules.pop(loaded, None)


def start_clock() -> None:
    logging._startTime = time.time_ns()  # type: ignore[attr-defined]


def open_stream(number: int, is_buffered: bool = True) -> None:
    encoding, errors = "utf-8", "surrogateescape"
    if (setting := variables().get(b"PYTHONIOENCODING")) and not sys.flags.ignore_environment:
        name, _, handler = setting.decode().partition(":")
        encoding = codecs.lookup(name).name if name else encoding
        errors = handler or ("strict" if name else errors)
    name, mode = ("stdin", "stdout", "stderr")[number], "w" if number else "r"
    try:
        raw = io.FileIO(number, mode, closefd=False)
    except OSError:
        stream = None
    else:
        raw.name = f"<{name}>"
        binary = (
            io.BufferedReader(raw) if not number else io.BufferedWriter(raw) if is_buffered else raw
        )
        stream = io.TextIOWrapper(
            binary,
            encoding,
            "backslashreplace" if number == 2 else errors,
            newline="\n",
            line_buffering=is_buffered and number == 2,
            write_through=not is_buffered,
        )
        stream.mode = mode  # type: ignore[misc]
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)
